package decomp

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/num/linalg"
	"github.com/arcgp/arcgp/internal/numtest/kerneltest"
)

func random(rows, cols int) matrix {
	r := rand.New(rand.NewPCG(uint64(rows), uint64(cols)))
	return blas.NewMatrix(rows, cols, kerneltest.Uniform(r, make([]float64, rows*cols), -1, 1))
}

func tabulate(rows, cols int, f func(i, j int) float64) matrix {
	a := blas.NewMatrix[float64](rows, cols, nil)
	for i := range rows {
		for j := range cols {
			a.Row(i)[j] = f(i, j)
		}
	}
	return a
}

// compose returns u·diag(values)·vᵀ, for as many columns as there are values.
func compose(u matrix, values []float64, v matrix) matrix {
	scaled := tabulate(u.Rows, len(values), func(i, j int) float64 { return u.Row(i)[j] * values[j] })
	a := blas.NewMatrix[float64](u.Rows, v.Rows, nil)
	blas.Gemm(blas.NoTrans, blas.Trans, 1, scaled, linalg.Columns(v, 0, len(values)), 0, a, nil)
	return a
}

// withSpectrum returns a dense symmetric matrix with the given eigenvalues.
func withSpectrum(n int, value func(i int) float64) matrix {
	q := random(n, n)
	QR(q, make([]float64, n)).Form(q)
	a := compose(q, tabulate(1, n, func(_, j int) float64 { return value(j) }).Data, q)
	linalg.Symmetrize(a)
	return a
}

func when(condition bool, v float64) float64 {
	if condition {
		return v
	}
	return 0
}

// awkward returns symmetric matrices that are hard in one way or another.
func awkward(n int) map[string]matrix {
	base := random(n, n)
	linalg.Symmetrize(base)
	scaled := func(scale func(i, j int) float64) matrix {
		return tabulate(n, n, func(i, j int) float64 { return base.Row(i)[j] * scale(i, j) })
	}
	banded := func(diagonal, beside func(i int) float64) matrix {
		return tabulate(n, n, func(i, j int) float64 {
			return when(i == j, diagonal(i)) + when(max(i-j, j-i) == 1, beside(min(i, j)))
		})
	}
	constant := func(v float64) func(int) float64 { return func(int) float64 { return v } }
	grade := func(i int) float64 { return math.Pow(1e-160, float64(i)/float64(n)) }
	return map[string]matrix{
		"random":      base,
		"zero":        scaled(func(_, _ int) float64 { return 0 }),
		"ones":        tabulate(n, n, func(_, _ int) float64 { return 1 }),
		"diagonal":    scaled(func(i, j int) float64 { return when(i == j, 1) }),
		"blocks":      scaled(func(i, j int) float64 { return when(i%3 == j%3 && i/20 == j/20, 1) }),
		"empty lines": scaled(func(i, j int) float64 { return when(i%4 > 0 && j%4 > 0, 1) }),
		"huge":        scaled(func(_, _ int) float64 { return 1e306 }),
		"tiny":        scaled(func(_, _ int) float64 { return 1e-305 }),
		"graded down": scaled(func(i, j int) float64 { return grade(i) * grade(j) }),
		"graded up":   scaled(func(i, j int) float64 { return grade(n-i) * grade(n-j) }),
		"valley":      banded(func(i int) float64 { return grade(2 * min(i, n-1-i)) }, func(i int) float64 { return grade(2 * min(i, n-1-i)) }),
		"hollow":      banded(constant(0), grade),
		"hilbert":     tabulate(n, n, func(i, j int) float64 { return 1 / float64(i+j+1) }),
		"wilkinson":   banded(func(i int) float64 { return math.Abs(float64(i%21 - 10)) }, func(i int) float64 { return 1e-12 + when(i%21 < 20, 1) }),
		"repeated":    withSpectrum(n, func(i int) float64 { return float64(i%3 - 1) }),
		"clustered":   withSpectrum(n, func(i int) float64 { return 1 + 1e-14*float64(i) }),
		"rank two":    withSpectrum(n, func(i int) float64 { return when(i < 2, 1) }),
	}
}

