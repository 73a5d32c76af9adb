package linalg

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/arcgp/arcgp/blas"
)

var transposes = []blas.Transpose{blas.NoTrans, blas.Trans}

// orders returns sizes on both sides of the tiles and of the blocking.
func orders() []int {
	if testing.Short() {
		return []int{0, 1, 7, 37}
	}
	return []int{0, 1, 2, 6, 7, 13, 24, 37, 100, 129, 290}
}

func forBothTypes(t *testing.T, f32, f64 func(*testing.T)) {
	t.Helper()
	t.Run("float32", f32)
	t.Run("float64", f64)
}

func epsilon[T blas.Float]() float64 {
	if _, ok := any(T(0)).(float32); ok {
		return 0x1p-23
	}
	return 0x1p-52
}

// random returns a matrix with elements in [-1, 1] and NaN between its rows.
func random[T blas.Float](rows, cols int) blas.Matrix[T] {
	r := rand.New(rand.NewPCG(uint64(rows), uint64(cols)))
	a := blas.NewMatrix[T](rows, cols+3, nil)
	for i := range a.Data {
		a.Data[i] = T(2*r.Float64() - 1)
		if i%a.Stride >= cols {
			a.Data[i] = T(math.NaN())
		}
	}
	a.Cols = cols
	return a
}

func transposed[T blas.Float](t blas.Transpose, a blas.Matrix[T]) blas.Matrix[T] {
	if t == blas.NoTrans {
		return a
	}
	b := random[T](a.Cols, a.Rows)
	Transpose(b, a)
	return b
}

// product is the plain loop that the routines are held to.
func product[T blas.Float](alpha T, a, b blas.Matrix[T]) blas.Matrix[T] {
	c := blas.NewMatrix[T](a.Rows, b.Cols, nil)
	sums := make([]float64, b.Cols)
	for i := range a.Rows {
		clear(sums)
		for k, v := range a.Row(i) {
			for j, w := range b.Row(k) {
				sums[j] += float64(v) * float64(w)
			}
		}
		for j, s := range sums {
			c.Row(i)[j] = T(float64(alpha) * s)
		}
	}
	return c
}

// match fails unless got is within so many ε of want, has NaN in the same
// places, and has kept any NaN between its rows.
func match[T blas.Float](t *testing.T, name string, got, want blas.Matrix[T], epsilons int) {
	t.Helper()
	for i := range want.Rows {
		for j, w := range want.Row(i) {
			g := got.Row(i)[j]
			if math.IsNaN(float64(g)) != math.IsNaN(float64(w)) || math.Abs(float64(g-w)) > float64(epsilons)*epsilon[T]() {
				t.Fatalf("%s: element (%d, %d) is %v, want %v", name, i, j, g, w)
			}
		}
		if got.Cols > 0 && got.Stride > got.Cols && !math.IsNaN(float64(got.Data[i*got.Stride+got.Cols])) {
			t.Fatalf("%s: wrote beyond row %d", name, i)
		}
	}
}

// triangle returns a well-conditioned triangle that has NaN wherever it may
// not be read, and the full matrix that it stands for.
func triangle[T blas.Float](n int, upper, unit bool) (Triangle[T], blas.Matrix[T]) {
	a := random[T](n, n)
	full := blas.NewMatrix[T](n, n, nil)
	for i := range n {
		stored, meant := a.Row(i), full.Row(i)
		for j := range n {
			switch {
			case i == j && unit:
				stored[j], meant[j] = T(math.NaN()), 1
			case i == j:
				stored[j] += 2
				meant[j] = stored[j]
			case (j > i) == upper:
				stored[j] /= T(math.Sqrt(float64(n)))
				meant[j] = stored[j]
			default:
				stored[j] = T(math.NaN())
			}
		}
	}
	return Triangle[T]{Matrix: a, Upper: upper, Unit: unit}, full
}

func TestTriangular(t *testing.T) { forBothTypes(t, testTriangular[float32], testTriangular[float64]) }

func testTriangular[T blas.Float](t *testing.T) {
	for _, n := range orders() {
		for _, m := range []int{0, 1, 3, 19, 530} {
			if m > 19 && (testing.Short() || n > 129) {
				continue
			}
			for variant := range 16 {
				side := Side(variant&1 != 0)
				trans := blas.Transpose(variant&2 != 0)
				a, full := triangle[T](n, variant&4 != 0, variant&8 != 0)
				name := fmt.Sprintf("n=%d m=%d right=%t trans=%t upper=%t unit=%t", n, m, side, trans, a.Upper, a.Unit)
				b := transposed(side == Right, random[T](n, m))
				original := Clone(b)
				if m == 1 {
					b = Clone(b) // a contiguous vector has routes of its own
				}
				left, right := transposed(trans, full), original
				if side == Right {
					left, right = right, left
				}
				Trmm(side, trans, -2, a, b, nil)
				match(t, "Trmm "+name, b, product(-2, left, right), 16+n)
				Trsm(side, trans, -0.5, a, b, nil)
				match(t, "Trsm "+name, b, original, 16+n)
			}
		}
	}
}

