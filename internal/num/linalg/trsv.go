package linalg

import (
	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/num/microkernel"
	"github.com/arcgp/arcgp/internal/num/simd"
)

// Trsv sets x to op(a)⁻¹·x, on one thread.
func Trsv[T blas.Float](tA blas.Transpose, a Triangle[T], x []T) {
	mustBe(a.Matrix, len(x), len(x))
	a.applyToVector(tA, x, true)
}

// Trmv sets x to op(a)·x, on one thread.
func Trmv[T blas.Float](tA blas.Transpose, a Triangle[T], x []T) {
	mustBe(a.Matrix, len(x), len(x))
	a.applyToVector(tA, x, false)
}

// rowGroup returns the rows that come next when so many are done, and the columns
// [lo, hi) in which they all lie off their diagonal block. Only a group that has
// no such columns is less than RowGroup high.
func (a *Triangle[T]) rowGroup(done int, downwards bool) (first, height, lo, hi int) {
	n := a.Rows
	height = min(microkernel.RowGroup, n-done)
	if odd := n % microkernel.RowGroup; done == 0 && odd > 0 && downwards != a.Upper {
		height = odd
	}
	first = done
	if !downwards {
		first = n - done - height
	}
	if a.Upper {
		return first, height, first + height, n
	}
	return first, height, 0, first
}

// applyToVector multiplies x by op(a) or its inverse, with a's rows across the lanes.
func (a *Triangle[T]) applyToVector(trans blas.Transpose, x []T, solve bool) {
	k := simd.Kernels[T]()
	downwards := (a.Upper == bool(trans)) == solve
	sign := T(1)
	if solve {
		sign = -1
	}
	blockFirst := solve == bool(trans)
	for done := 0; done < len(x); {
		i, height, lo, hi := a.rowGroup(done, downwards)
		done += height
		if blockFirst {
			a.applyBlock(trans, x[i:i+height], i, solve)
		}
		switch {
		case lo == hi:
		case trans == blas.NoTrans:
			k.GemmDots(height, 1, hi-lo, sign, a.Data[i*a.Stride+lo:], a.Stride, x[lo:], 0, 1, x[i:], 1)
		default:
			k.Gemm(1, hi-lo, height, sign, x[i:], 0, 1, a.Data[i*a.Stride+lo:], a.Stride, k.NR, 1, x[lo:], 0, false)
		}
		if !blockFirst {
			a.applyBlock(trans, x[i:i+height], i, solve)
		}
	}
}

// applyBlock is applyToVector for the few rows of the diagonal block at first.
func (a *Triangle[T]) applyBlock(trans blas.Transpose, x []T, first int, solve bool) {
	down, across := a.Stride, 1
	if trans == blas.Trans {
		down, across = across, down
	}
	block := a.Data[first*(down+across):]
	lower := a.Upper == bool(trans)
	for step := range x {
		i := step
		if lower != solve {
			i = len(x) - 1 - step
		}
		lo, hi := 0, i
		if !lower {
			lo, hi = i+1, len(x)
		}
		var sum T
		for j := lo; j < hi; j++ {
			sum += block[i*down+j*across] * x[j]
		}
		switch {
		case a.Unit && solve:
			x[i] -= sum
		case a.Unit:
			x[i] += sum
		case solve:
			x[i] = (x[i] - sum) / block[i*(down+across)]
		default:
			x[i] = x[i]*block[i*(down+across)] + sum
		}
	}
}
