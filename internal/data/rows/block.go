package rows

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/blas"
)

// A Block is some rows of a table, with everything that a row carries. Rows move
// through this package only in blocks. The matrices have no padding.
type Block[T blas.Float] struct {
	X, Y blas.Matrix[T] // inputs and targets; a missing target is NaN
	Annotations

	// sparse, if not nil, holds the inputs, of which X has only the shape.
	sparse *CSR

	gaps *CSR // 1 where an input is a stand-in; nil if the table does not tell
}

func newBlock[T blas.Float](rows, inputs, targets int) Block[T] {
	return Block[T]{
		X: blas.NewMatrix[T](rows, inputs, nil),
		Y: blas.NewMatrix[T](rows, targets, nil),
	}
}

// Len returns the number of rows.
func (b *Block[T]) Len() int { return b.X.Rows }

// WeightAt returns the weight of row i, which is 1 if the table has none.
func (b *Block[T]) WeightAt(i int) float64 {
	if b.Weight == nil {
		return 1
	}
	return b.Weight[i]
}

// RowAt returns row i, with its inputs as they are stored.
func RowAt(b *Block[float64], i int) (r Row) {
	if b.sparse != nil {
		r.Index, r.Value = b.sparse.entries(i)
	} else {
		r.Value = b.X.Row(i)
	}
	r.Weight = b.WeightAt(i)
	if b.Group != nil {
		r.Group = b.Group[i]
	}
	if b.Order != nil {
		r.Order = b.Order[i]
	}
	if b.NoiseSD != nil {
		r.NoiseSD = b.NoiseSD[i]
	}
	if b.gaps != nil {
		r.Gaps, _ = b.gaps.entries(i)
	}
	return r
}

// shape makes b ready to take so many rows of s, in the memory that it has if that
// is enough. Dense values are then arbitrary, and sparse rows are yet to be appended.
func (s *Source) shape(b *Block[float64], rows int) {
	b.Y = resized(b.Y, rows, s.targets)
	b.resize(s.has, rows)
	b.gaps = emptied(b.gaps, s.has.Gaps, rows, s.inputs)
	b.sparse = emptied(b.sparse, s.sparse, rows, s.inputs)
	if s.sparse {
		b.X = blas.Matrix[float64]{Rows: rows, Cols: s.inputs}
	} else {
		b.X = resized(b.X, rows, s.inputs)
	}
}

// emptied returns a matrix without rows in the memory of m, or nil if none is wanted.
func emptied(m *CSR, wanted bool, rows, cols int) *CSR {
	switch {
	case !wanted:
		return nil
	case m == nil:
		return NewCSR(cols, rows, 0)
	}
	m.cols = cols
	m.Reset()
	return m
}

func resized[T blas.Float](m blas.Matrix[T], rows, cols int) blas.Matrix[T] {
	data := slices.Grow(m.Data[:0], rows*cols)
	return blas.Matrix[T]{Rows: rows, Cols: cols, Stride: cols, Data: data[:rows*cols]}
}

// setRow copies row j of src to row i. The rows of a sparse block are set in order.
func (b *Block[T]) setRow(i int, src *Block[T], j int) {
	if b.sparse != nil {
		b.sparse.appendRun(src.sparse, j, 1)
	} else {
		copy(b.X.Row(i), src.X.Row(j))
	}
	b.setRest(i, src, j, 1)
}

// setRest copies all but the inputs of n rows of src, from row j on, to the rows from i on.
func (b *Block[T]) setRest(i int, src *Block[T], j, n int) {
	copy(b.Y.Data[i*b.Y.Cols:], src.Y.Data[j*b.Y.Cols:(j+n)*b.Y.Cols])
	b.copyFrom(i, &src.Annotations, j, n)
	if b.gaps != nil {
		b.gaps.appendRun(src.gaps, j, n)
	}
}

// skipRow leaves the next row empty, where rows are set in order.
func (b *Block[T]) skipRow() {
	for _, m := range [...]*CSR{b.sparse, b.gaps} {
		if m != nil {
			m.Append(Row{})
		}
	}
}

// Dense returns the inputs and targets of b, which is dense and has rows, as gonum's matrices.
// They share their values with b.
func Dense(b Block[float64]) (x, y *mat.Dense) {
	x = mat.NewDense(b.X.Rows, b.X.Cols, b.X.Data)
	y = mat.NewDense(b.Y.Rows, b.Y.Cols, b.Y.Data)
	return x, y
}

// Inputs returns the inputs of b, which has rows, as a *mat.Dense or a *[CSR], or
// [WithGaps] if the table has any. They share their values with b.
func Inputs(b Block[float64]) mat.Matrix {
	var x mat.Matrix = b.sparse
	if b.sparse == nil {
		x = mat.NewDense(b.X.Rows, b.X.Cols, b.X.Data)
	}
	if b.gaps != nil {
		return WithGaps(x, b.gaps)
	}
	return x
}
