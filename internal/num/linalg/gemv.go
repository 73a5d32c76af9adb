package linalg

import (
	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/num/microkernel"
	"github.com/arcgp/arcgp/internal/num/pool"
	"github.com/arcgp/arcgp/internal/num/simd"
)

// Gemv sets y to alpha·op(a)·x + beta·y.
// If alpha is 0, a and x are not read; if beta is 0, y is not.
func Gemv[T blas.Float](tA blas.Transpose, alpha T, a blas.Matrix[T], x []T, beta T, y []T, o *blas.Options) {
	if tA == blas.NoTrans {
		blas.Gemm(blas.NoTrans, blas.NoTrans, alpha, a, Column(x), beta, Column(y), o)
		return
	}
	mustBe(a, len(x), len(y))
	scale(y, beta)
	if alpha == 0 || len(x) == 0 || len(y) == 0 {
		return
	}
	const maxWidth = 2048 // keeps a stretch of y in L1
	t := threads[T](o, float64(len(x))*float64(len(y)))
	share := max(maxWidth/8, microkernel.CeilDiv(len(y), t))
	width := microkernel.Even(len(y), min(share, maxWidth), 16)
	if t > 1 {
		pool.For(t, microkernel.CeilDiv(len(y), width), func(i, _ int) { addRows(y, alpha, x, a, i*width, width) })
		return
	}
	for j := 0; j < len(y); j += width {
		addRows(y, alpha, x, a, j, width)
	}
}

// addRows adds alpha·xᵀ·a to at most width elements of y, from the j'th on. It
// reads a few rows of a side by side, which the prefetcher can follow, where
// blas.Gemm would walk down the columns.
func addRows[T blas.Float](y []T, alpha T, x []T, a blas.Matrix[T], j, width int) {
	const rows = 8
	k := simd.Kernels[T]()
	for i := 0; i < len(x); i += rows {
		k.Gemm(1, min(width, len(y)-j), min(rows, len(x)-i), alpha, x[i:], 0, 1,
			a.Data[i*a.Stride+j:], a.Stride, k.NR, 1, y[j:], 0, false)
	}
}
