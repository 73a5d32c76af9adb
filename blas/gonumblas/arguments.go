package gonumblas

import (
	"gonum.org/v1/gonum/blas"

	arc "github.com/arcgp/arcgp/blas"
	driver "github.com/arcgp/arcgp/internal/num/gemm"
	"github.com/arcgp/arcgp/internal/num/linalg"
)

func validSide(s blas.Side) bool { return s == blas.Left || s == blas.Right }

func validTranspose(t blas.Transpose) bool {
	return t == blas.NoTrans || t == blas.Trans || t == blas.ConjTrans
}

// operand returns the stored matrix whose op is rows×cols.
func operand[T arc.Float](t blas.Transpose, rows, cols int, data []T, stride int) (m arc.Matrix[T], ok bool) {
	if t != blas.NoTrans {
		rows, cols = cols, rows
	}
	m = arc.Matrix[T]{Rows: rows, Cols: cols, Data: data, Stride: stride}
	if !validTranspose(t) || rows < 0 || cols < 0 || stride < max(1, cols) {
		return m, false
	}
	if rows == 0 || cols == 0 {
		return m, true
	}
	return m, driver.Spans(len(data), rows, stride, cols)
}

func triangle[T arc.Float](ul blas.Uplo, d blas.Diag, n int, data []T, stride int) (t linalg.Triangle[T], ok bool) {
	m, ok := operand(blas.NoTrans, n, n, data, stride)
	ok = ok && (ul == blas.Upper || ul == blas.Lower) && (d == blas.Unit || d == blas.NonUnit)
	return linalg.Triangle[T]{Matrix: m, Upper: ul == blas.Upper, Unit: d == blas.Unit}, ok
}

// holds reports whether x holds n > 0 elements at the increment inc.
func holds[T arc.Float](n int, x []T, inc int) bool {
	return n > 0 && inc != 0 && driver.Spans(len(x), n, max(inc, -inc), 1)
}

// index returns the place of element i of a vector of n elements.
func index(i, n, inc int) int {
	if inc < 0 {
		return (i - n + 1) * inc
	}
	return i * inc
}

// gather returns the n elements of a vector side by side: in x itself if inc is 1.
func gather[T arc.Float](n int, x []T, inc int) []T {
	if inc == 1 {
		return x[:n]
	}
	dense := make([]T, n)
	for i := range dense {
		dense[i] = x[index(i, n, inc)]
	}
	return dense
}

// scatter puts back what gather took.
func scatter[T arc.Float](x []T, inc int, dense []T) {
	if inc != 1 {
		for i, v := range dense {
			x[index(i, len(dense), inc)] = v
		}
	}
}
