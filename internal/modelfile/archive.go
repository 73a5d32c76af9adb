// Package modelfile is the container in which models and checkpoints are
// saved: a NumPy .npz archive of arrays and JSON documents, with a format
// version and a checksum. docs/model-format.md specifies it.
//
// The container vouches for the bytes. What they mean, and whether the entries
// agree with each other, is for the package that wrote them to check.
package modelfile

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"github.com/arcgp/arcgp/internal/modelfile/npy"
	"github.com/arcgp/arcgp/internal/words/fault"
)

// An Archive is a set of named entries. It may be read, but not changed, by
// several goroutines at once.
type Archive struct {
	kind    string
	version int               // the oldest that reads it aright
	entries map[string][]byte // by file name, extension included
	err     error             // the first array that Put refused
}

// New returns an empty archive of a kind, such as "dgp" or "checkpoint".
func New(kind string) *Archive {
	return &Archive{kind: kind, version: 1, entries: map[string][]byte{}}
}

// Require records that a program that reads only versions of the format before
// the given one would misread the archive.
func (a *Archive) Require(version int) { a.version = max(a.version, version) }

// Kind says what the archive holds.
func (a *Archive) Kind() string { return a.kind }

// Has reports whether the archive holds an array or a document of that name.
func (a *Archive) Has(name string) bool {
	return a.entries[arrayFile(name)] != nil || a.entries[documentFile(name)] != nil
}

func arrayFile(name string) string    { return name + ".npy" }
func documentFile(name string) string { return name + ".json" }

func (a *Archive) entry(file string) ([]byte, error) {
	b, ok := a.entries[file]
	if !ok {
		return nil, damaged("it has no entry %s", file)
	}
	return b, nil
}

// PutJSON stores v as the document name, replacing any earlier one.
func (a *Archive) PutJSON(name string, v any) error {
	b, err := json.Marshal(v)
	if err != nil {
		return fmt.Errorf("cannot save %s: %w", name, err)
	}
	a.entries[documentFile(name)] = append(b, '\n')
	return nil
}

// JSON decodes the document name into v.
func (a *Archive) JSON(name string, v any) error {
	b, err := a.entry(documentFile(name))
	if err != nil {
		return err
	}
	if err := json.Unmarshal(b, v); err != nil {
		return damaged("%s: %w", documentFile(name), err)
	}
	return nil
}

// Element lists the types that an array may hold.
type Element interface {
	float32 | float64 | int32 | int64 | uint8 | uint64
}

// Any matches every length in a shape given to [Get].
const Any = -1

// Put stores a copy of data, row-major, as the array name, replacing any
// earlier one. With no shape the array is a vector. It panics if the shape does
// not match the data. A value that is not finite makes [Archive.Write] fail,
// since [Get] would refuse it.
func Put[T Element](a *Archive, name string, data []T, shape ...int) {
	if len(shape) == 0 {
		shape = []int{len(data)}
	}
	h := header[T](shape)
	if h.Len() != int64(len(data)) {
		panic(fmt.Sprintf("modelfile: %s has %d elements and shape %v", name, len(data), shape))
	}
	i := slices.IndexFunc(data, notFinite)
	if i >= 0 && a.err == nil {
		a.err = fmt.Errorf("cannot save %s: element %d is %v", name, i, data[i])
	}
	b, err := binary.Append(h.Append(nil), binary.LittleEndian, data)
	if err != nil {
		panic(err) // every Element has a fixed size
	}
	a.entries[arrayFile(name)] = b
}

// Get returns a copy of the array name, which must have elements of type T, all
// finite, and the given shape. With no shape it must be a vector, of any length.
// Get allocates no more than the entry takes in the file.
func Get[T Element](a *Archive, name string, shape ...int) ([]T, error) {
	if len(shape) == 0 {
		shape = []int{Any}
	}
	h, body, err := a.array(name)
	if err != nil {
		return nil, err
	}
	if want := header[T](shape).Descr(); h.Descr() != want {
		return nil, damaged("%s has type %s, not %s", name, h.Descr(), want)
	}
	if !slices.EqualFunc(h.Shape, shape, func(got, want int) bool { return got == want || want == Any }) {
		return nil, damaged("%s has shape %v, not %v", name, h.Shape, shape)
	}
	data := make([]T, h.Len())
	if _, err := binary.Decode(body, binary.LittleEndian, data); err != nil {
		return nil, damaged("%s: %w", name, err)
	}
	if i := slices.IndexFunc(data, notFinite); i >= 0 {
		return nil, damaged("element %d of %s is %v", i, name, data[i])
	}
	return data, nil
}

// Shape returns the shape of the array name.
func (a *Archive) Shape(name string) ([]int, error) {
	h, _, err := a.array(name)
	return h.Shape, err
}

// array splits an entry into its header and exactly the elements it promises.
func (a *Archive) array(name string) (npy.Header, []byte, error) {
	b, err := a.entry(arrayFile(name))
	if err != nil {
		return npy.Header{}, nil, err
	}
	r := bytes.NewReader(b)
	h, err := npy.ReadHeader(r)
	switch {
	case err != nil:
		return npy.Header{}, nil, damaged("%s: %w", name, err)
	case h.Fortran:
		return npy.Header{}, nil, damaged("%s is not row-major", name)
	case h.Len()*int64(h.Size) != int64(r.Len()):
		return npy.Header{}, nil, damaged("%s has shape %v but %d bytes", name, h.Shape, r.Len())
	}
	return h, b[len(b)-r.Len():], nil
}

func header[T Element](shape []int) npy.Header {
	var zero T
	h := npy.Header{Kind: 'u', Size: binary.Size(zero), Shape: shape}
	switch any(zero).(type) {
	case float32, float64:
		h.Kind = 'f'
	case int32, int64:
		h.Kind = 'i'
	}
	return h
}

func notFinite[T Element](v T) bool {
	return math.IsNaN(float64(v)) || math.IsInf(float64(v), 0)
}

func damaged(format string, args ...any) error {
	return fmt.Errorf("%w: %w", fault.ErrDamaged, fmt.Errorf(format, args...))
}