// eachAwkward runs f on every awkward matrix, at sizes on both sides of the blocks.
func eachAwkward(t *testing.T, f func(t *testing.T, a matrix)) {
	t.Helper()
	run := func(t *testing.T, sizes ...int) {
		for _, n := range sizes {
			for name, a := range awkward(n) {
				t.Run(fmt.Sprint(name, "/", n), func(t *testing.T) { f(t, a) })
			}
		}
	}
	if testing.Short() {
		run(t, 1, 2, 19)
		return
	}
	kerneltest.EachChosen(t, func(t *testing.T) { run(t, 1, 2, 3, 8, 17, 50, 131) })
}

// near fails unless got is want, up to rounding errors the size of want's.
func near(t *testing.T, name string, got, want matrix) {
	t.Helper()
	var size float64
	for i := range want.Rows {
		size = max(size, linalg.Norm(want.Row(i)))
	}
	bound := 16 * float64(max(want.Rows, want.Cols)+4) * unitRoundoff * size
	for i := range want.Rows {
		for j, w := range want.Row(i) {
			if g := got.Row(i)[j]; !(math.Abs(g-w) <= bound) {
				t.Fatalf("%s: element (%d, %d) is %v, want %v", name, i, j, g, w)
			}
		}
	}
}

func orthonormal(t *testing.T, name string, q matrix) {
	t.Helper()
	gram := newMatrix(q.Cols, q.Cols)
	blas.Gemm(blas.Trans, blas.NoTrans, 1, q, q, 0, gram, nil)
	near(t, name+"ᵀ·"+name, gram, tabulate(q.Cols, q.Cols, func(i, j int) float64 { return when(i == j, 1) }))
}

func TestEigen(t *testing.T) { eachAwkward(t, checkEigen) }

func checkEigen(t *testing.T, a matrix) {
	t.Helper()
	n := a.Rows
	values, alone := make([]float64, n), make([]float64, n)
	q := tabulate(n, n, func(i, j int) float64 { return a.Row(i)[j] + when(j > i, math.NaN()) })
	upper := linalg.Triangle[float64]{Matrix: transposed(q), Upper: true}
	if !Eigen(linalg.Lower(q), values, true) || !Eigen(upper, alone, false) {
		t.Fatal("no convergence")
	}
	if !slices.IsSorted(values) || !slices.Equal(values, alone) {
		t.Errorf("the values are %v, and without vectors %v", values, alone)
	}
	orthonormal(t, "Q", q)
	near(t, "Q·Λ·Qᵀ", compose(q, values, q), a)
}

func TestSVD(t *testing.T) {
	eachAwkward(t, func(t *testing.T, a matrix) {
		n, most := a.Rows, a.Rows-a.Rows/3
		triangle := tabulate(n, n, func(i, j int) float64 { return when(j >= i, a.Row(i)[j]) })
		for i, part := range []matrix{a, triangle, linalg.Columns(a, 0, most), linalg.Rows(a, 0, most)} {
			checkSVD(t, part, (n+i)%2 == 0)
		}
	})
}

func checkSVD(t *testing.T, a matrix, full bool) {
	t.Helper()
	k := min(a.Rows, a.Cols)
	values, alone := make([]float64, k), make([]float64, k)
	u, vt := random(a.Rows, k), random(k, a.Cols)
	if full {
		u, vt = random(a.Rows, a.Rows), random(a.Cols, a.Cols)
	}
	if !SVD(linalg.Clone(a), values, u, vt) || !SVD(linalg.Clone(a), alone, matrix{}, matrix{}) {
		t.Fatal("no convergence")
	}
	v := transposed(vt)
	orthonormal(t, "U", u)
	orthonormal(t, "V", v)
	near(t, "U·Σ·Vᵀ", compose(u, values, v), a)
	near(t, "the values alone", linalg.Column(alone), linalg.Column(values))
	slices.Reverse(values)
	if !slices.IsSorted(values) || values[0] < 0 {
		t.Errorf("the values in reverse are %v", values)
	}
}

