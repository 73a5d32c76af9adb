package gonumblas

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/lapack"

	arc "github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/num/linalg"
	"github.com/arcgp/arcgp/internal/num/simd"
)

// Package mat takes a norm and a condition estimate with every factorisation.
// gonum's estimates solve with a guard against overflow at each element, which
// can cost more than the factorisation. Ours solve plainly, and leave to gonum's
// the matrices on which that does overflow.

func (f factorisations) Dgecon(norm lapack.MatrixNorm, n int, a []float64, lda int, anorm float64, work []float64, iwork []int) float64 {
	u, ok := triangle(blas.Upper, blas.NonUnit, n, a, lda)
	if ok && len(work) >= 4*n {
		l := linalg.Triangle[float64]{Matrix: u.Matrix, Unit: true}
		if rcond, ok := f.estimate(norm, anorm, work, iwork, factor{l, arc.NoTrans}, factor{u, arc.NoTrans}); ok {
			return rcond
		}
	}
	return f.Implementation.Dgecon(norm, n, a, lda, anorm, work, iwork)
}

func (f factorisations) Dpocon(ul blas.Uplo, n int, a []float64, lda int, anorm float64, work []float64, iwork []int) float64 {
	if t, ok := triangle(ul, blas.NonUnit, n, a, lda); ok {
		trans := arc.Transpose(t.Upper)
		if rcond, ok := f.estimate(lapack.MaxColumnSum, anorm, work, iwork, factor{t, trans}, factor{t, !trans}); ok {
			return rcond
		}
	}
	return f.Implementation.Dpocon(ul, n, a, lda, anorm, work, iwork)
}

func (f factorisations) Dtrcon(norm lapack.MatrixNorm, ul blas.Uplo, d blas.Diag, n int, a []float64, lda int, work []float64, iwork []int) float64 {
	t, ok := triangle(ul, d, n, a, lda)
	if ok && n >= least.factorOrder && isSum(norm) && len(work) >= 3*n {
		anorm := f.Dlantr(norm, ul, d, n, n, a, lda, work)
		if rcond, ok := f.estimate(norm, anorm, work, iwork, factor{t, arc.NoTrans}); ok {
			return rcond
		}
	}
	return f.Implementation.Dtrcon(norm, ul, d, n, a, lda, work, iwork)
}

// A factor is a triangle or its transpose.
type factor struct {
	linalg.Triangle[float64]
	trans arc.Transpose
}

// estimate returns the reciprocal condition number of a product of factors whose
// norm is anorm, or false if it declines.
func (f factorisations) estimate(norm lapack.MatrixNorm, anorm float64, work []float64, iwork []int, factors ...factor) (rcond float64, ok bool) {
	n := factors[0].Rows
	if n < least.factorOrder || !isSum(norm) || !ordinary(anorm) || len(work) < 3*n || len(iwork) < n {
		return 0, false
	}
	x := work[:n]
	var (
		inverseNorm float64
		request     int // 1 for a product with the matrix whose column sums count, 2 for its transpose
		state       [3]int
	)
	for {
		inverseNorm, request = f.Dlacn2(n, work[n:], x, iwork, inverseNorm, request, &state)
		if request == 0 {
			return 1 / inverseNorm / anorm, ordinary(inverseNorm)
		}
		if (request == 1) == (norm == lapack.MaxColumnSum) {
			for _, t := range factors {
				linalg.Trsv(t.trans, t.Triangle, x)
			}
		} else {
			for _, t := range slices.Backward(factors) {
				linalg.Trsv(!t.trans, t.Triangle, x)
			}
		}
		if !ordinary(simd.Kernels[float64]().AbsSum(x)) {
			return 0, false
		}
	}
}

// ordinary reports whether x is positive, and far from underflow and overflow.
func ordinary(x float64) bool { return x > 0x1p-900 && x < 0x1p900 }

func isSum(norm lapack.MatrixNorm) bool {
	return norm == lapack.MaxRowSum || norm == lapack.MaxColumnSum
}

func (f factorisations) Dlange(norm lapack.MatrixNorm, m, n int, a []float64, lda int, work []float64) float64 {
	ma, ok := operand(blas.NoTrans, m, n, a, lda)
	if !ok || n < least.factorOrder || norm != lapack.MaxRowSum {
		return f.Implementation.Dlange(norm, m, n, a, lda, work)
	}
	k := simd.Kernels[float64]()
	var greatest float64
	for i := range m {
		greatest = math.Max(greatest, k.AbsSum(ma.Row(i)))
	}
	return greatest
}

func (f factorisations) Dlansy(norm lapack.MatrixNorm, ul blas.Uplo, n int, a []float64, lda int, work []float64) float64 {
	t, ok := triangle(ul, blas.NonUnit, n, a, lda)
	if !ok || n < least.factorOrder || !isSum(norm) || len(work) < n {
		return f.Implementation.Dlansy(norm, ul, n, a, lda, work)
	}
	sums := work[:n]
	clear(sums)
	for i := range n {
		row := t.Row(i)
		lo, hi := 0, i
		if t.Upper {
			lo, hi = i+1, n
		}
		sum := math.Abs(row[i])
		mirrored := sums[lo:hi]
		for j, v := range row[lo:hi] {
			sum += math.Abs(v)
			mirrored[j] += math.Abs(v)
		}
		sums[i] += sum
	}
	return slices.Max(sums)
}
