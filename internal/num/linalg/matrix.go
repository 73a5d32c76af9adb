// Package linalg holds the dense linear algebra that the models need beyond
// GEMM: triangular products and solves, symmetric updates and the Cholesky
// factorisation.
//
// Matrices are row-major. Work is divided by shape alone, so a result has the
// same bits for any number of threads. A wrong shape is a bug and panics; a
// matrix that cannot be factorised is an error. An output may not overlap an
// input unless the function works in place.
package linalg

import (
	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/num/gemm"
	"github.com/arcgp/arcgp/internal/num/simd"
)

// Copy sets dst to src.
func Copy[T blas.Float](dst, src blas.Matrix[T]) {
	mustBe(dst, src.Rows, src.Cols)
	if src.Cols == 0 {
		return
	}
	for i := range src.Rows {
		copy(dst.Data[i*dst.Stride:], src.Data[i*src.Stride:][:src.Cols])
	}
}

// Clone returns a copy of a.
func Clone[T blas.Float](a blas.Matrix[T]) blas.Matrix[T] {
	c := blas.NewMatrix[T](a.Rows, a.Cols, nil)
	Copy(c, a)
	return c
}

// Gather resizes dst and fills it with the given rows of src.
func Gather[T blas.Float, I int | int32](dst *blas.Matrix[T], src blas.Matrix[T], rows []I) {
	Resize(dst, len(rows), src.Cols)
	for i, row := range rows {
		copy(dst.Row(i), src.Row(int(row)))
	}
}

// Transpose sets dst to srcᵀ.
func Transpose[T blas.Float](dst, src blas.Matrix[T]) {
	mustBe(dst, src.Cols, src.Rows)
	mustBe(src, dst.Cols, dst.Rows)
	const tile = 128 // keeps the lines of dst in L1 until they are full
	for i := 0; i < src.Rows; i += tile {
		for j := 0; j < src.Cols; j += tile {
			gemm.Transpose(simd.Kernels[T](), min(tile, src.Rows-i), min(tile, src.Cols-j),
				src.Data[i*src.Stride+j:], src.Stride, dst.Data[j*dst.Stride+i:], dst.Stride)
		}
	}
}

// Scale multiplies a by alpha. If alpha is 0, it clears a without reading it.
func Scale[T blas.Float](a blas.Matrix[T], alpha T) {
	if alpha == 1 {
		return
	}
	for i := range a.Rows {
		scale(a.Row(i), alpha)
	}
}

func scale[T blas.Float](x []T, alpha T) {
	switch alpha {
	case 0:
		clear(x)
	case 1:
	default:
		simd.Kernels[T]().Scale(x, x, alpha)
	}
}

// Identity sets the square matrix a to the identity.
func Identity[T blas.Float](a blas.Matrix[T]) {
	Scale(a, 0)
	AddDiagonal(a, 1)
}

// AddDiagonal adds v to the diagonal of the square matrix a.
func AddDiagonal[T blas.Float](a blas.Matrix[T], v T) {
	for i := range order(a) {
		a.Data[i*a.Stride+i] += v
	}
}

// Trace returns the sum of the diagonal of the square matrix a.
func Trace[T blas.Float](a blas.Matrix[T]) (sum T) {
	for i := range order(a) {
		sum += a.Data[i*a.Stride+i]
	}
	return sum
}

// AddOuter adds alpha·x·yᵀ to a.
func AddOuter[T blas.Float](a blas.Matrix[T], alpha T, x, y []T) {
	mustBe(a, len(x), len(y))
	k := simd.Kernels[T]()
	if len(y) == 0 {
		return
	}
	if len(y) <= 2*k.NR { // too short a row to repay a call
		for i := 0; i < len(x); i += k.Tuning.Tiles.Rows {
			m := min(k.Tuning.Tiles.Rows, len(x)-i)
			k.Gemm(m, len(y), 1, alpha, x[i:], 1, 0, y, 0, k.NR, 1, a.Data[i*a.Stride:], a.Stride, false)
		}
		return
	}
	for i, v := range x {
		k.Axpy(a.Data[i*a.Stride:][:len(y)], y, alpha*v)
	}
}

// Symmetrize copies the lower triangle of the square matrix a to the upper.
func Symmetrize[T blas.Float](a blas.Matrix[T]) {
	n := order(a)
	if n > tuning[T]().DenseOrder {
		h := half[T](n)
		Symmetrize(View(a, 0, 0, h, h))
		Transpose(View(a, 0, h, h, n-h), View(a, h, 0, n-h, h))
		Symmetrize(View(a, h, h, n-h, n-h))
		return
	}
	for i := range n {
		for j, v := range a.Row(i)[:i] {
			a.Data[j*a.Stride+i] = v
		}
	}
}

// clearUpper sets everything above the diagonal of the square matrix a to 0.
func clearUpper[T blas.Float](a blas.Matrix[T]) {
	for i := range order(a) {
		clear(a.Row(i)[i+1:])
	}
}
