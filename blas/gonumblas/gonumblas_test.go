package gonumblas

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/blas/gonum"
	"gonum.org/v1/gonum/blas/testblas"
	"gonum.org/v1/gonum/mat"

	arc "github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/numtest/kerneltest"
)

// eachSet runs f with each instruction set in turn as the one in use. The short
// tests keep to the set that was chosen at start.
func eachSet(t *testing.T, f func(t *testing.T)) {
	t.Helper()
	if testing.Short() {
		f(t)
		return
	}
	kerneltest.EachChosen(t, f)
}

func TestGonumSuite(t *testing.T) {
	eachSet(t, func(t *testing.T) {
		gonumSuite(t)
		withoutThresholds(t)
		gonumSuite(t)
	})
}

// withoutThresholds gives our routines even the smallest calls, until the test
// ends. Most of the cases in gonum's suites are such.
func withoutThresholds(tb testing.TB) {
	tb.Helper()
	usual := least
	tb.Cleanup(func() { least = usual })
	least = thresholds{length: 1, order: 1, elements: 1, factorOrder: 1, qrElements: 1}
}

func gonumSuite(t *testing.T) {
	impl := Float64()
	testblas.DasumTest(t, impl)
	testblas.DaxpyTest(t, impl)
	testblas.DdotTest(t, impl)
	testblas.Dnrm2Test(t, impl)
	testblas.DrotTest(t, impl)
	testblas.DscalTest(t, impl)

	testblas.DgemvTest(t, impl)
	testblas.DgerTest(t, impl)
	testblas.DsymvTest(t, impl)
	testblas.DsyrTest(t, impl)
	testblas.Dsyr2Test(t, impl)
	testblas.DtrmvTest(t, impl)
	testblas.DtrsvTest(t, impl)
	testblas.DtxmvTest(t, impl)

	testblas.TestDgemm(t, impl)
	testblas.DsymmTest(t, impl)
	testblas.DsyrkTest(t, impl)
	testblas.Dsyr2kTest(t, impl)
	testblas.DtrmmTest(t, impl)
	testblas.DtrsmTest(t, impl)
}

// A call is a routine's name without its type letter, and its arguments in float64.
type call struct {
	name string
	args []any
}

// on makes the call on copies of its slices. It returns their contents
// afterwards, one after the other, then any result, and the value of any panic.
func (c call) on(impl any, letter string) (contents []float64, panicked any) {
	method := reflect.ValueOf(impl).MethodByName(letter + c.name)
	args := make([]reflect.Value, len(c.args))
	for i, arg := range c.args {
		want := method.Type().In(i)
		values, ok := arg.([]float64)
		if !ok {
			args[i] = reflect.ValueOf(arg).Convert(want)
			continue
		}
		if letter == "D" {
			args[i] = reflect.ValueOf(slices.Clone(values))
		} else {
			args[i] = reflect.ValueOf(convert[float32](values))
		}
	}
	var results []reflect.Value
	defer func() {
		panicked = recover()
		for _, arg := range args {
			switch values := arg.Interface().(type) {
			case []float32:
				contents = append(contents, convert[float64](values)...)
			case []float64:
				contents = append(contents, values...)
			}
		}
		for _, result := range results {
			if result.CanFloat() {
				contents = append(contents, result.Float())
			}
		}
	}()
	results = method.Call(args)
	return nil, nil
}

func convert[To, From arc.Float](x []From) []To {
	y := make([]To, len(x))
	for i, v := range x {
		y[i] = To(v)
	}
	return y
}

func (c call) String() string {
	return fmt.Sprint(c.name, slices.DeleteFunc(slices.Clone(c.args), func(arg any) bool {
		_, ok := arg.([]float64)
		return ok
	}))
}

// expect makes the call in both types and compares all its slices with want.
func (c call) expect(t *testing.T, want []float64, wantPanic any) {
	t.Helper()
	for letter, tolerance := range map[string]float64{"S": 1e-4, "D": 1e-12} {
		got, panicked := c.on(implementation{}, letter)
		if panicked != wantPanic {
			t.Fatalf("%s%v: panic %v, want %v", letter, c, panicked, wantPanic)
		}
		for i, w := range want {
			if math.IsNaN(got[i]) != math.IsNaN(w) || math.Abs(got[i]-w) > tolerance*(1+math.Abs(w)) {
				t.Fatalf("%s%v: element %d is %v, want %v", letter, c, i, got[i], w)
			}
		}
	}
}

