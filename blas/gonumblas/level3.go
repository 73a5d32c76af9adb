package gonumblas

import (
	"gonum.org/v1/gonum/blas"

	arc "github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/num/linalg"
)

func (i implementation) Sgemm(tA, tB blas.Transpose, m, n, k int, alpha float32, a []float32, lda int, b []float32, ldb int, beta float32, c []float32, ldc int) {
	if !gemm(tA, tB, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc) {
		i.Implementation.Sgemm(tA, tB, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
	}
}

func (i implementation) Dgemm(tA, tB blas.Transpose, m, n, k int, alpha float64, a []float64, lda int, b []float64, ldb int, beta float64, c []float64, ldc int) {
	if !gemm(tA, tB, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc) {
		i.Implementation.Dgemm(tA, tB, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
	}
}

func (i implementation) Ssyrk(ul blas.Uplo, tA blas.Transpose, n, k int, alpha float32, a []float32, lda int, beta float32, c []float32, ldc int) {
	if !syrk(ul, tA, n, k, alpha, a, lda, beta, c, ldc) {
		i.Implementation.Ssyrk(ul, tA, n, k, alpha, a, lda, beta, c, ldc)
	}
}

func (i implementation) Dsyrk(ul blas.Uplo, tA blas.Transpose, n, k int, alpha float64, a []float64, lda int, beta float64, c []float64, ldc int) {
	if !syrk(ul, tA, n, k, alpha, a, lda, beta, c, ldc) {
		i.Implementation.Dsyrk(ul, tA, n, k, alpha, a, lda, beta, c, ldc)
	}
}

func (i implementation) Strsm(s blas.Side, ul blas.Uplo, tA blas.Transpose, d blas.Diag, m, n int, alpha float32, a []float32, lda int, b []float32, ldb int) {
	if !triangular(linalg.Trsm[float32], s, ul, tA, d, m, n, alpha, a, lda, b, ldb) {
		i.Implementation.Strsm(s, ul, tA, d, m, n, alpha, a, lda, b, ldb)
	}
}

func (i implementation) Dtrsm(s blas.Side, ul blas.Uplo, tA blas.Transpose, d blas.Diag, m, n int, alpha float64, a []float64, lda int, b []float64, ldb int) {
	if !triangular(linalg.Trsm[float64], s, ul, tA, d, m, n, alpha, a, lda, b, ldb) {
		i.Implementation.Dtrsm(s, ul, tA, d, m, n, alpha, a, lda, b, ldb)
	}
}

func (i implementation) Strmm(s blas.Side, ul blas.Uplo, tA blas.Transpose, d blas.Diag, m, n int, alpha float32, a []float32, lda int, b []float32, ldb int) {
	if !triangular(linalg.Trmm[float32], s, ul, tA, d, m, n, alpha, a, lda, b, ldb) {
		i.Implementation.Strmm(s, ul, tA, d, m, n, alpha, a, lda, b, ldb)
	}
}

func (i implementation) Dtrmm(s blas.Side, ul blas.Uplo, tA blas.Transpose, d blas.Diag, m, n int, alpha float64, a []float64, lda int, b []float64, ldb int) {
	if !triangular(linalg.Trmm[float64], s, ul, tA, d, m, n, alpha, a, lda, b, ldb) {
		i.Implementation.Dtrmm(s, ul, tA, d, m, n, alpha, a, lda, b, ldb)
	}
}

func (i implementation) Ssymm(s blas.Side, ul blas.Uplo, m, n int, alpha float32, a []float32, lda int, b []float32, ldb int, beta float32, c []float32, ldc int) {
	if !symm(s, ul, m, n, alpha, a, lda, b, ldb, beta, c, ldc) {
		i.Implementation.Ssymm(s, ul, m, n, alpha, a, lda, b, ldb, beta, c, ldc)
	}
}

func (i implementation) Dsymm(s blas.Side, ul blas.Uplo, m, n int, alpha float64, a []float64, lda int, b []float64, ldb int, beta float64, c []float64, ldc int) {
	if !symm(s, ul, m, n, alpha, a, lda, b, ldb, beta, c, ldc) {
		i.Implementation.Dsymm(s, ul, m, n, alpha, a, lda, b, ldb, beta, c, ldc)
	}
}

func (i implementation) Ssyr2k(ul blas.Uplo, tA blas.Transpose, n, k int, alpha float32, a []float32, lda int, b []float32, ldb int, beta float32, c []float32, ldc int) {
	if !syr2k(ul, tA, n, k, alpha, a, lda, b, ldb, beta, c, ldc) {
		i.Implementation.Ssyr2k(ul, tA, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
	}
}

func (i implementation) Dsyr2k(ul blas.Uplo, tA blas.Transpose, n, k int, alpha float64, a []float64, lda int, b []float64, ldb int, beta float64, c []float64, ldc int) {
	if !syr2k(ul, tA, n, k, alpha, a, lda, b, ldb, beta, c, ldc) {
		i.Implementation.Dsyr2k(ul, tA, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
	}
}

// Each routine below reports whether it took the call, and does nothing if not.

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
	if !okA || !okB || !validTranspose(tA) || !validSide(s) {
		return false
	}
	apply(s == blas.Right, tA != blas.NoTrans, alpha, ma, mb, nil)
	return true
}

func symm[T arc.Float](s blas.Side, ul blas.Uplo, m, n int, alpha T, a []T, lda int, b []T, ldb int, beta T, c []T, ldc int) bool {
	order := m
	if s == blas.Right {
		order = n
	}
	ma, okA := triangle(ul, blas.NonUnit, order, a, lda)
	mb, okB := operand(blas.NoTrans, m, n, b, ldb)
	mc, okC := operand(blas.NoTrans, m, n, c, ldc)
	if !okA || !okB || !okC || !validSide(s) || m*n < least.elements {
		return false
	}
	linalg.Symm(s == blas.Right, alpha, ma, mb, beta, mc, nil)
	return true
}

func syr2k[T arc.Float](ul blas.Uplo, tA blas.Transpose, n, k int, alpha T, a []T, lda int, b []T, ldb int, beta T, c []T, ldc int) bool {
	ma, okA := operand(tA, n, k, a, lda)
	mb, okB := operand(tA, n, k, b, ldb)
	mc, okC := triangle(ul, blas.NonUnit, n, c, ldc)
	if !okA || !okB || !okC || n*k < least.elements && alpha != 0 && beta != 0 {
		return false
	}
	trans := arc.Transpose(tA != blas.NoTrans)
	linalg.Gemmt(trans, !trans, alpha, ma, mb, beta, mc, nil)
	linalg.Gemmt(trans, !trans, alpha, mb, ma, 1, mc, nil)
	return true
}
