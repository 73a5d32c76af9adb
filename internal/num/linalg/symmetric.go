package linalg

import (
	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/num/simd"
)

// Symm sets c to alpha·A·b + beta·c on the Left, or alpha·b·A + beta·c on the
// Right, where a is one triangle of the symmetric A.
// If alpha is 0, a and b are not read; if beta is 0, c is not.
func Symm[T blas.Float](side Side, alpha T, a Triangle[T], b blas.Matrix[T], beta T, c blas.Matrix[T], o *blas.Options) {
	multiply := func(trans blas.Transpose, block, b blas.Matrix[T], beta T, c blas.Matrix[T]) {
		if side == Left {
			blas.Gemm(trans, blas.NoTrans, alpha, block, b, beta, c, o)
		} else {
			blas.Gemm(blas.NoTrans, !trans, alpha, b, block, beta, c, o)
		}
	}
	n := order(a.Matrix)
	if n <= blockOrder[T]() {
		s := borrow[T]()
		defer s.release()
		full := scratchBlock(s.first, n, n)
		if a.Upper {
			Transpose(full, a.Matrix)
		} else {
			Copy(full, a.Matrix)
		}
		Symmetrize(full)
		multiply(blas.NoTrans, full, b, beta, c)
		return
	}
	first, second, corner, trans := a.quarters()
	halves := func(m blas.Matrix[T]) (blas.Matrix[T], blas.Matrix[T]) {
		if side == Left {
			return Rows(m, 0, first.Rows), Rows(m, first.Rows, m.Rows-first.Rows)
		}
		return Columns(m, 0, first.Rows), Columns(m, first.Rows, m.Cols-first.Rows)
	}
	b1, b2 := halves(b)
	c1, c2 := halves(c)
	Symm(side, alpha, first, b1, beta, c1, o)
	multiply(!trans, corner, b2, 1, c1)
	multiply(trans, corner, b1, beta, c2)
	Symm(side, alpha, second, b2, 1, c2, o)
}

// Symv sets y to alpha·A·x + beta·y, where a is one triangle of the symmetric A.
// If alpha is 0, a and x are not read; if beta is 0, y is not.
func Symv[T blas.Float](alpha T, a Triangle[T], x []T, beta T, y []T) {
	mustBe(a.Matrix, len(y), len(y))
	x = x[:len(y)]
	scale(y, beta)
	if alpha == 0 {
		return
	}
	k := simd.Kernels[T]()
	for done := 0; done < len(x); {
		i, height, lo, hi := a.rowGroup(done, true)
		done += height
		symvBlock(alpha, &a, x, y, i, height)
		if lo == hi {
			continue
		}
		rows, ld := a.Data[i*a.Stride+lo:], a.Stride
		d0, d1, d2, d3 := k.DotAxpy(y[lo:hi], x[lo:], rows, rows[ld:], rows[2*ld:], rows[3*ld:],
			alpha*x[i], alpha*x[i+1], alpha*x[i+2], alpha*x[i+3])
		y[i] += alpha * d0
		y[i+1] += alpha * d1
		y[i+2] += alpha * d2
		y[i+3] += alpha * d3
	}
}

// symvBlock adds to y what the diagonal block of order n at first contributes.
func symvBlock[T blas.Float](alpha T, a *Triangle[T], x, y []T, first, n int) {
	data := a.Data
	down, across := strides(blas.Transpose(a.Upper), a.Matrix)
	for i := first; i < first+n; i++ {
		scaled := alpha * x[i]
		sum := data[i*(down+across)] * x[i]
		for j := first; j < i; j++ {
			v := data[i*down+j*across]
			sum += v * x[j]
			y[j] += v * scaled
		}
		y[i] += alpha * sum
	}
}

// AddOuterTriangle adds to a the same triangle of alpha·x·yᵀ.
func AddOuterTriangle[T blas.Float](a Triangle[T], alpha T, x, y []T) {
	mustBe(a.Matrix, len(x), len(x))
	y = y[:len(x)]
	k := simd.Kernels[T]()
	for i, v := range x {
		lo, hi := 0, i+1
		if a.Upper {
			lo, hi = i, len(x)
		}
		k.Axpy(a.Data[i*a.Stride:][lo:hi], y[lo:], alpha*v)
	}
}
