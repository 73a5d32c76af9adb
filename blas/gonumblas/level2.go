package gonumblas

import (
	"gonum.org/v1/gonum/blas"

	arc "github.com/arcgp/arcgp/blas"
	driver "github.com/arcgp/arcgp/internal/num/gemm"
	"github.com/arcgp/arcgp/internal/num/linalg"
	"github.com/arcgp/arcgp/internal/num/simd"
)

func (i implementation) Sgemv(tA blas.Transpose, m, n int, alpha float32, a []float32, lda int, x []float32, incX int, beta float32, y []float32, incY int) {
	if !gemv(tA, m, n, alpha, a, lda, x, incX, beta, y, incY) {
		i.Implementation.Sgemv(tA, m, n, alpha, a, lda, x, incX, beta, y, incY)
	}
}

func (i implementation) Dgemv(tA blas.Transpose, m, n int, alpha float64, a []float64, lda int, x []float64, incX int, beta float64, y []float64, incY int) {
	if !gemv(tA, m, n, alpha, a, lda, x, incX, beta, y, incY) {
		i.Implementation.Dgemv(tA, m, n, alpha, a, lda, x, incX, beta, y, incY)
	}
}

func (i implementation) Strsv(ul blas.Uplo, tA blas.Transpose, d blas.Diag, n int, a []float32, lda int, x []float32, incX int) {
	if !triangularVector(linalg.Trsv[float32], ul, tA, d, n, a, lda, x, incX) {
		i.Implementation.Strsv(ul, tA, d, n, a, lda, x, incX)
	}
}

func (i implementation) Dtrsv(ul blas.Uplo, tA blas.Transpose, d blas.Diag, n int, a []float64, lda int, x []float64, incX int) {
	if !triangularVector(linalg.Trsv[float64], ul, tA, d, n, a, lda, x, incX) {
		i.Implementation.Dtrsv(ul, tA, d, n, a, lda, x, incX)
	}
}

func (i implementation) Strmv(ul blas.Uplo, tA blas.Transpose, d blas.Diag, n int, a []float32, lda int, x []float32, incX int) {
	if !triangularVector(linalg.Trmv[float32], ul, tA, d, n, a, lda, x, incX) {
		i.Implementation.Strmv(ul, tA, d, n, a, lda, x, incX)
	}
}

func (i implementation) Dtrmv(ul blas.Uplo, tA blas.Transpose, d blas.Diag, n int, a []float64, lda int, x []float64, incX int) {
	if !triangularVector(linalg.Trmv[float64], ul, tA, d, n, a, lda, x, incX) {
		i.Implementation.Dtrmv(ul, tA, d, n, a, lda, x, incX)
	}
}

func (i implementation) Sger(m, n int, alpha float32, x []float32, incX int, y []float32, incY int, a []float32, lda int) {
	if !ger(m, n, alpha, x, incX, y, incY, a, lda) {
		i.Implementation.Sger(m, n, alpha, x, incX, y, incY, a, lda)
	}
}

func (i implementation) Dger(m, n int, alpha float64, x []float64, incX int, y []float64, incY int, a []float64, lda int) {
	if !ger(m, n, alpha, x, incX, y, incY, a, lda) {
		i.Implementation.Dger(m, n, alpha, x, incX, y, incY, a, lda)
	}
}

func (i implementation) Ssymv(ul blas.Uplo, n int, alpha float32, a []float32, lda int, x []float32, incX int, beta float32, y []float32, incY int) {
	if !symv(ul, n, alpha, a, lda, x, incX, beta, y, incY) {
		i.Implementation.Ssymv(ul, n, alpha, a, lda, x, incX, beta, y, incY)
	}
}

func (i implementation) Dsymv(ul blas.Uplo, n int, alpha float64, a []float64, lda int, x []float64, incX int, beta float64, y []float64, incY int) {
	if !symv(ul, n, alpha, a, lda, x, incX, beta, y, incY) {
		i.Implementation.Dsymv(ul, n, alpha, a, lda, x, incX, beta, y, incY)
	}
}

func (i implementation) Ssyr(ul blas.Uplo, n int, alpha float32, x []float32, incX int, a []float32, lda int) {
	if !syr(ul, n, alpha, x, incX, a, lda) {
		i.Implementation.Ssyr(ul, n, alpha, x, incX, a, lda)
	}
}

func (i implementation) Dsyr(ul blas.Uplo, n int, alpha float64, x []float64, incX int, a []float64, lda int) {
	if !syr(ul, n, alpha, x, incX, a, lda) {
		i.Implementation.Dsyr(ul, n, alpha, x, incX, a, lda)
	}
}

func (i implementation) Ssyr2(ul blas.Uplo, n int, alpha float32, x []float32, incX int, y []float32, incY int, a []float32, lda int) {
	if !syr2(ul, n, alpha, x, incX, y, incY, a, lda) {
		i.Implementation.Ssyr2(ul, n, alpha, x, incX, y, incY, a, lda)
	}
}

