package gonumblas

import (
	"gonum.org/v1/gonum/blas"

	arc "github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/num/linalg"
)

// Each routine here reports whether its arguments were valid, and does nothing if not.

func gemm[T arc.Float](tA, tB blas.Transpose, m, n, k int, alpha T, a []T, lda int, b []T, ldb int, beta T, c []T, ldc int) bool {
	ma, okA := operand(tA, m, k, a, lda)
	mb, okB := operand(tB, k, n, b, ldb)
	mc, okC := operand(blas.NoTrans, m, n, c, ldc)
	if !okA || !okB || !okC {
		return false
	}
	arc.Gemm(tA != blas.NoTrans, tB != blas.NoTrans, alpha, ma, mb, beta, mc, nil)
	return true
}

func syrk[T arc.Float](ul blas.Uplo, tA blas.Transpose, n, k int, alpha T, a []T, lda int, beta T, c []T, ldc int) bool {
	ma, okA := operand(tA, n, k, a, lda)
	mc, okC := triangle(ul, blas.NonUnit, n, c, ldc)
	if !okA || !okC {
		return false
	}
	linalg.Syrk(tA != blas.NoTrans, alpha, ma, beta, mc, nil)
	return true
}

func triangular[T arc.Float](apply func(linalg.Side, arc.Transpose, T, linalg.Triangle[T], arc.Matrix[T], *arc.Options),
	s blas.Side, ul blas.Uplo, tA blas.Transpose, d blas.Diag, m, n int, alpha T, a []T, lda int, b []T, ldb int,
) bool {
	order := m
	if s == blas.Right {
		order = n
	}
	ma, okA := triangle(ul, d, order, a, lda)
	mb, okB := operand(blas.NoTrans, m, n, b, ldb)
	if !okA || !okB || !validTranspose(tA) || s != blas.Left && s != blas.Right {
		return false
	}
	apply(s == blas.Right, tA != blas.NoTrans, alpha, ma, mb, nil)
	return true
}

func gemv[T arc.Float](tA blas.Transpose, m, n int, alpha T, a []T, lda int, x []T, incX int, beta T, y []T, incY int) bool {
	ma, ok := operand(blas.NoTrans, m, n, a, lda)
	if tA != blas.NoTrans {
		m, n = n, m
	}
	if !ok || !validTranspose(tA) || !holds(n, x, incX) || !holds(m, y, incY) {
		return false
	}
	result := gather(m, y, incY)
	linalg.Gemv(tA != blas.NoTrans, alpha, ma, gather(n, x, incX), beta, result, nil)
	scatter(y, incY, result)
	return true
}

// trsv matters because LAPACK's condition estimate would otherwise take a fifth
// of mat.Cholesky's time.
func trsv[T arc.Float](ul blas.Uplo, tA blas.Transpose, d blas.Diag, n int, a []T, lda int, x []T, incX int) bool {
	ma, ok := triangle(ul, d, n, a, lda)
	if !ok || !validTranspose(tA) || !holds(n, x, incX) {
		return false
	}
	result := gather(n, x, incX)
	linalg.Trsm(linalg.Left, tA != blas.NoTrans, 1, ma, linalg.Column(result), nil)
	scatter(x, incX, result)
	return true
}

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
	return m, len(data) >= cols && (len(data)-cols)/stride >= rows-1
}

func triangle[T arc.Float](ul blas.Uplo, d blas.Diag, n int, data []T, stride int) (t linalg.Triangle[T], ok bool) {
	m, ok := operand(blas.NoTrans, n, n, data, stride)
	ok = ok && (ul == blas.Upper || ul == blas.Lower) && (d == blas.Unit || d == blas.NonUnit)
	return linalg.Triangle[T]{Matrix: m, Upper: ul == blas.Upper, Unit: d == blas.Unit}, ok
}

// holds reports whether x holds n > 0 elements at the increment inc.
func holds[T arc.Float](n int, x []T, inc int) bool {
	return n > 0 && inc != 0 && len(x) > 0 && (len(x)-1)/max(inc, -inc) >= n-1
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

// forwards returns the same vector with a positive increment, because gonum's
// amd64 GER reads the wrong elements at a negative one.
func forwards[T arc.Float](n int, x []T, inc int) ([]T, int) {
	if inc < 0 && holds(n, x, inc) {
		return gather(n, x, inc), 1
	}
	return x, inc
}