func random(n int) []float64 {
	r := rand.New(rand.NewPCG(1, uint64(n)))
	x := make([]float64, n)
	for i := range x {
		x[i] = 2*r.Float64() - 1
	}
	return x
}

// everyVariant returns calls with each combination of flags, on padded operands.
func everyVariant(m, n, k int) (calls []call) {
	size := max(m, n, k)
	ld := size + 3
	a := random(size * ld)
	b := random(size*ld + 1)
	c := random(size*ld + 2)
	dominant := random(size * ld)
	for i := range size {
		dominant[i*ld+i] = 2 * float64(size)
	}
	for i := range dominant {
		dominant[i] /= float64(max(size, 1))
	}
	for _, inc := range []int{1, 2, -1} {
		calls = append(calls,
			call{"dot", []any{n, b, inc, c, 1}},
			call{"nrm2", []any{n, b, inc}},
			call{"asum", []any{n, b, inc}},
			call{"axpy", []any{n, 0.5, b, inc, c, 1}},
			call{"scal", []any{n, 0.5, b, inc}},
			call{"rot", []any{n, b, 1, c, inc, 0.6, -0.8}},
			call{"ger", []any{m, n, 0.5, b, max(inc, 1), c, 1, a, ld}},
		)
		for _, ul := range []blas.Uplo{blas.Lower, blas.Upper} {
			calls = append(calls,
				call{"symv", []any{ul, n, 0.5, a, ld, b, inc, -2.0, c, -inc}},
				call{"syr", []any{ul, n, 0.5, b, inc, a, ld}},
				call{"syr2", []any{ul, n, 0.5, b, inc, c, -inc, a, ld}},
			)
		}
	}
	for _, s := range []blas.Side{blas.Left, blas.Right} {
		for _, ul := range []blas.Uplo{blas.Lower, blas.Upper} {
			calls = append(calls, call{"symm", []any{s, ul, m, n, 0.5, a, ld, b, ld, -2.0, c, ld}})
		}
	}
	transposes := []blas.Transpose{blas.NoTrans, blas.Trans, blas.ConjTrans}
	for _, tA := range transposes {
		calls = append(calls, call{"gemv", []any{tA, m, n, 0.5, a, ld, b, 1, -2.0, c, 2}})
		for _, tB := range transposes {
			calls = append(calls, call{"gemm", []any{tA, tB, m, n, k, 0.5, a, ld, b, ld, -2.0, c, ld}})
		}
		for _, ul := range []blas.Uplo{blas.Lower, blas.Upper} {
			calls = append(calls, call{"syrk", []any{ul, tA, n, k, 0.5, a, ld, -2.0, c, ld}})
			calls = append(calls, call{"syr2k", []any{ul, tA, n, k, 0.5, a, ld, b, ld, -2.0, c, ld}})
			for _, d := range []blas.Diag{blas.Unit, blas.NonUnit} {
				calls = append(calls, call{"trmv", []any{ul, tA, d, n, dominant, ld, b, -2}})
				calls = append(calls, call{"trsv", []any{ul, tA, d, n, dominant, ld, b, -2}})
				for _, s := range []blas.Side{blas.Left, blas.Right} {
					args := []any{s, ul, tA, d, m, n, 0.5, dominant, ld, b, ld}
					calls = append(calls, call{"trsm", args}, call{"trmm", args})
				}
			}
		}
	}
	return calls
}

// gonum is a fair oracle for these routines while alpha and beta are not 0.
func TestSizesThatFillTiles(t *testing.T) {
	shapes := [][3]int{{0, 3, 3}, {3, 0, 3}, {3, 3, 0}, {13, 35, 7}, {48, 64, 96}, {131, 150, 141}}
	if testing.Short() {
		shapes = shapes[:4]
	}
	eachSet(t, func(t *testing.T) {
		for _, s := range shapes {
			for _, c := range everyVariant(s[0], s[1], s[2]) {
				want, _ := c.on(gonum.Implementation{}, "D")
				c.expect(t, want, nil)
			}
		}
	})
}

