package linalg

import (
	"github.com/arcgp/arcgp/asm"
	"github.com/arcgp/arcgp/blas"
)

// Syrk sets the triangle c to that of alpha·op(a)·op(a)ᵀ + beta·c.
func Syrk[T blas.Float](tA blas.Transpose, alpha T, a blas.Matrix[T], beta T, c Triangle[T], o *blas.Options) {
	Gemmt(tA, !tA, alpha, a, a, beta, c, o)
}

// Gemmt sets the triangle c to that of alpha·op(a)·op(b) + beta·c.
// If alpha is 0, a and b are not read; if beta is 0, c is not.
func Gemmt[T blas.Float](tA, tB blas.Transpose, alpha T, a, b blas.Matrix[T], beta T, c Triangle[T], o *blas.Options) {
	const whole = 24
	n := order(c.Matrix)
	_, k := dims(tA, a)
	if n <= whole {
		s := borrow[T](whole * whole)
		defer s.release()
		product := shaped(s.data, n, n)
		blas.Gemm(tA, tB, alpha, a, b, 0, product, o)
		for i := range n {
			lo, hi := 0, i+1
			if c.Upper {
				lo, hi = i, n
			}
			row := Row(c.Matrix, i)[lo:hi]
			scale(row, beta)
			asm.Kernels[T]().Axpy(row, Row(product, i)[lo:hi], 1)
		}
		return
	}
	h := half(n)
	a1, a2 := opView(tA, a, 0, 0, h, k), opView(tA, a, h, 0, n-h, k)
	b1, b2 := opView(tB, b, 0, 0, k, h), opView(tB, b, 0, h, k, n-h)
	Gemmt(tA, tB, alpha, a1, b1, beta, c.block(0, h), o)
	if c.Upper {
		blas.Gemm(tA, tB, alpha, a1, b2, beta, View(c.Matrix, 0, h, h, n-h), o)
	} else {
		blas.Gemm(tA, tB, alpha, a2, b1, beta, View(c.Matrix, h, 0, n-h, h), o)
	}
	Gemmt(tA, tB, alpha, a2, b2, beta, c.block(h, n-h), o)
}

// Gemv sets y to alpha·op(a)·x + beta·y.
// If alpha is 0, a and x are not read; if beta is 0, y is not.
func Gemv[T blas.Float](tA blas.Transpose, alpha T, a blas.Matrix[T], x []T, beta T, y []T, o *blas.Options) {
	blas.Gemm(blas.NoTrans, !tA, alpha, shaped(x, 1, len(x)), a, beta, shaped(y, 1, len(y)), o)
}
