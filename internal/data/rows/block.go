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
}

func newBlock[T blas.Float](rows, inputs, targets int) Block[T] {
	return Block[T]{
		X: blas.NewMatrix[T](rows, inputs, nil),
		Y: blas.NewMatrix[T](rows, targets, nil),
	}
}

// Len returns the number of rows.
func (b *Block[T]) Len() int { return b.X.Rows }

// slice returns the rows from..to-1, which share their values with b.
func (b *Block[T]) slice(from, to int) Block[T] {
	return Block[T]{X: sliceRows(b.X, from, to), Y: sliceRows(b.Y, from, to)}
}

func sliceRows[T blas.Float](m blas.Matrix[T], from, to int) blas.Matrix[T] {
	m.Rows = to - from
	m.Data = m.Data[from*m.Stride : to*m.Stride]
	return m
}

// resize gives b a shape, in the memory that it has if that is enough. Its values
// are then arbitrary.
func (b *Block[T]) resize(rows, inputs, targets int) {
	b.X = resized(b.X, rows, inputs)
	b.Y = resized(b.Y, rows, targets)
}

func resized[T blas.Float](m blas.Matrix[T], rows, cols int) blas.Matrix[T] {
	data := slices.Grow(m.Data[:0], rows*cols)
	return blas.Matrix[T]{Rows: rows, Cols: cols, Stride: cols, Data: data[:rows*cols]}
}

// setRow copies row j of src to row i.
func (b *Block[T]) setRow(i int, src *Block[T], j int) {
	copy(b.X.Row(i), src.X.Row(j))
	copy(b.Y.Row(i), src.Y.Row(j))
}

// Dense returns the inputs and targets of b, which has rows, as gonum's matrices.
// They share their values with b.
func Dense(b Block[float64]) (x, y *mat.Dense) {
	x = mat.NewDense(b.X.Rows, b.X.Cols, b.X.Data)
	y = mat.NewDense(b.Y.Rows, b.Y.Cols, b.Y.Data)
	return x, y
}
