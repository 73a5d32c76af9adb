// Package npy reads and writes the header of NumPy's .npy array files.
//
// The elements follow the header directly. Decoding them is left to the
// caller, who knows whether they are wanted whole or a row at a time.
package npy

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// Magic is how every .npy file starts.
const Magic = "\x93NUMPY"

const (
	maxHeader = 1 << 16 // far more than any array of plain numbers needs
	alignment = 64      // NumPy pads the header so that elements start at a multiple of this
)

// Header describes an array.
type Header struct {
	Kind      byte  // 'f' float, 'i' signed, 'u' unsigned or 'b' boolean
	Size      int   // bytes in one element
	BigEndian bool  // the most significant byte comes first
	Fortran   bool  // the first index varies fastest
	Shape     []int // empty for a scalar
}

// Len returns the number of elements. For a header from [ReadHeader],
// Len()*Size does not overflow, but the file may well be shorter than that.
func (h Header) Len() int64 {
	n := int64(1)
	for _, d := range h.Shape {
		n *= int64(d)
	}
	return n
}

// Descr returns NumPy's name for the element type, such as "<f8".
func (h Header) Descr() string {
	order := '<'
	if h.Size == 1 {
		order = '|'
	} else if h.BigEndian {
		order = '>'
	}
	return fmt.Sprintf("%c%c%d", order, h.Kind, h.Size)
}

// Append appends h to b in version 1.0 of the format.
func (h Header) Append(b []byte) []byte {
	order := "False"
	if h.Fortran {
		order = "True"
	}
	var shape strings.Builder
	for _, d := range h.Shape {
		fmt.Fprintf(&shape, "%d,", d)
	}
	dict := fmt.Sprintf("{'descr': '%s', 'fortran_order': %s, 'shape': (%s)}", h.Descr(), order, &shape)
	const lead = Magic + "\x01\x00"
	size := len(lead) + 2 + len(dict) + 1 // with the length and the line end
	padding := (alignment - size%alignment) % alignment
	dict += strings.Repeat(" ", padding) + "\n"
	b = append(b, lead...)
	b = binary.LittleEndian.AppendUint16(b, uint16(len(dict)))
	return append(b, dict...)
}

// ReadHeader reads a header of version 1, 2 or 3 and leaves r at the first
// element. It refuses arrays of anything but real numbers and booleans.
func ReadHeader(r io.Reader) (Header, error) {
	lead := make([]byte, len(Magic)+2)
	if err := readFull(r, lead); err != nil {
		return Header{}, err
	}
	if string(lead[:len(Magic)]) != Magic {
		return Header{}, errors.New("not a .npy file")
	}
	var length [4]byte
	width := len(length)
	version := lead[len(Magic)]
	switch version {
	case 1:
		width = 2
	case 2, 3:
	default:
		return Header{}, fmt.Errorf("version %d of the .npy format is not supported", version)
	}
	if err := readFull(r, length[:width]); err != nil {
		return Header{}, err
	}
	n := binary.LittleEndian.Uint32(length[:])
	if n > maxHeader {
		return Header{}, fmt.Errorf("the .npy header claims %d bytes, and the limit is %d", n, maxHeader)
	}
	dict := make([]byte, n)
	if err := readFull(r, dict); err != nil {
		return Header{}, err
	}
	return parse(string(dict))
}

func readFull(r io.Reader, b []byte) error {
	_, err := io.ReadFull(r, b)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the .npy header is cut off")
	}
	return err
}

var (
	descrField = regexp.MustCompile(`['"]descr['"]\s*:\s*(?:\[|['"]([^'"]*)['"])`)
	orderField = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	shapeField = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([^)]*)\)`)
	plainType  = regexp.MustCompile(`^[<>|=](f[248]|[iu][1248]|b1)$`)
)

// parse reads the Python dictionary that a header consists of.
func parse(dict string) (Header, error) {
	descr := descrField.FindStringSubmatch(dict)
	order := orderField.FindStringSubmatch(dict)
	shape := shapeField.FindStringSubmatch(dict)
	switch {
	case descr == nil || order == nil || shape == nil:
		return Header{}, errors.New("the .npy header is malformed")
	case descr[1] == "":
		return Header{}, errors.New("the array holds records: save it as plain numbers, or as CSV")
	case !plainType.MatchString(descr[1]):
		return Header{}, fmt.Errorf("the array's type %.20q is not supported: convert it with astype(float), or save it as CSV", descr[1])
	}
	h := Header{
		Kind:      descr[1][1],
		Size:      int(descr[1][2] - '0'),
		BigEndian: descr[1][0] == '>',
		Fortran:   order[1] == "True",
	}
	room := math.MaxInt64 / int64(h.Size)
	for _, field := range strings.Fields(strings.ReplaceAll(shape[1], ",", " ")) {
		d, err := strconv.Atoi(strings.TrimSuffix(field, "L")) // Python 2 marked long integers
		if err != nil || d < 0 || int64(d) > room {
			return Header{}, fmt.Errorf("the .npy header has the impossible shape %.60q", shape[1])
		}
		room /= int64(max(d, 1))
		h.Shape = append(h.Shape, d)
	}
	return h, nil
}
