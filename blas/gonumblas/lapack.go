package gonumblas

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/gonum"

	arc "github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/blas/gonumblas/internal/decomp"
	"github.com/arcgp/arcgp/internal/num/linalg"
)

// LAPACK returns a complete double-precision LAPACK, for lapack64.Use. It is safe
// for concurrent use.
//
// Cholesky, LU with its inverse, QR, the symmetric eigenproblem, the SVD and their
// condition estimates run on arcgp's kernels. The other routines are gonum's and
// run on the global BLAS, so choose [Float64] as well.
//
// Eigenvectors and singular vectors may differ from gonum's in sign. Given a NaN
// or an infinity, Dsyev and Dgesvd return false, and NaN for every value. The
// routines allocate their own scratch, up to a few times the size of the matrix.
func LAPACK() lapack.Float64 { return factorisations{} }

// A factorisations hands any call that it declines to gonum's, which then panics,
// has nothing to do, or is faster on so small a matrix.
type factorisations struct{ gonum.Implementation }

func (f factorisations) Dpotrf(ul blas.Uplo, n int, a []float64, lda int) bool {
	t, ok := triangle(ul, blas.NonUnit, n, a, lda)
	if !ok || n < least.factorOrder {
		return f.Implementation.Dpotrf(ul, n, a, lda)
	}
	return linalg.CholeskyTriangle(t, nil) == n
}

func (f factorisations) Dgetrf(m, n int, a []float64, lda int, ipiv []int) bool {
	ma, ok := operand(blas.NoTrans, m, n, a, lda)
	if !ok || min(m, n) < least.factorOrder || len(ipiv) != min(m, n) {
		return f.Implementation.Dgetrf(m, n, a, lda, ipiv)
	}
	return decomp.LU(ma, ipiv)
}

func (f factorisations) Dgetri(n int, a []float64, lda int, ipiv []int, work []float64, lwork int) bool {
	ma, ok := operand(blas.NoTrans, n, n, a, lda)
	if !ok || n < least.factorOrder || len(ipiv) != n || !enough(work, lwork, n) {
		return f.Implementation.Dgetri(n, a, lda, ipiv, work, lwork)
	}
	return decomp.InvertLU(ma, ipiv)
}

func (f factorisations) Dgeqrf(m, n int, a []float64, lda int, tau, work []float64, lwork int) {
	ma, ok := operand(blas.NoTrans, m, n, a, lda)
	if !ok || smallQR(m, n) || len(tau) != min(m, n) || !enough(work, lwork, n) {
		f.Implementation.Dgeqrf(m, n, a, lda, tau, work, lwork)
		return
	}
	decomp.QR(ma, tau)
}

func (f factorisations) Dorgqr(m, n, k int, a []float64, lda int, tau, work []float64, lwork int) {
	ma, ok := operand(blas.NoTrans, m, n, a, lda)
	if !ok || n > m || k > n || smallQR(m, k) || len(tau) != k || !enough(work, lwork, n) {
		f.Implementation.Dorgqr(m, n, k, a, lda, tau, work, lwork)
		return
	}
	decomp.Reflections{Vectors: ma, Tau: tau}.Form(ma)
}

func (f factorisations) Dormqr(side blas.Side, trans blas.Transpose, m, n, k int, a []float64, lda int, tau, c []float64, ldc int, work []float64, lwork int) {
	order, vectors := m, n
	if side == blas.Right {
		order, vectors = n, m
	}
	ma, okA := operand(blas.NoTrans, order, k, a, lda)
	mc, okC := operand(blas.NoTrans, m, n, c, ldc)
	ok := okA && okC && validSide(side) && (trans == blas.NoTrans || trans == blas.Trans)
	if !ok || vectors == 0 || k > order || smallQR(order, k) || len(tau) != k || !enough(work, lwork, vectors) {
		f.Implementation.Dormqr(side, trans, m, n, k, a, lda, tau, c, ldc, work, lwork)
		return
	}
	decomp.Reflections{Vectors: ma, Tau: tau}.Apply(side == blas.Right, trans == blas.Trans, mc)
}

// smallQR reports whether n reflections of length m are better left to gonum.
func smallQR(m, n int) bool { return min(m, n) <= 0 || m*n < least.qrElements }

func (f factorisations) Dsyev(jobz lapack.EVJob, ul blas.Uplo, n int, a []float64, lda int, w, work []float64, lwork int) bool {
	t, ok := triangle(ul, blas.NonUnit, n, a, lda)
	ok = ok && (jobz == lapack.EVNone || jobz == lapack.EVCompute)
	if !ok || n == 0 || len(w) < n || !enough(work, lwork, 3*n-1) || smallSpectrum(t.Matrix) {
		return f.Implementation.Dsyev(jobz, ul, n, a, lda, w, work, lwork)
	}
	return decomp.Eigen(t, w[:n], jobz == lapack.EVCompute)
}

func (f factorisations) Dgesvd(jobU, jobVT lapack.SVDJob, m, n int, a []float64, lda int, s, u []float64, ldu int, vt []float64, ldvt int, work []float64, lwork int) bool {
	k := min(m, n)
	ma, okA := operand(blas.NoTrans, m, n, a, lda)
	mu, okU := singularVectors(jobU, blas.NoTrans, m, k, u, ldu)
	mvt, okVT := singularVectors(jobVT, blas.Trans, n, k, vt, ldvt)
	if !okA || !okU || !okVT || k == 0 || len(s) < k || !enough(work, lwork, max(3*k+max(m, n), 5*k)) || smallSpectrum(ma) {
		return f.Implementation.Dgesvd(jobU, jobVT, m, n, a, lda, s, u, ldu, vt, ldvt, work, lwork)
	}
	return decomp.SVD(ma, s[:k], mu, mvt)
}

// smallSpectrum reports whether a is small enough for gonum's iterations to be
// faster, and has no NaN or infinity, for which they promise nothing.
func smallSpectrum(a arc.Matrix[float64]) bool {
	if a.Rows*a.Cols >= least.spectrumElements {
		return false
	}
	var sum float64
	for i := range a.Rows {
		for _, v := range a.Row(i) {
			sum += math.Abs(v)
		}
	}
	return sum <= math.MaxFloat64
}

// singularVectors returns the stored matrix whose op has the vectors that a job
// asks for as its columns, given their length and the number of values.
func singularVectors(job lapack.SVDJob, t blas.Transpose, length, values int, data []float64, stride int) (m arc.Matrix[float64], ok bool) {
	switch job {
	case lapack.SVDAll:
		return operand(t, length, length, data, stride)
	case lapack.SVDStore:
		return operand(t, length, values, data, stride)
	default:
		return m, job == lapack.SVDNone && stride >= 1
	}
}

// enough reports whether a workspace has the least length that gonum accepts. A
// query has not, and is gonum's to answer. If the workspace will do, its first
// element is set to say so, as LAPACK's callers expect.
func enough(work []float64, lwork, least int) bool {
	if lwork < max(least, 1) || len(work) < lwork {
		return false
	}
	work[0] = float64(lwork)
	return true
}
