package blas

import (
	"fmt"

	"github.com/arcgp/arcgp/internal/num/gemm"
)

// Float is an element type of a [Matrix].
type Float interface{ float32 | float64 }

// A Matrix has element (i, j) at Data[i*Stride+j].
type Matrix[T Float] struct {
	Rows, Cols int
	Data       []T
	Stride     int
}

// NewMatrix returns a rows×cols matrix whose elements are data, row after row,
// or zeros if data is nil. It panics if data has another length.
func NewMatrix[T Float](rows, cols int, data []T) Matrix[T] {
	if data == nil {
		data = make([]T, max(rows*cols, 0))
	}
	m := Matrix[T]{Rows: rows, Cols: cols, Data: data, Stride: max(cols, 1)}
	gemm.Check("blas: the matrix", rows, cols, m.Stride, len(data))
	if len(data) != rows*cols {
		panic(fmt.Sprintf("blas: the matrix has %d elements, too many for %d×%d", len(data), rows, cols))
	}
	return m
}

// Row returns row i, counted from 0, which shares its elements with m. It is nil
// if m has no columns, and otherwise Row panics if there is no such row.
func (m Matrix[T]) Row(i int) []T {
	if m.Cols == 0 {
		return nil
	}
	if uint(i) >= uint(m.Rows) {
		panic("blas: row out of range")
	}
	return m.Data[i*m.Stride:][:m.Cols:m.Cols]
}
