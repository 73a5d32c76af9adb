package rows

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/blas"
)

// A Block is some rows of a table, with everything that a row carries. Rows move
// through this package only in blocks. The matrices have no padding.
type Block[T blas.Float] struct {
	X, Y blas.Matrix[T] // inputs and targets

	// sparse, if not nil, holds the inputs, of which X has only the shape.
	sparse *CSR
}

func newBlock[T blas.Float](rows, inputs, targets int) Block[T] {
	return Block[T]{
		X: blas.NewMatrix[T](rows, inputs, nil),
		Y: blas.NewMatrix[T](rows, targets, nil),
	}
}

// Len returns the number of rows.
func (b *Block[T]) Len() int { return b.X.Rows }

// RowAt returns the inputs of row i, as they are stored.
func RowAt(b *Block[float64], i int) Row {
	if b.sparse != nil {
		return b.sparse.Row(i)
	}
	return Row{Value: b.X.Row(i)}
}

// shape makes b ready to take so many rows of s, in the memory that it has if that
// is enough. Dense values are then arbitrary, and sparse rows are yet to be appended.
func (s *Source) shape(b *Block[float64], rows int) {
	b.Y = resized(b.Y, rows, s.targets)
	if !s.sparse {
		b.X = resized(b.X, rows, s.inputs)
		b.sparse = nil
		return
	}
	b.X = blas.Matrix[float64]{Rows: rows, Cols: s.inputs}
	if b.sparse == nil {
		b.sparse = NewCSR(s.inputs, rows, 0)
	}
	b.sparse.cols = s.inputs
	b.sparse.Reset()
}

func resized[T blas.Float](m blas.Matrix[T], rows, cols int) blas.Matrix[T] {
	data := slices.Grow(m.Data[:0], rows*cols)
	return blas.Matrix[T]{Rows: rows, Cols: cols, Stride: cols, Data: data[:rows*cols]}
}

// setRow copies row j of src to row i. The rows of a sparse block are set in order.
func (b *Block[T]) setRow(i int, src *Block[T], j int) {
	if b.sparse != nil {
		b.sparse.Append(src.sparse.Row(j))
	} else {
		copy(b.X.Row(i), src.X.Row(j))
	}
	copy(b.Y.Row(i), src.Y.Row(j))
}

// Dense returns the inputs and targets of b, which is dense and has rows, as gonum's matrices.
// They share their values with b.
func Dense(b Block[float64]) (x, y *mat.Dense) {
	x = mat.NewDense(b.X.Rows, b.X.Cols, b.X.Data)
	y = mat.NewDense(b.Y.Rows, b.Y.Cols, b.Y.Data)
	return x, y
}

// Inputs returns the inputs of b, which has rows, as a *mat.Dense or a *[CSR]. They
// share their values with b.
func Inputs(b Block[float64]) mat.Matrix {
	if b.sparse != nil {
		return b.sparse
	}
	return mat.NewDense(b.X.Rows, b.X.Cols, b.X.Data)
}
