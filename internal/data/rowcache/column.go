package rowcache

import (
	"encoding/binary"
	"math"
	"slices"
)

// A column of a chunk starts with a byte whose high half is its form and whose
// low half is a number of decimal places. The decimal forms go on with the
// smallest value times 10^places, as a float64, and then each value's excess
// over that as an unsigned integer.
const (
	formConstant = iota // a float64 and nothing more
	formDecimal8
	formDecimal16
	formDecimal32
	formFloat32
	formFloat64
)

var valueBytes = [...]int{formConstant: 0, formDecimal8: 1, formDecimal16: 2, formDecimal32: 4, formFloat32: 4, formFloat64: 8}

const maxPlaces = 15

var order = binary.LittleEndian

// appendColumn appends the narrowest encoding of values that decodes to equal ones.
func appendColumn(b []byte, values []float64) []byte {
	form, places, base := chooseForm(values)
	b = append(b, byte(form<<4|places))
	if form < formFloat32 {
		b = order.AppendUint64(b, math.Float64bits(base))
	}
	scale := math.Pow10(places)
	for _, v := range values {
		switch form {
		case formDecimal8:
			b = append(b, byte(math.RoundToEven(v*scale)-base))
		case formDecimal16:
			b = order.AppendUint16(b, uint16(math.RoundToEven(v*scale)-base))
		case formDecimal32:
			b = order.AppendUint32(b, uint32(math.RoundToEven(v*scale)-base))
		case formFloat32:
			b = order.AppendUint32(b, math.Float32bits(float32(v)))
		case formFloat64:
			b = order.AppendUint64(b, math.Float64bits(v))
		}
	}
	return b
}

func chooseForm(values []float64) (form, places int, base float64) {
	if !slices.ContainsFunc(values, func(v float64) bool { return v != values[0] }) {
		return formConstant, 0, values[0]
	}
	for places := range maxPlaces + 1 {
		low, high, ok := decimalRange(values, math.Pow10(places))
		if !ok {
			continue
		}
		for form := formDecimal8; form <= formDecimal32; form++ {
			if high-low < math.Ldexp(1, 8*valueBytes[form]) {
				return form, places, low
			}
		}
		break
	}
	if slices.ContainsFunc(values, func(v float64) bool { return float64(float32(v)) != v && !math.IsNaN(v) }) {
		return formFloat64, 0, 0
	}
	return formFloat32, 0, 0
}

// decimalRange reports whether every value is an integer divided by scale, and
// the range of those integers. Division rounds correctly, as parsing does, so
// this holds for any short decimal that was read from text.
func decimalRange(values []float64, scale float64) (low, high float64, ok bool) {
	low, high = math.Inf(1), math.Inf(-1)
	for _, v := range values {
		k := math.RoundToEven(v * scale)
		if k/scale != v {
			return 0, 0, false
		}
		low, high = min(low, k), max(high, k)
	}
	return low, high, true
}

// A span is the rows [from, to) of a chunk that has the given number of rows.
type span struct{ rows, from, to int }

// readColumn decodes the span of the column at the start of b into dst[0],
// dst[stride] and so on. It returns what follows the column.
func (s span) readColumn(dst []float64, stride int, b []byte) (rest []byte) {
	form := b[0] >> 4
	scale := math.Pow10(int(b[0] & 15))
	var base float64
	b = b[1:]
	if form < formFloat32 {
		base = math.Float64frombits(order.Uint64(b))
		b = b[8:]
	}
	size := valueBytes[form]
	n := s.to - s.from
	rest = b[s.rows*size:]
	b = b[s.from*size : s.to*size]
	switch form {
	case formConstant:
		for i := range n {
			dst[i*stride] = base
		}
	case formDecimal8:
		for i, k := range b {
			dst[i*stride] = (base + float64(k)) / scale
		}
	case formDecimal16:
		for i := range n {
			dst[i*stride] = (base + float64(order.Uint16(b[2*i:]))) / scale
		}
	case formDecimal32:
		for i := range n {
			dst[i*stride] = (base + float64(order.Uint32(b[4*i:]))) / scale
		}
	case formFloat32:
		for i := range n {
			dst[i*stride] = float64(math.Float32frombits(order.Uint32(b[4*i:])))
		}
	case formFloat64:
		for i := range n {
			dst[i*stride] = math.Float64frombits(order.Uint64(b[8*i:]))
		}
	}
	return rest
}
