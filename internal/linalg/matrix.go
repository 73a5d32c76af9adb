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
	"fmt"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/gemm"
	"github.com/arcgp/arcgp/internal/simd"
)

// New returns a zero matrix.
func New[T blas.Float](rows, cols int) blas.Matrix[T] {
	return shaped(make([]T, rows*cols), rows, cols)
}

// shaped returns the start of data as a matrix with no gaps between rows.
func shaped[T blas.Float](data []T, rows, cols int) blas.Matrix[T] {
	return blas.Matrix[T]{Rows: rows, Cols: cols, Data: data[:rows*cols], Stride: max(cols, 1)}
}

// Column returns a matrix of one column that shares its elements with x.
func Column[T blas.Float](x []T) blas.Matrix[T] {
	return shaped(x, len(x), 1)
}

// View returns the rows×cols part of a that starts at row i and column j.
// It shares its elements with a.
func View[T blas.Float](a blas.Matrix[T], i, j, rows, cols int) blas.Matrix[T] {
	if i|j|rows|cols < 0 || i+rows > a.Rows || j+cols > a.Cols {
		panic("linalg: view outside the matrix")
	}
	var data []T
	if rows > 0 && cols > 0 {
		data = a.Data[i*a.Stride+j : (i+rows-1)*a.Stride+j+cols]
	}
	return blas.Matrix[T]{Rows: rows, Cols: cols, Data: data, Stride: a.Stride}
}

// Row returns row i of a, sharing its elements.
func Row[T blas.Float](a blas.Matrix[T], i int) []T {
	if a.Cols == 0 {
		return nil
	}
	return a.Data[i*a.Stride:][:a.Cols]
}

// Copy sets dst to src.
func Copy[T blas.Float](dst, src blas.Matrix[T]) {
	mustBe(dst, src.Rows, src.Cols)
	for i := range src.Rows {
		copy(Row(dst, i), Row(src, i))
	}
}

// Clone returns a copy of a.
func Clone[T blas.Float](a blas.Matrix[T]) blas.Matrix[T] {
	c := New[T](a.Rows, a.Cols)
	Copy(c, a)
	return c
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
		scale(Row(a, i), alpha)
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

// Symmetrize copies the lower triangle of the square matrix a to the upper.
func Symmetrize[T blas.Float](a blas.Matrix[T]) {
	n := order(a)
	if n > 32 {
		h := half(n)
		Symmetrize(View(a, 0, 0, h, h))
		Transpose(View(a, 0, h, h, n-h), View(a, h, 0, n-h, h))
		Symmetrize(View(a, h, h, n-h, n-h))
		return
	}
	for i := range n {
		for j, v := range Row(a, i)[:i] {
			a.Data[j*a.Stride+i] = v
		}
	}
}

// ClearUpper sets everything above the diagonal of the square matrix a to 0.
func ClearUpper[T blas.Float](a blas.Matrix[T]) {
	for i := range order(a) {
		clear(Row(a, i)[i+1:])
	}
}

// order returns the number of rows of a, which must be square.
func order[T blas.Float](a blas.Matrix[T]) int {
	mustBe(a, a.Rows, a.Rows)
	return a.Rows
}

// mustBe panics unless a is a well-formed rows×cols matrix.
func mustBe[T blas.Float](a blas.Matrix[T], rows, cols int) {
	if a.Rows != rows || a.Cols != cols {
		panic(fmt.Sprintf("linalg: matrix is %d×%d, want %d×%d", a.Rows, a.Cols, rows, cols))
	}
	gemm.Check("linalg: a matrix", rows, cols, a.Stride, len(a.Data))
}

// dims returns the shape of op(a).
func dims[T blas.Float](t blas.Transpose, a blas.Matrix[T]) (rows, cols int) {
	if t == blas.Trans {
		return a.Cols, a.Rows
	}
	return a.Rows, a.Cols
}

// strides returns the distances from an element of op(a) to the one below it
// and to the one on its right.
func strides[T blas.Float](t blas.Transpose, a blas.Matrix[T]) (down, across int) {
	if t == blas.Trans {
		return 1, a.Stride
	}
	return a.Stride, 1
}

// opView returns the part of a whose op is View(op(a), i, j, rows, cols).
func opView[T blas.Float](t blas.Transpose, a blas.Matrix[T], i, j, rows, cols int) blas.Matrix[T] {
	if t == blas.Trans {
		return View(a, j, i, cols, rows)
	}
	return View(a, i, j, rows, cols)
}
