// Package decomp holds the factorisations that gonumblas offers and no model
// needs: LU, QR, the symmetric eigenproblem and the SVD, in float64.
//
// Matrices are row-major and not empty, and the caller vouches for their shapes.
// Work is cut by shape alone, so a result has the same bits for any number of
// threads.
package decomp

import (
	"math"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/num/linalg"
	"github.com/arcgp/arcgp/internal/num/microkernel"
	"github.com/arcgp/arcgp/internal/num/simd"
)

type matrix = blas.Matrix[float64]

// line is the number of elements in a cache line.
const line = 8

// unitRoundoff is the largest relative error of one operation.
const unitRoundoff = 0x1p-53

func kernels() *microkernel.Set[float64] { return simd.Kernels[float64]() }

// newMatrix returns zeros whose rows start on cache lines, an odd number of them
// apart, so that they do not compete for a cache set.
func newMatrix(rows, cols int) matrix {
	stride := microkernel.OddStride[float64](cols)
	return matrix{Rows: rows, Cols: cols, Stride: stride, Data: microkernel.Aligned[float64](rows * stride)}
}

// from returns the part of a from row i and column j on.
func from(a matrix, i, j int) matrix { return linalg.View(a, i, j, a.Rows-i, a.Cols-j) }

func transposed(a matrix) matrix {
	t := newMatrix(a.Cols, a.Rows)
	linalg.Transpose(t, a)
	return t
}

// normalise multiplies a by a power of two, if it must, so that products of its
// large elements are far from overflow and underflow. It returns the factor that
// undoes this, or false if an element is not finite.
func normalise(a matrix) (undo float64, ok bool) {
	k := kernels()
	var size float64
	for i := range a.Rows {
		size = max(size, k.AbsSum(a.Row(i)))
	}
	switch {
	case math.IsNaN(size):
		return 0, false
	case size > math.MaxFloat64: // which may be the sum's fault
		linalg.Scale(a, 0x1p-900)
		for i := range a.Rows {
			if math.IsInf(k.AbsSum(a.Row(i)), 1) {
				return 0, false
			}
		}
		return 0x1p900, true
	case size == 0 || size >= 0x1p-200 && size <= 0x1p200:
		return 1, true
	}
	_, exponent := math.Frexp(size)
	exponent = min(max(exponent, -1000), 1000)
	linalg.Scale(a, math.Ldexp(1, -exponent))
	return math.Ldexp(1, exponent), true
}

func fillNaN(x []float64) {
	for i := range x {
		x[i] = math.NaN()
	}
}
