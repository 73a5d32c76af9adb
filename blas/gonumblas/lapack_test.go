package gonumblas

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/gonum"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/lapack/testlapack"
	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/internal/numtest/kerneltest"
)

// useOurs puts gonum on our BLAS and LAPACK until the test ends.
func useOurs(tb testing.TB) {
	tb.Helper()
	usual := blas64.Implementation()
	tb.Cleanup(func() {
		blas64.Use(usual)
		lapack64.Use(gonum.Implementation{})
	})
	blas64.Use(Float64())
	lapack64.Use(LAPACK())
}

func TestLAPACKSuite(t *testing.T) {
	if testing.Short() {
		t.Skip("gonum's suite has large cases")
	}
	useOurs(t)
	withoutThresholds(t)
	var impl factorisations
	suite := map[string]func(t *testing.T){
		"Dpotrf": func(t *testing.T) { testlapack.DpotrfTest(t, impl) },
		"Dpotri": func(t *testing.T) { testlapack.DpotriTest(t, impl) },
		"Dgetrf": func(t *testing.T) { testlapack.DgetrfTest(t, impl) },
		"Dgetri": func(t *testing.T) { testlapack.DgetriTest(t, impl) },
		"Dgetrs": func(t *testing.T) { testlapack.DgetrsTest(t, impl) },
		"Dgeqrf": func(t *testing.T) { testlapack.DgeqrfTest(t, impl) },
		"Dorgqr": func(t *testing.T) { testlapack.DorgqrTest(t, impl) },
		"Dormqr": func(t *testing.T) { testlapack.DormqrTest(t, impl) },
		"Dsyev":  func(t *testing.T) { testlapack.DsyevTest(t, impl) },
		"Dgesvd": func(t *testing.T) { testlapack.DgesvdTest(t, impl, 1e-13) },
		"Dgecon": func(t *testing.T) { testlapack.DgeconTest(t, impl) },
		"Dpocon": func(t *testing.T) { testlapack.DpoconTest(t, impl) },
		"Dtrcon": func(t *testing.T) { testlapack.DtrconTest(t, impl) },
		"Dlange": func(t *testing.T) { testlapack.DlangeTest(t, impl) },
		"Dlansy": func(t *testing.T) { testlapack.DlansyTest(t, impl) },
	}
	eachSet(t, func(t *testing.T) {
		for name, test := range suite {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				test(t)
			})
		}
	})
}

// matResults returns all that package mat can tell of a's factorisations.
func matResults(t *testing.T, a *mat.Dense) (unique, upToSign []mat.Matrix) {
	t.Helper()
	rows, n := a.Dims()
	square := a.Slice(0, n, 0, n)
	var (
		gram                                   mat.SymDense
		factor                                 mat.TriDense
		inverse, solution, q, r, u, v, vectors mat.Dense
		cholesky                               mat.Cholesky
		lu                                     mat.LU
		qr                                     mat.QR
		eigen                                  mat.EigenSym
		svd                                    mat.SVD
	)
	gram.SymOuterK(1, a.T())
	lu.Factorize(square)
	qr.Factorize(a)
	ok := cholesky.Factorize(&gram) && eigen.Factorize(&gram, true) && svd.Factorize(a, mat.SVDThin)
	if !ok || inverse.Inverse(square) != nil || qr.SolveTo(&solution, false, mat.NewDense(rows, 2, random(2*rows))) != nil {
		t.Fatal("a factorisation failed")
	}
	cholesky.UTo(&factor)
	qr.QTo(&q)
	qr.RTo(&r)
	eigen.VectorsTo(&vectors)
	svd.UTo(&u)
	svd.VTo(&v)
	conditions := mat.NewVecDense(3, []float64{cholesky.Cond(), lu.Cond(), qr.Cond()})
	values := mat.NewVecDense(2*n, append(eigen.Values(nil), svd.Values(nil)...))
	return []mat.Matrix{&factor, &inverse, &solution, &q, &r, conditions, values}, []mat.Matrix{&vectors, &u, &v}
}

func TestMatAgreesWithGonum(t *testing.T) {
	n := 150
	if testing.Short() {
		n = 30
		withoutThresholds(t)
	}
	a := mat.NewDense(n+21, n, random((n+21)*n))
	sizes := func(m mat.Matrix) mat.Matrix {
		var abs mat.Dense
		abs.Apply(func(_, _ int, v float64) float64 { return math.Abs(v) }, m)
		return &abs
	}
	want, wantVectors := matResults(t, a)
	useOurs(t)
	eachSet(t, func(t *testing.T) {
		got, gotVectors := matResults(t, a)
		for i := range want {
			if !mat.EqualApprox(got[i], want[i], 1e-9) {
				t.Errorf("result %d differs from gonum's", i)
			}
		}
		for i := range wantVectors {
			if !mat.EqualApprox(sizes(gotVectors[i]), sizes(wantVectors[i]), 1e-9) {
				t.Errorf("vectors %d differ from gonum's", i)
			}
		}
	})
}

func TestSameBitsOnAnyThreads(t *testing.T) {
	if testing.Short() {
		t.Skip("matrices big enough to share are too slow to emulate")
	}
	useOurs(t)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	a := mat.NewDense(420, 321, random(420*321))
	want := slices.Concat(matResults(t, a))
	for _, threads := range []int{2, 5} {
		runtime.GOMAXPROCS(threads)
		for i, got := range slices.Concat(matResults(t, a)) {
			if !mat.Equal(got, want[i]) {
				t.Errorf("result %d differs on %d threads", i, threads)
			}
		}
	}
}