func (i implementation) Dsyr2(ul blas.Uplo, n int, alpha float64, x []float64, incX int, y []float64, incY int, a []float64, lda int) {
	if !syr2(ul, n, alpha, x, incX, y, incY, a, lda) {
		i.Implementation.Dsyr2(ul, n, alpha, x, incX, y, incY, a, lda)
	}
}

// Each routine below reports whether it took the call, and does nothing if not.

func gemv[T arc.Float](tA blas.Transpose, m, n int, alpha T, a []T, lda int, x []T, incX int, beta T, y []T, incY int) bool {
	if m*n < least.order*least.order && incX > 0 && incY > 0 && alpha != 0 {
		return false
	}
	ma, ok := operand(blas.NoTrans, m, n, a, lda)
	if tA != blas.NoTrans {
		m, n = n, m
	}
	if !ok || !validTranspose(tA) || !holds(n, x, incX) || !holds(m, y, incY) {
		return false
	}
	result := gather(m, y, incY)
	x = gather(n, x, incX)
	if max(m, n) <= directOrder && alpha != 0 {
		smallGemv(tA, alpha, ma, x, beta, result)
	} else {
		linalg.Gemv(tA != blas.NoTrans, alpha, ma, x, beta, result, nil)
	}
	scatter(y, incY, result)
	return true
}

// directOrder is the most rows and columns for which GEMV goes straight to a
// micro-kernel. Up to there, routing and blocking would take much of its time.
const directOrder = 64

func smallGemv[T arc.Float](tA blas.Transpose, alpha T, a arc.Matrix[T], x []T, beta T, y []T) {
	k := simd.Kernels[T]()
	if tA != blas.NoTrans {
		k.Gemm(1, len(y), len(x), alpha, x, 0, 1, a.Data, a.Stride, k.NR, beta, y, 0, false)
		return
	}
	driver.DotRows(k, len(y), 1, len(x), alpha, a.Data, a.Stride, x, 0, beta, y, 1)
}

func triangularVector[T arc.Float](apply func(arc.Transpose, linalg.Triangle[T], []T),
	ul blas.Uplo, tA blas.Transpose, d blas.Diag, n int, a []T, lda int, x []T, incX int,
) bool {
	if n < least.order {
		return false
	}
	ma, ok := triangle(ul, d, n, a, lda)
	if !ok || !validTranspose(tA) || !holds(n, x, incX) {
		return false
	}
	result := gather(n, x, incX)
	apply(tA != blas.NoTrans, ma, result)
	scatter(x, incX, result)
	return true
}

// ger takes even a small call that has a negative increment, at which gonum's
// amd64 routine reads the wrong elements.
func ger[T arc.Float](m, n int, alpha T, x []T, incX int, y []T, incY int, a []T, lda int) bool {
	if m*n < least.order*least.order && incX > 0 && incY > 0 {
		return false
	}
	ma, ok := operand(blas.NoTrans, m, n, a, lda)
	if !ok || !holds(m, x, incX) || !holds(n, y, incY) {
		return false
	}
	if alpha != 0 {
		linalg.AddOuter(ma, alpha, gather(m, x, incX), gather(n, y, incY))
	}
	return true
}

func symv[T arc.Float](ul blas.Uplo, n int, alpha T, a []T, lda int, x []T, incX int, beta T, y []T, incY int) bool {
	if n < least.order {
		return false
	}
	ma, ok := triangle(ul, blas.NonUnit, n, a, lda)
	if !ok || !holds(n, x, incX) || !holds(n, y, incY) {
		return false
	}
	result := gather(n, y, incY)
	linalg.Symv(alpha, ma, gather(n, x, incX), beta, result)
	scatter(y, incY, result)
	return true
}

func syr[T arc.Float](ul blas.Uplo, n int, alpha T, x []T, incX int, a []T, lda int) bool {
	if n < least.order || alpha == 0 {
		return false
	}
	ma, ok := triangle(ul, blas.NonUnit, n, a, lda)
	if !ok || !holds(n, x, incX) {
		return false
	}
	x = gather(n, x, incX)
	linalg.AddOuterTriangle(ma, alpha, x, x)
	return true
}

func syr2[T arc.Float](ul blas.Uplo, n int, alpha T, x []T, incX int, y []T, incY int, a []T, lda int) bool {
	if n < least.order || alpha == 0 {
		return false
	}
	ma, ok := triangle(ul, blas.NonUnit, n, a, lda)
	if !ok || !holds(n, x, incX) || !holds(n, y, incY) {
		return false
	}
	x, y = gather(n, x, incX), gather(n, y, incY)
	linalg.AddOuterTriangle(ma, alpha, x, y)
	linalg.AddOuterTriangle(ma, alpha, y, x)
	return true
}
