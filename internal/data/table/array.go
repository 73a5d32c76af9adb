package table

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/arcgp/arcgp/internal/modelfile/npy"
)

// arrayRows reads an array of binary numbers. Its first index counts the rows,
// and the others are flattened into columns.
type arrayRows struct {
	src    io.Reader
	left   int
	size   int // of an element
	decode func([]byte) float64
	buf    []byte
	cells  []Cell
}

// idxTypes maps the third byte of an IDX file to its element type.
var idxTypes = map[byte]npy.Header{
	0x08: {Kind: 'u', Size: 1}, 0x09: {Kind: 'i', Size: 1}, 0x0b: {Kind: 'i', Size: 2},
	0x0c: {Kind: 'i', Size: 4}, 0x0d: {Kind: 'f', Size: 4}, 0x0e: {Kind: 'f', Size: 8},
}

func isIDX(head []byte) bool {
	return len(head) >= 4 && head[0] == 0 && head[1] == 0 && idxTypes[head[2]].Size > 0 && head[3] > 0
}

func (r *Reader) openIDX(c *content) error {
	h := idxTypes[c.head[2]]
	h.BigEndian = true
	words := make([]uint32, 1+int(c.head[3]))
	if err := binary.Read(c, binary.BigEndian, words); err != nil {
		return errCutOff
	}
	for _, n := range words[1:] {
		h.Shape = append(h.Shape, int(min(n, math.MaxInt32)))
	}
	r.Coded = true
	return r.openArray(c, h)
}

func (r *Reader) openNPY(ctx context.Context, c *content) error {
	h, err := npy.ReadHeader(c)
	if err != nil {
		return err
	}
	if !h.Fortran || len(h.Shape) < 2 {
		return r.openArray(c, h)
	}
	if len(h.Shape) > 2 {
		return errors.New("an array in Fortran order must have two dimensions; save numpy.ascontiguousarray of it")
	}
	if h.Shape[1] > MaxColumns {
		return errTooWide
	}
	file, err := c.seekable(ctx, r)
	if err != nil {
		return err
	}
	// A copy starts after the header, and the file itself before it.
	start := int64(0)
	if file == c.section {
		start, err = file.Seek(0, io.SeekCurrent)
		if err != nil {
			return err
		}
		start -= int64(c.Buffered())
	}
	size := h.Len() * int64(h.Size)
	have := file.Size() - start
	if have < size {
		return errCutOff
	}
	if have > size {
		return errExcess
	}
	byRows := &transposer{file: io.NewSectionReader(file, start, size), rows: h.Shape[0], columns: h.Shape[1], size: h.Size}
	return r.openArray(byRows, h)
}

var errExcess = errors.New("the file holds more data than its header says")

func (r *Reader) openArray(src io.Reader, h npy.Header) error {
	if len(h.Shape) == 0 || slices.Contains(h.Shape[1:], 0) {
		return fmt.Errorf("an array of shape %v is not a table", h.Shape)
	}
	width := 1
	for _, n := range h.Shape[1:] {
		if n > MaxColumns/width {
			return errTooWide
		}
		width *= n
	}
	rows := &arrayRows{src: src, left: h.Shape[0], size: h.Size, decode: decoder(h), buf: make([]byte, width*h.Size), cells: make([]Cell, width)}
	r.start(rows, make([]string, width), false)
	return nil
}

// decoder returns a function that reads one element, of any type that npy.ReadHeader admits.
func decoder(h npy.Header) func([]byte) float64 {
	var order binary.ByteOrder = binary.LittleEndian
	if h.BigEndian {
		order = binary.BigEndian
	}
	switch h.Descr()[1:] {
	case "u1", "b1":
		return func(b []byte) float64 { return float64(b[0]) }
	case "i1":
		return func(b []byte) float64 { return float64(int8(b[0])) }
	case "u2":
		return func(b []byte) float64 { return float64(order.Uint16(b)) }
	case "i2":
		return func(b []byte) float64 { return float64(int16(order.Uint16(b))) }
	case "u4":
		return func(b []byte) float64 { return float64(order.Uint32(b)) }
	case "i4":
		return func(b []byte) float64 { return float64(int32(order.Uint32(b))) }
	case "u8":
		return func(b []byte) float64 { return float64(order.Uint64(b)) }
	case "i8":
		return func(b []byte) float64 { return float64(int64(order.Uint64(b))) }
	case "f2":
		return func(b []byte) float64 { return Half(order.Uint16(b)) }
	case "f4":
		return func(b []byte) float64 { return float64(math.Float32frombits(order.Uint32(b))) }
	default: // f8
		return func(b []byte) float64 { return math.Float64frombits(order.Uint64(b)) }
	}
}

// Half returns the value of an IEEE 754 half-precision number.
func Half(bits uint16) float64 {
	sign := 1 - 2*float64(bits>>15)
	exponent := int(bits >> 10 & 0x1f)
	fraction := float64(bits & 0x3ff)
	switch {
	case exponent == 0:
		return sign * math.Ldexp(fraction, -24)
	case exponent < 0x1f:
		return sign * math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		return sign * math.Inf(1)
	}
	return math.NaN()
}

func (a *arrayRows) Next() ([]Cell, error) {
	if a.left == 0 {
		// Reading on to the end also verifies a compressed file's checksum.
		if _, err := io.ReadFull(a.src, a.buf[:1]); err != nil {
			return nil, err
		}
		return nil, errExcess
	}
	if _, err := io.ReadFull(a.src, a.buf); errors.Is(err, io.EOF) {
		return nil, errCutOff
	} else if err != nil {
		return nil, err
	}
	a.left--
	for j := range a.cells {
		a.cells[j].SetFloat(a.decode(a.buf[j*a.size:]))
	}
	return a.cells, nil
}

// transposer reads an array stored by columns as if it were stored by rows.
type transposer struct {
	file                io.ReaderAt
	rows, columns, size int
	done                int // rows taken from the file
	block, unread       []byte
}

func (t *transposer) Read(p []byte) (int, error) {
	if len(t.unread) == 0 {
		const blockSize = 4 << 20
		stride := t.columns * t.size
		n := min(t.rows-t.done, blockSize/stride)
		if n == 0 {
			return 0, io.EOF
		}
		t.block = slices.Grow(t.block[:0], n*(stride+t.size))[:n*(stride+t.size)]
		column := t.block[n*stride:]
		for j := range t.columns {
			first := int64(j)*int64(t.rows) + int64(t.done)
			k, err := t.file.ReadAt(column, first*int64(t.size))
			if k < len(column) {
				return 0, err
			}
			for i := range n {
				copy(t.block[i*stride+j*t.size:], column[i*t.size:(i+1)*t.size])
			}
		}
		t.done += n
		t.unread = t.block[:n*stride]
	}
	n := copy(p, t.unread)
	t.unread = t.unread[n:]
	return n, nil
}