// lapackCalls returns a call of each of our routines, on an n×n matrix.
func lapackCalls(a []float64, n int) []call {
	vector, work := random(n), make([]float64, 8*n)
	pivots := make([]int, n)
	for i := range pivots {
		pivots[i] = i
	}
	const ul, sum = blas.Upper, lapack.MaxRowSum
	return []call{
		{"potrf", []any{ul, n, a, n}},
		{"getrf", []any{n, n, a, n, slices.Clone(pivots)}},
		{"getri", []any{n, a, n, pivots, work, len(work)}},
		{"geqrf", []any{n, n, a, n, vector, work, len(work)}},
		{"orgqr", []any{n, n, n, a, n, vector, work, len(work)}},
		{"ormqr", []any{blas.Left, blas.Trans, n, n, n, a, n, vector, a, n, work, len(work)}},
		{"syev", []any{lapack.EVCompute, ul, n, a, n, vector, work, len(work)}},
		{"gesvd", []any{lapack.SVDAll, lapack.SVDStore, n, n, a, n, vector, a, n, a, n, work, len(work)}},
		{"gecon", []any{sum, n, a, n, 1.0, work, slices.Clone(pivots)}},
		{"pocon", []any{ul, n, a, n, 1.0, work, slices.Clone(pivots)}},
		{"trcon", []any{sum, ul, blas.NonUnit, n, a, n, work, slices.Clone(pivots)}},
		{"lange", []any{sum, n, n, a, n, work}},
		{"lansy", []any{sum, ul, n, a, n, work}},
	}
}

func TestLAPACKPanicsAsInGonum(t *testing.T) {
	withoutThresholds(t)
	for _, valid := range lapackCalls(random(4*4), 4) {
		for _, c := range valid.spoilt() {
			_, want := c.on(gonum.Implementation{}, "D")
			if _, got := c.on(factorisations{}, "D"); fmt.Sprint(got) != fmt.Sprint(want) {
				t.Errorf("D%v: panic %v, want %v", c, got, want)
			}
		}
	}
}

func TestNonFiniteMatricesReturn(t *testing.T) {
	useOurs(t)
	nonFiniteMatricesReturn(t, 6)
	nonFiniteMatricesReturn(t, 65)
}

func nonFiniteMatricesReturn(t *testing.T, n int) {
	t.Helper()
	for _, bad := range []float64{math.NaN(), math.Inf(-1)} {
		a := random(n * n)
		a[2*n+5] = bad
		for _, c := range lapackCalls(a, n) {
			if _, panicked := c.on(factorisations{}, "D"); panicked != nil {
				t.Errorf("D%v with %v: panic %v", c, bad, panicked)
			}
		}
		var (
			eigen mat.EigenSym
			svd   mat.SVD
		)
		if eigen.Factorize(mat.NewSymDense(n, a), true) || svd.Factorize(mat.NewDense(n, n, a), mat.SVDThin) {
			t.Errorf("a matrix with %v was factorised", bad)
		}
	}
}

// The multipliers of a subnormal matrix are ordinary numbers.
func TestLUDivides(t *testing.T) {
	withoutThresholds(t)
	const tiny = 0x1p-1060
	a := []float64{4 * tiny, 4 * tiny, 2 * tiny, 6 * tiny}
	if !LAPACK().Dgetrf(2, 2, a, 2, make([]int, 2)) {
		t.Fatal("singular")
	}
	kerneltest.Close(t, "LU", a, []float64{4 * tiny, 4 * tiny, 0.5, 4 * tiny}, 0)
}

func TestSingularMatricesAreReported(t *testing.T) {
	const n = 40
	a, pivots, work := random(n*n), make([]int, n), make([]float64, 4*n)
	for i := range n {
		a[i*n+20] = 0
	}
	impl := LAPACK()
	if impl.Dpotrf(blas.Lower, n, slices.Clone(a), n) {
		t.Error("Dpotrf succeeded")
	}
	if impl.Dgetrf(n, n, a, n, pivots) || impl.Dgetri(n, a, n, pivots, work, n) {
		t.Error("Dgetrf or Dgetri succeeded")
	}
	if rcond := impl.Dgecon(lapack.MaxRowSum, n, a, n, 1, work, make([]int, n)); rcond != 0 {
		t.Errorf("Dgecon gave %v, want 0", rcond)
	}
}

func TestCholeskyKeepsToItsTriangle(t *testing.T) {
	n := 150
	if testing.Short() {
		n = 30
	}
	for _, ul := range []blas.Uplo{blas.Lower, blas.Upper} {
		a := random(n * n)
		for i := range n {
			a[i*n+i] = float64(n)
			for j := range i {
				other := i*n + j
				if ul == blas.Lower {
					other = j*n + i
				}
				a[other] = math.NaN()
			}
		}
		want := slices.Clone(a)
		if !LAPACK().Dpotrf(ul, n, a, n) || !(gonum.Implementation{}).Dpotrf(ul, n, want, n) {
			t.Fatal("not positive definite")
		}
		kerneltest.Close(t, "the factor", a, want, 1e-13)
	}
}
