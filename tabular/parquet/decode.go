package parquet

import (
	"encoding/binary"
	"encoding/hex"
	"math"
	"math/big"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/arcgp/arcgp/internal/data/table"
)

const secondsPerDay = 24 * 60 * 60

// decoder returns a function that sets a cell to a value of type t. Unless rounded
// is set, a whole decimal keeps all its digits.
func decoder(t parquet.Type, rounded bool) func(*table.Cell, parquet.Value) {
	var logical format.LogicalTypeValue
	if l := t.LogicalType(); l != nil {
		logical = l.Value
	}
	switch l := logical.(type) {
	case *format.DateType:
		return func(c *table.Cell, v parquet.Value) {
			*c = table.Cell{Value: float64(v.Int32()) * secondsPerDay, Kind: table.Date}
		}
	case *format.TimestampType:
		return ticks(l.Unit.Value.Duration(), table.Date)
	case *format.TimeType:
		return ticks(l.Unit.Value.Duration(), table.Clock)
	case *format.DecimalType:
		scale := math.Pow10(int(l.Scale))
		return func(c *table.Cell, v parquet.Value) {
			digits := unscaled(v)
			f, _ := digits.Float64()
			c.SetFloat(f / scale)
			if l.Scale == 0 && math.Abs(f) >= 1<<53 && !rounded {
				c.Text = digits.Append(nil, 10)
			}
		}
	case *format.Float16Type:
		return func(c *table.Cell, v parquet.Value) {
			c.SetFloat(table.Half(binary.LittleEndian.Uint16(v.ByteArray())))
		}
	case *format.IntType:
		if !l.IsSigned {
			return setUnsigned
		}
	}
	return setPhysical
}

var booleans = map[bool][]byte{false: []byte("false"), true: []byte("true")}

func setPhysical(c *table.Cell, v parquet.Value) {
	switch v.Kind() {
	case parquet.Boolean:
		*c = table.Cell{Text: booleans[v.Boolean()]}
	case parquet.Float:
		c.SetFloat(float64(v.Float()))
	case parquet.Double:
		c.SetFloat(v.Double())
	case parquet.Int32, parquet.Int64:
		n := integer(v)
		c.SetFloat(float64(n))
		if math.Abs(c.Value) >= 1<<53 {
			c.Text = strconv.AppendInt(nil, n, 10) // an ID keeps all its digits
		}
	case parquet.Int96: // Spark's timestamp: nanoseconds, then the Julian day
		const unixEpoch = 2440588
		t := v.Int96()
		*c = table.Cell{Value: (float64(t[2])-unixEpoch)*secondsPerDay + float64(t.Int64())/1e9, Kind: table.Date}
	default:
		*c = table.Cell{Text: v.ByteArray()}
		if !utf8.Valid(c.Text) {
			c.Text = hex.AppendEncode([]byte("0x"), c.Text)
		}
	}
}

func setUnsigned(c *table.Cell, v parquet.Value) {
	n := v.Uint64()
	if v.Kind() == parquet.Int32 {
		n = uint64(v.Uint32())
	}
	c.SetFloat(float64(n))
	if n >= 1<<53 {
		c.Text = strconv.AppendUint(nil, n, 10)
	}
}

func integer(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

// ticks returns a decoder of counts of unit.
func ticks(unit time.Duration, kind table.Kind) func(*table.Cell, parquet.Value) {
	perSecond := int64(time.Second / unit)
	return func(c *table.Cell, v parquet.Value) {
		n := integer(v)
		*c = table.Cell{Value: float64(n/perSecond) + float64(n%perSecond)/float64(perSecond), Kind: kind}
	}
}

// durations is like ticks, and keeps each count as the cell's text.
func durations(unit time.Duration) func(*table.Cell, parquet.Value) {
	decode := ticks(unit, table.Clock)
	var text []byte
	return func(c *table.Cell, v parquet.Value) {
		decode(c, v)
		text = strconv.AppendInt(text[:0], integer(v), 10)
		c.Text = text
	}
}

// unscaled returns a decimal's digits, which may be big-endian two's complement.
func unscaled(v parquet.Value) *big.Int {
	if v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64 {
		return big.NewInt(integer(v))
	}
	b := v.ByteArray()
	n := new(big.Int).SetBytes(b)
	if len(b) > 0 && b[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(b))))
	}
	return n
}