func TestBadArgumentsPanicAsInGonum(t *testing.T) {
	withoutThresholds(t)
	seen := map[string]bool{}
	for _, valid := range everyVariant(3, 4, 5) {
		if seen[valid.name] {
			continue
		}
		seen[valid.name] = true
		for _, c := range valid.spoilt() {
			want, panicked := c.on(gonum.Implementation{}, "D")
			c.expect(t, want, panicked)
		}
	}
}

// spoilt returns copies of a valid call, each with one argument changed.
func (c call) spoilt() (calls []call) {
	for i, arg := range c.args {
		var bad []any
		switch arg := arg.(type) {
		case float64:
		case []float64:
			bad = []any{arg[:2], arg[:0]}
		case []int:
			bad = []any{arg[:2]}
		case int:
			bad = []any{-100, 0, 2, 100}
		default:
			bad = []any{byte('?')}
		}
		for _, b := range bad {
			changed := call{c.name, slices.Clone(c.args)}
			changed.args[i] = b
			calls = append(calls, changed)
		}
	}
	return calls
}

func TestZeroFactorsHideNaN(t *testing.T) {
	zeroFactorsHideNaN(t, 3)
	zeroFactorsHideNaN(t, 37)
}

func zeroFactorsHideNaN(t *testing.T, n int) {
	t.Helper()
	const no = blas.NoTrans
	filled := func(v float64) []float64 { return slices.Repeat([]float64{v}, n*n) }
	nan, ones, zeros := filled(math.NaN()), filled(1), filled(0)
	for _, s := range []struct {
		alpha, beta float64
		a, c        []float64
		want        float64
	}{{0, 0.5, nan, ones, 0.5}, {0, 0, nan, nan, 0}, {2, 0, ones, nan, 2 * float64(n)}} {
		full := filled(s.want)
		lower := slices.Clone(s.c)
		first := slices.Clone(s.c)
		for i := range n {
			copy(lower[i*n:], full[:i+1])
		}
		copy(first, full[:n])
		call{"symm", []any{blas.Left, blas.Upper, n, n, s.alpha, s.a, n, s.a, n, s.beta, s.c, n}}.expect(t, slices.Concat(s.a, s.a, full), nil)
		call{"syr2k", []any{blas.Lower, no, n, n, s.alpha / 2, s.a, n, s.a, n, s.beta, s.c, n}}.expect(t, slices.Concat(s.a, s.a, lower), nil)
		call{"symv", []any{blas.Upper, n, s.alpha, s.a, n, s.a, 1, s.beta, s.c, -1}}.expect(t, slices.Concat(s.a, s.a, first), nil)
		for _, tA := range []blas.Transpose{no, blas.Trans} {
			call{"gemm", []any{tA, no, n, n, n, s.alpha, s.a, n, s.a, n, s.beta, s.c, n}}.expect(t, slices.Concat(s.a, s.a, full), nil)
			call{"syrk", []any{blas.Lower, tA, n, n, s.alpha, s.a, n, s.beta, s.c, n}}.expect(t, slices.Concat(s.a, lower), nil)
			call{"gemv", []any{tA, n, n, s.alpha, s.a, n, s.a, 1, s.beta, s.c, -1}}.expect(t, slices.Concat(s.a, s.a, first), nil)
		}
	}
	for _, name := range []string{"trsm", "trmm"} {
		call{name, []any{blas.Left, blas.Upper, no, blas.NonUnit, n, n, 0.0, nan, n, nan, n}}.expect(t, slices.Concat(nan, zeros), nil)
	}
}

func TestIncrements(t *testing.T) {
	const m, n = 21, 38
	at := func(i, length, inc int) int { return i*inc + max(0, (1-length)*inc) }
	a, x, y := random(m*n), random(3*m), random(3*n)
	for _, incX := range []int{-3, -1, 1, 2} {
		for _, incY := range []int{-2, -1, 1, 3} {
			outer, ay, xa := slices.Clone(a), slices.Clone(x), slices.Clone(y)
			for i := range m {
				for j := range n {
					p, q := at(i, m, incX), at(j, n, incY)
					outer[i*n+j] += 2 * x[p] * y[q]
					ay[p] += 2 * a[i*n+j] * y[q]
					xa[q] += 2 * a[i*n+j] * x[p]
				}
			}
			call{"ger", []any{m, n, 2.0, x, incX, y, incY, a, n}}.expect(t, slices.Concat(x, y, outer), nil)
			call{"gemv", []any{blas.NoTrans, m, n, 2.0, a, n, y, incY, 1.0, x, incX}}.expect(t, slices.Concat(a, y, ay), nil)
			call{"gemv", []any{blas.Trans, m, n, 2.0, a, n, x, incX, 1.0, y, incY}}.expect(t, slices.Concat(a, x, xa), nil)
		}
	}
}

