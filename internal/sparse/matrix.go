package sparse

import (
	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/linalg"
	"github.com/arcgp/arcgp/internal/simd"
)

var vector = simd.Kernels[float64]()

// Shaped returns the start of data as a matrix with no gaps between its rows.
func Shaped(data []float64, rows, cols int) Matrix {
	return Matrix{Rows: rows, Cols: cols, Data: data[:rows*cols], Stride: max(cols, 1)}
}

// Resize gives the scratch matrix a a new shape, with no gaps between its rows.
// It allocates only to grow, and leaves the elements unspecified.
func Resize(a *Matrix, rows, cols int) {
	if cap(a.Data) < rows*cols {
		a.Data = make([]float64, rows*cols)
	}
	*a = Shaped(a.Data, rows, cols)
}

// Gather resizes dst and fills it with the given rows of src.
func Gather(dst *Matrix, src Matrix, rows []int32) {
	Resize(dst, len(rows), src.Cols)
	for i, row := range rows {
		copy(linalg.Row(*dst, i), linalg.Row(src, int(row)))
	}
}

// AddOuter adds alpha·x·yᵀ to a.
func AddOuter(a Matrix, alpha float64, x, y []float64) {
	for i, v := range x {
		vector.Axpy(linalg.Row(a, i), y, alpha*v)
	}
}

func fill(x []float64, v float64) {
	for i := range x {
		x[i] = v
	}
}

func trace(a Matrix) (sum float64) {
	for i := range a.Rows {
		sum += a.Data[i*a.Stride+i]
	}
	return sum
}

// The two forms of an operand, for short.
const (
	plain      = blas.NoTrans
	transposed = blas.Trans
)
