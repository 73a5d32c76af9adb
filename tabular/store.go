package tabular

import (
	"io"

	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/internal/data/rowcache"
	"github.com/arcgp/arcgp/internal/data/rows"
)

// A shape is the size of one rank's encoded rows, as far as it is known beforehand.
type shape struct {
	rows, inputs, targets int
	nonZeros              int
}

// sparse reports whether the inputs take at most half as much by their non-zeros.
func (s shape) sparse() bool {
	return rows.SparseBytes(s.rows, s.nonZeros) <= 8*float64(s.rows)*float64(s.inputs)/2
}

// bytes returns the memory that the rows take.
func (s shape) bytes() float64 {
	column := 8 * float64(s.rows)
	if s.sparse() {
		return rows.SparseBytes(s.rows, s.nonZeros) + column*float64(s.targets)
	}
	return column * float64(s.inputs+s.targets)
}

// A store gathers one rank's encoded rows, of which there must be some. Closing it
// removes any file that it has.
type store interface {
	io.Closer
	add(x rows.Row, y []float64) error // a sparse store takes only sparse rows
	finish(budget rows.Budget) (*rows.Source, error)
}

func newStore(s shape, onDisk bool) (store, error) {
	switch {
	case onDisk && s.sparse():
		w, err := rowcache.CreateSparse(s.targets)
		return &sparseFile{SparseWriter: w, shape: s}, err
	case onDisk:
		w, err := rowcache.Create(s.inputs, s.targets)
		return &denseFile{Writer: w, shape: s, x: make([]float64, s.inputs)}, err
	}
	return &memory{x: newInputs(s, s.sparse()), y: make([]float64, 0, s.rows*s.targets), targets: s.targets}, nil
}

type memory struct {
	x       *inputs
	y       []float64
	targets int
}

func (m *memory) add(x rows.Row, y []float64) error {
	m.x.add(x)
	m.y = append(m.y, y...)
	return nil
}

func (m *memory) finish(budget rows.Budget) (*rows.Source, error) {
	y := mat.NewDense(len(m.y)/m.targets, m.targets, m.y)
	return rows.InMemory(m.x.matrix(), y, budget), nil
}

func (*memory) Close() error { return nil }

type denseFile struct {
	*rowcache.Writer
	shape shape
	x     []float64
}

func (f *denseFile) add(x rows.Row, y []float64) error {
	x.Expand(f.x)
	return f.Append(f.x, y)
}

func (f *denseFile) finish(budget rows.Budget) (*rows.Source, error) {
	cache, err := f.Finish()
	if err != nil {
		return nil, err
	}
	return rows.Stream(cache, cache.Rows(), f.shape.inputs, f.shape.targets, budget), nil
}

type sparseFile struct {
	*rowcache.SparseWriter
	shape shape
}

func (f *sparseFile) add(x rows.Row, y []float64) error { return f.Append(x, y) }

func (f *sparseFile) finish(budget rows.Budget) (*rows.Source, error) {
	cache, err := f.Finish()
	if err != nil {
		return nil, err
	}
	return rows.StreamSparse(cache, cache.Rows(), f.shape.inputs, f.shape.targets, budget), nil
}