func TestGemmt(t *testing.T) { forBothTypes(t, testGemmt[float32], testGemmt[float64]) }

func testGemmt[T blas.Float](t *testing.T) {
	for _, n := range orders() {
		for _, k := range []int{0, 1, 21, 300} {
			if testing.Short() && k > 21 {
				continue
			}
			a, b := random[T](n, k), random[T](k, n)
			ab := product(0.5, a, b)
			for variant := range 16 {
				tA := blas.Transpose(variant&1 != 0)
				tB := blas.Transpose(variant&2 != 0)
				beta := T(variant&4) / 2
				c, _ := triangle[T](n, variant&8 != 0, beta == 0)
				want := Clone(c.Matrix)
				for i := range n {
					for j, v := range ab.Row(i) {
						switch {
						case i != j && (j > i) != c.Upper:
							c.Row(i)[j], want.Row(i)[j] = 7, 7
						case beta == 0:
							want.Row(i)[j] = v
						default:
							want.Row(i)[j] = v + beta*want.Row(i)[j]
						}
					}
				}
				Gemmt(tA, tB, 0.5, transposed(tA, a), transposed(tB, b), beta, c, nil)
				match(t, fmt.Sprintf("n=%d k=%d tA=%t tB=%t beta=%v upper=%t", n, k, tA, tB, beta, c.Upper), c.Matrix, want, 8+k)
			}
		}
	}
}

func TestGemv(t *testing.T) { forBothTypes(t, testGemv[float32], testGemv[float64]) }

func testGemv[T blas.Float](t *testing.T) {
	for _, m := range orders() {
		for _, n := range append(orders(), 1100) {
			for _, trans := range transposes {
				a := random[T](m, n)
				x := Clone(random[T](n, 1))
				y := slices.Repeat([]T{T(math.NaN())}, m)
				Gemv(trans, 3, transposed(trans, a), x.Data, 0, y, nil)
				Gemv(trans, -1, transposed(trans, a), x.Data, 0.5, y, nil)
				match(t, fmt.Sprintf("m=%d n=%d trans=%t", m, n, trans), Column(y), product(0.5, a, x), 8+n)
			}
		}
	}
}

// covariance returns the RBF covariance matrix of n points in [0, 1).
func covariance[T blas.Float](n int, lengthScale, noise float64) blas.Matrix[T] {
	a := random[T](n, n)
	for i := range n {
		for j := range n {
			d := float64(i-j) / float64(n) / lengthScale
			a.Row(i)[j] = T(math.Exp(-d * d / 2))
		}
	}
	AddDiagonal(a, T(noise))
	return a
}

func TestCholesky(t *testing.T) { forBothTypes(t, testCholesky[float32], testCholesky[float64]) }

func testCholesky[T blas.Float](t *testing.T) {
	for _, n := range orders() {
		name := fmt.Sprint("n=", n)
		a, l := covariance[T](n, 0.05, 1), covariance[T](n, 0.05, 1)
		for i := range n {
			for j := i + 1; j < n; j++ {
				l.Row(i)[j] = T(math.NaN())
			}
		}
		if err := Cholesky(l, nil); err != nil {
			t.Fatal(name, err)
		}
		match(t, "L·Lᵀ "+name, product(1, l, transposed(blas.Trans, l)), a, 8+n)

		x := random[T](n, 5)
		b := product(1, a, x)
		CholSolve(l, b, nil)
		match(t, "CholSolve "+name, b, x, 8+4*n)

		identity := blas.NewMatrix[T](n, n, nil)
		Identity(identity)
		CholInverse(l, nil)
		match(t, "CholInverse "+name, product(1, l, a), identity, 8+n)
	}
}