// The determinant of a bidiagonal matrix checks even its least singular values.
func TestSmallSingularValues(t *testing.T) {
	const n = 20
	a := tabulate(n, n, func(i, j int) float64 { return when(j == i, 1e-5) + when(j == i+1, 1) })
	values := make([]float64, n)
	if !SVD(a, values, matrix{}, matrix{}) {
		t.Fatal("no convergence")
	}
	ratio := 1.0
	for _, v := range values {
		ratio *= v / 1e-5
	}
	kerneltest.Close(t, "their product over the determinant", []float64{ratio}, []float64{1}, 1e-12)
}

func TestRowSumsMayOverflow(t *testing.T) {
	const big = 1e308
	values := make([]float64, 2)
	if !SVD(blas.NewMatrix(2, 2, []float64{big, big, big, -big}), values, matrix{}, matrix{}) {
		t.Fatal("no convergence")
	}
	kerneltest.Close(t, "values", values, []float64{math.Sqrt2 * big, math.Sqrt2 * big}, 1e-15)
}

func TestQR(t *testing.T) {
	eachAwkward(t, func(t *testing.T, a matrix) {
		a = linalg.Columns(a, 0, a.Cols-a.Cols/4)
		factors := linalg.Clone(a)
		reflections := QR(factors, make([]float64, a.Cols))
		r := tabulate(a.Rows, a.Cols, func(i, j int) float64 { return when(j >= i, factors.Row(i)[j]) })
		rt := transposed(r)
		reflections.Apply(linalg.Left, blas.NoTrans, r)
		near(t, "Q·R", r, a)
		reflections.Apply(linalg.Right, blas.Trans, rt)
		near(t, "Rᵀ·Qᵀ", rt, transposed(a))
		q := random(a.Rows, a.Rows)
		reflections.Form(q)
		orthonormal(t, "Q", q)
	})
}

func TestLU(t *testing.T) {
	eachAwkward(t, func(t *testing.T, a matrix) {
		most := a.Rows - a.Rows/3
		for _, part := range []matrix{a, linalg.Columns(a, 0, most), linalg.Rows(a, 0, most)} {
			k := min(part.Rows, part.Cols)
			factors, pivots := linalg.Clone(part), make([]int, k)
			LU(factors, pivots)
			l := tabulate(part.Rows, k, func(i, j int) float64 { return when(j < i, factors.Row(i)[j]) + when(j == i, 1) })
			ut := tabulate(part.Cols, k, func(j, i int) float64 { return when(j >= i, factors.Row(i)[j]) })
			product := elimination{a: compose(l, slices.Repeat([]float64{1}, k), ut), spare: make([]float64, part.Cols)}
			for i, pivot := range slices.Backward(pivots) {
				product.exchange(i, pivot)
			}
			near(t, "P·L·U", product.a, part)
		}
	})
}

// Bands with zeros and wildly different sizes are where an iteration might stall.
func TestWildBands(t *testing.T) {
	draws := 3000
	if testing.Short() {
		draws = 50
	}
	r := rand.New(rand.NewPCG(1, 2))
	for range draws {
		n := 2 + r.IntN(12)
		spread := 1 + r.IntN(1<<r.IntN(11))
		element := func() float64 { return math.Ldexp(float64(r.IntN(5)-2), spread/2-r.IntN(spread)) }
		a := tabulate(n, n, func(i, j int) float64 { return when(j == i || j == i-1, element()) })
		checkSVD(t, transposed(a), false)
		linalg.Symmetrize(a)
		checkEigen(t, a)
	}
}
