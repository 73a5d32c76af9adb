package linalg

import (
	"fmt"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/num/gemm"
)

// Shaped returns the start of data as a matrix with no gaps between rows.
func Shaped[T blas.Float](data []T, rows, cols int) blas.Matrix[T] {
	return blas.Matrix[T]{Rows: rows, Cols: cols, Data: data[:rows*cols], Stride: max(cols, 1)}
}

// Column returns a matrix of one column that shares its elements with x.
func Column[T blas.Float](x []T) blas.Matrix[T] {
	return Shaped(x, len(x), 1)
}

// Resize gives the scratch matrix a a new shape, with no gaps between rows, and
// returns it. It allocates only to grow, and leaves the elements unspecified.
func Resize[T blas.Float](a *blas.Matrix[T], rows, cols int) blas.Matrix[T] {
	if cap(a.Data) < rows*cols {
		a.Data = make([]T, rows*cols)
	}
	*a = Shaped(a.Data, rows, cols)
	return *a
}

// Reset is like Resize, but sets the elements to 0.
func Reset[T blas.Float](a *blas.Matrix[T], rows, cols int) {
	clear(Resize(a, rows, cols).Data)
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

// Rows returns the View of n whole rows of a, from the given one on.
func Rows[T blas.Float](a blas.Matrix[T], first, n int) blas.Matrix[T] {
	return View(a, first, 0, n, a.Cols)
}

// Columns returns the View of n whole columns of a, from the given one on.
func Columns[T blas.Float](a blas.Matrix[T], first, n int) blas.Matrix[T] {
	return View(a, 0, first, a.Rows, n)
}

// PackedSize returns the number of elements in a triangle of order n.
func PackedSize(n int) int { return n * (n + 1) / 2 }

// PackedRow returns row i of a lower triangle that is stored row by row.
func PackedRow[T blas.Float](triangle []T, i int) []T { return triangle[PackedSize(i):][:i+1] }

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