func TestLogDet(t *testing.T) {
	const n = 30 // 2I + 11ᵀ has the eigenvalues 2, ..., 2 and 2 + n
	a := covariance[float64](n, math.Inf(1), 2)
	if err := Cholesky(a, nil); err != nil {
		t.Fatal(err)
	}
	if got, want := LogDet(a), (n-1)*math.Ln2+math.Log(2+n); math.Abs(got-want) > 1e-12 {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestSingularMatricesGetJitterAndSmallResiduals(t *testing.T) {
	forBothTypes(t, testSingular[float32], testSingular[float64])
}

func testSingular[T blas.Float](t *testing.T) {
	for _, n := range []int{37, slices.Max(orders())} {
		for _, lengthScale := range []float64{3, math.Inf(1)} {
			name := fmt.Sprintf("n=%d lengthScale=%v", n, lengthScale)
			a := covariance[T](n, lengthScale, 0)
			l := random[T](n, n)
			jitter, err := CholeskyJitter(l, a, nil)
			if err != nil || jitter <= 0 || float64(jitter) > 1e-10+1e3*epsilon[T]() {
				t.Fatalf("%s: jitter %v, error %v", name, jitter, err)
			}
			AddDiagonal(a, jitter)
			match(t, "L·Lᵀ "+name, product(1, l, transposed(blas.Trans, l)), a, 16)
			x := Clone(a)
			Trsm(Left, blas.NoTrans, 1, Lower(l), x, nil)
			match(t, "L·(L⁻¹·A) "+name, product(1, l, x), a, 16)
		}
	}
}

func TestCholeskyRefuses(t *testing.T) {
	const n = 40
	for _, v := range []float64{-50, math.NaN(), math.Inf(1)} {
		for _, at := range [][2]int{{0, 0}, {n - 1, n - 1}, {n - 1, 3}} {
			a := covariance[float64](n, 0.05, 1)
			a.Row(at[0])[at[1]] = v
			if _, err := CholeskyJitter(blas.NewMatrix[float64](n, n, nil), a, nil); !errors.Is(err, errNotPositiveDefinite) {
				t.Errorf("CholeskyJitter with %v at %v: error %v", v, at, err)
			}
			want := fmt.Sprintf("matrix is not positive definite (row %d of %d)", at[0]+1, n)
			if err := Cholesky(a, nil); err == nil || err.Error() != want {
				t.Errorf("Cholesky with %v at %v: error %v, want %s", v, at, err, want)
			}
		}
	}
}

func TestNoJitterWhereNoneIsNeeded(t *testing.T) {
	if jitter, err := CholeskyJitter(blas.NewMatrix[float64](40, 40, nil), covariance[float64](40, 1, 1e-12), nil); jitter != 0 || err != nil {
		t.Errorf("jitter %v, error %v", jitter, err)
	}
}

func TestSameBitsForAnyThreads(t *testing.T) {
	n := 700
	if testing.Short() {
		n = 140
	}
	a := covariance[float64](n, 0.05, 0.1)
	inverse := func(threads int) []float64 {
		o := &blas.Options{Threads: threads}
		l := Clone(a)
		if err := Cholesky(l, o); err != nil {
			t.Fatal(err)
		}
		CholInverse(l, o)
		y := make([]float64, n)
		for _, trans := range transposes {
			Gemv(trans, 1, l, a.Row(0), 1, y, o)
		}
		return append(l.Data, y...)
	}
	if !slices.Equal(inverse(1), inverse(5)) {
		t.Error("1 and 5 threads disagree")
	}
}

func TestWrongShapesPanic(t *testing.T) {
	square, wide := blas.NewMatrix[float64](3, 3, nil), blas.NewMatrix[float64](3, 4, nil)
	short := blas.Matrix[float64]{Rows: 3, Cols: 3, Data: make([]float64, 8), Stride: 3}
	for name, f := range map[string]func(){
		"View":       func() { View(wide, 1, 2, 2, 3) },
		"Transpose":  func() { Transpose(wide, wide) },
		"Cholesky":   func() { _ = Cholesky(wide, nil) },
		"Trsm":       func() { Trsm(Right, blas.NoTrans, 1, Lower(square), wide, nil) },
		"Trmm short": func() { Trmm(Left, blas.NoTrans, 1, Lower(short), wide, nil) },
		"Syrk":       func() { Syrk(blas.Trans, 1, wide, 0, Lower(square), nil) },
		"Gemv":       func() { Gemv(blas.NoTrans, 1, wide, make([]float64, 3), 0, make([]float64, 3), nil) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if recover() == nil {
					t.Error("no panic")
				}
			}()
			f()
		})
	}
}

func TestOneThreadAllocatesNothing(t *testing.T) {
	if testing.Short() {
		t.Skip("under the race detector, sync.Pool drops its scratch")
	}
	a := covariance[float64](200, 0.05, 1)
	l := blas.NewMatrix[float64](200, 200, nil)
	o := &blas.Options{Threads: 1}
	if n := testing.AllocsPerRun(10, func() {
		if _, err := CholeskyJitter(l, a, o); err != nil {
			t.Fatal(err)
		}
		CholInverse(l, o)
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}