// LAPACK passes interleaved views of one array, which no other test does.
func TestFactorisations(t *testing.T) {
	n := 150
	if testing.Short() {
		n = 20
	}
	defer blas64.Use(blas64.Implementation())
	a := mat.NewDense(n, n, random(n*n))
	results := func(impl blas.Float64) []mat.Matrix {
		blas64.Use(impl)
		var (
			gram, inverse mat.SymDense
			cholesky      mat.Cholesky
			lu, r         mat.Dense
			qr            mat.QR
			svd           mat.SVD
		)
		gram.SymOuterK(1, a)
		if !cholesky.Factorize(&gram) || cholesky.InverseTo(&inverse) != nil || lu.Inverse(a) != nil || !svd.Factorize(a, mat.SVDNone) {
			t.Fatal("a factorisation failed")
		}
		qr.Factorize(a)
		qr.RTo(&r)
		return []mat.Matrix{&inverse, &lu, &r, mat.NewVecDense(n, svd.Values(nil))}
	}
	want := results(gonum.Implementation{})
	for i, got := range results(Float64()) {
		if !mat.EqualApprox(got, want[i], 1e-7) {
			t.Errorf("result %d differs from gonum's", i)
		}
	}
}

func TestNormOfAnySize(t *testing.T) {
	eachSet(t, func(t *testing.T) {
		normOfAnySize(t, Float32().Snrm2, []float64{0, 0x1p-149, 1e-30, 1e-20, 1, 1e20, 1e37})
		normOfAnySize(t, Float64().Dnrm2, []float64{0, 0x1p-1074, 1e-300, 1e-160, 1, 1e160, 1e307})
	})
}

func normOfAnySize[T arc.Float](t *testing.T, nrm2 func(int, []T, int) T, sizes []float64) {
	t.Helper()
	const n = 100
	for _, size := range sizes {
		x := slices.Repeat([]T{T(size), T(-size)}, n/2)
		want := 10 * float64(x[0])
		if got := float64(nrm2(n, x, 1)); !(math.Abs(got-want) <= 32*kerneltest.Epsilon[T]()*want) {
			t.Errorf("the norm of %d elements of %v is %v", n, size, got)
		}
		for _, odd := range []float64{math.NaN(), math.Inf(1)} {
			x[n/2] = T(odd)
			kerneltest.Close(t, "the norm", []T{nrm2(n, x, 1)}, []float64{odd}, 0)
		}
	}
}

// A reciprocal of these diagonals overflows, or makes a partial result do so.
func TestSolvesDivide(t *testing.T) {
	eachSet(t, func(t *testing.T) {
		solvesDivide(t, Float32().Strsm, 1e-40, 1e-30, 3e38)
		solvesDivide(t, Float64().Dtrsm, 1e-310, 1e-300, 1e308)
	})
}

func solvesDivide[T arc.Float](t *testing.T, trsm func(blas.Side, blas.Uplo, blas.Transpose, blas.Diag, int, int, T, []T, int, []T, int), sizes ...T) {
	t.Helper()
	const n = 9
	identity := func(scale T) []T {
		a := make([]T, n*n)
		for i := range n {
			a[i*n+i] = scale
		}
		return a
	}
	for _, size := range sizes {
		for _, s := range []blas.Side{blas.Left, blas.Right} {
			for _, ul := range []blas.Uplo{blas.Lower, blas.Upper} {
				for _, tA := range []blas.Transpose{blas.NoTrans, blas.Trans} {
					b := identity(size)
					trsm(s, ul, tA, blas.NonUnit, n, n, 1, identity(size), n, b, n)
					kerneltest.Close(t, fmt.Sprintf("%c%c%c at %v", s, ul, tA, size), b, identity(1), 0)
				}
			}
		}
	}
}
