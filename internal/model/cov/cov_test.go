package cov

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/model/cov/family"
	"github.com/arcgp/arcgp/internal/num/linalg"
	"github.com/arcgp/arcgp/internal/numtest/reference"
)

const compound = "(matern32+linear)*periodic*arccos+rbf"

// informed has every kind of argument.
const informed = "periodic(2, period=1.5)*rq(0, 2, ard=off, alpha=2)+linear(1)*arccos(2, 1, length=0.7)+matern52(1, variance~2)"

// shaped has the profile exp(−a·t²), with the shape a, between unequal weights.
var shaped = &family.Family{
	Name: "shaped", Geometry: family.Spherical, Factor: 1, Degree: 1, AtZero: 1, Far: math.Inf(1),
	Shape: &family.Parameter{Name: "a", Start: 2},
	Profile: func(p family.Pairs) {
		for j, r2 := range p.G {
			p.G[j] = math.Exp(-p.Shape * r2)
			if p.Slope != nil {
				p.Slope[j] = -p.Shape * p.G[j]
				p.ByShape[j] = r2 * p.Slope[j]
			}
		}
	},
}

func function(t testing.TB, name string, inputs int, bias bool) *Function {
	t.Helper()
	if name == shaped.Name {
		terms := []Spec{{Family: family.Linear}, {Family: shaped}}
		return New(Spec{Operator: Product, Terms: terms}, inputs, bias)
	}
	spec, err := Parse(name)
	if err != nil {
		t.Fatal(err)
	}
	return New(spec, inputs, bias)
}

func randomTheta(f *Function) []float64 {
	theta := reference.Random(1, f.NumParams(), 9).Data
	floats.Scale(0.3, theta)
	return theta
}

func cross(f *Function, theta []float64, x, z Matrix) Matrix {
	k := blas.NewMatrix[float64](x.Rows, z.Rows, nil)
	f.Evaluator(1).Cross(k, theta, x, z)
	return k
}

func eachKernel(t *testing.T, f func(t *testing.T, fn *Function)) {
	for _, name := range append(slices.Clone(Names), compound, informed, shaped.Name) {
		t.Run(name, func(t *testing.T) { f(t, function(t, name, 3, true)) })
		t.Run(name+" without bias", func(t *testing.T) { f(t, function(t, name, 3, false)) })
	}
}

func TestReferenceKernels(t *testing.T) {
	reference.Run(t, "kernels.json", "", func(t *testing.T, c reference.Case) {
		x := c.Inputs.Matrix("x")
		f := function(t, c.Inputs.Text("kernel"), x.Cols, false)
		c.Check(t, "k", cross(f, c.Params.Theta(), x, c.Inputs.Matrix("x2")).Data...)
	})
}

// definitions gives each leaf as docs/methods.md does, for one input and with
// every parameter at 1.
var definitions = map[*family.Family]func(x, z float64) float64{
	family.RBF:      radial(1, func(r float64) float64 { return math.Exp(-r * r / 2) }),
	family.Matern12: radial(1, func(t float64) float64 { return math.Exp(-t) }),
	family.Matern32: radial(math.Sqrt(3), func(t float64) float64 { return (1 + t) * math.Exp(-t) }),
	family.Matern52: radial(math.Sqrt(5), func(t float64) float64 { return (1 + t + t*t/3) * math.Exp(-t) }),
	family.ArcCos0:  angular(0, func(j0, _, _ float64) float64 { return j0 }),
	family.ArcCos1:  angular(1, func(j0, sin, cos float64) float64 { return sin + j0*cos }),
	family.ArcCos2:  angular(2, func(j0, sin, cos float64) float64 { return 3*sin*cos + j0*(1+2*cos*cos) }),
	family.Periodic: radial(math.Pi, func(t float64) float64 { return math.Exp(-2 * math.Sin(t) * math.Sin(t)) }),
	family.Linear:   func(x, z float64) float64 { return x*z + 1 },

	family.RationalQuadratic: radial(1, func(r float64) float64 { return 1 / (1 + r*r/2) }),
}

func radial(stretch float64, g func(t float64) float64) func(x, z float64) float64 {
	return func(x, z float64) float64 { return g(stretch * math.Abs(x-z)) }
}

func angular(degree float64, j func(j0, sin, cos float64) float64) func(x, z float64) float64 {
	return func(x, z float64) float64 {
		angle := math.Abs(math.Atan(x) - math.Atan(z))
		return math.Pow(math.Hypot(x, 1)*math.Hypot(z, 1), degree) * j(math.Pi-angle, math.Sin(angle), math.Cos(angle)) / math.Pi
	}
}

// The last row is far enough away to show a tail that is cut off too soon.
func TestLeavesMatchTheirDefinitions(t *testing.T) {
	x := linalg.Column([]float64{0, 0.3, -1.1, 2.6, 9.2, 1000.4})
	for _, leaf := range family.All {
		define := definitions[leaf]
		if define == nil {
			t.Fatalf("%s needs an entry in definitions", leaf)
		}
		var want []float64
		for _, a := range x.Data {
			for _, b := range x.Data {
				want = append(want, define(a, b))
			}
		}
		f := function(t, leaf.Name, 1, true)
		reference.Close(t, leaf.Name, cross(f, make([]float64, f.NumParams()), x, x).Data, want, 1e-10)
	}
}

func TestRationalQuadraticAtAnyAlpha(t *testing.T) {
	f := function(t, "rq", 1, false)
	x := linalg.Column([]float64{0, 1e-3, 0.7, 3, 40})
	for _, alpha := range []float64{1e-5, 0.3, 7, 1e5, 1e17} {
		var want []float64
		for _, r := range x.Data {
			want = append(want, math.Exp(-alpha*math.Log1p(r*r/(2*alpha))))
		}
		got := cross(f, []float64{0, 0, math.Log(alpha)}, x, x).Row(0)
		reference.Close(t, fmt.Sprint("α = ", alpha), got, want, 1e-13)
	}
}

func TestSumsAndProducts(t *testing.T) {
	x, z := reference.Random(4, 3, 1), reference.Random(5, 3, 2)
	f := function(t, compound, 3, true)
	theta := randomTheta(f)
	var k [][]float64
	for _, l := range f.leaves {
		alone := New(Spec{Family: l.Family}, 3, true)
		k = append(k, cross(alone, theta[l.offset:][:alone.NumParams()], x, z).Data)
	}
	want := make([]float64, len(k[0]))
	for i := range want {
		want[i] = (k[0][i]+k[1][i])*k[2][i]*k[3][i] + k[4][i]
	}
	reference.Close(t, "k", cross(f, theta, x, z).Data, want, 1e-14)
}

func TestFoldsMatchDifferences(t *testing.T) {
	eachKernel(t, func(t *testing.T, f *Function) {
		x, z, theta := reference.Random(5, 3, 1), reference.Random(4, 3, 2), randomTheta(f)
		dCross, dGram, dDiag := reference.Random(5, 4, 3), reference.Random(5, 5, 4), reference.Random(1, 4, 5).Data
		dTheta, dx, dz := make([]float64, len(theta)), blas.NewMatrix[float64](5, 3, nil), blas.NewMatrix[float64](4, 3, nil)
		e := f.Evaluator(1)
		e.FoldCross(dTheta, dx, dz, dCross, theta, x, z)
		e.FoldGram(dTheta, dx, dGram, theta, x)
		e.FoldDiag(dTheta, dz, dDiag, theta, z)
		linalg.Symmetrize(dGram)
		loss := func() float64 {
			diag := make([]float64, z.Rows)
			e.Diag(diag, theta, z)
			return dot(dCross.Data, cross(f, theta, x, z).Data) + dot(dGram.Data, cross(f, theta, x, x).Data) + dot(dDiag, diag)
		}
		reference.Close(t, "dθ", dTheta, reference.Differences(theta, loss), 1e-6)
		reference.Close(t, "dx", dx.Data, reference.Differences(x.Data, loss), 1e-6)
		reference.Close(t, "dz", dz.Data, reference.Differences(z.Data, loss), 1e-6)
	})
}

// Rows far from the origin lose their distance in a matrix product.
func TestCloseRowsKeepTheirDigits(t *testing.T) {
	x := linalg.Column([]float64{1024, 1024, 1024 + 0x1p-20})
	k := cross(function(t, "matern12", 1, false), []float64{0, 0}, x, x)
	reference.Close(t, "k", k.Row(0), []float64{1, 1, math.Exp(-0x1p-20)}, 1e-15)
}

func TestAwkwardRowsStayFinite(t *testing.T) {
	x := Matrix{Rows: 6, Cols: 2, Stride: 2, Data: []float64{0, 0, 1, 2, 1, 2, -1, -2, 3, 6, 1e6, -1e6}}
	for _, name := range Names {
		for _, bias := range []bool{false, true} {
			f := function(t, name, 2, bias)
			theta, diag, dx := randomTheta(f), make([]float64, 6), blas.NewMatrix[float64](6, 2, nil)
			dTheta, k := make([]float64, len(theta)), cross(f, theta, x, x)
			f.Evaluator(1).FoldGram(dTheta, dx, reference.Random(6, 6, 1), theta, x)
			if sum := floats.Sum(slices.Concat(k.Data, dTheta, dx.Data)); math.IsNaN(sum) || math.IsInf(sum, 0) {
				t.Errorf("%s: k = %v, dθ = %v, dx = %v", name, k.Data, dTheta, dx.Data)
			}
			f.Evaluator(1).Diag(diag, theta, x)
			for i := range diag {
				reference.Close(t, name, diag[i:i+1], k.Data[7*i:][:1], 1e-14)
			}
		}
	}
}

// The symmetric calls skip tiles and sum in lanes. Cross and FoldCross, on one
// row at a time, do neither.
func TestTilesAndThreads(t *testing.T) {
	const n = tileCols + tileRows + 3
	f := New(Spec{Operator: Sum, Terms: []Spec{{Family: family.Matern52}, {Family: shaped}}}, 2, true)
	theta, x, b := randomTheta(f), reference.Random(n, 2, 1), reference.Random(3, n, 2)
	k, dK, product := blas.NewMatrix[float64](n, n, nil), blas.NewMatrix[float64](n, n, nil), blas.NewMatrix[float64](3, n, nil)
	blas.Gemm(blas.Trans, blas.NoTrans, 1, b, b, 0, dK, nil)
	dTheta, e := make([]float64, len(theta)), f.Evaluator(1)
	for i := range n {
		row := tile{i: i, rows: 1}
		e.Cross(row.rowsOf(k), theta, row.rowsOf(x), x)
		e.FoldCross(dTheta, Matrix{}, Matrix{}, row.rowsOf(dK), theta, row.rowsOf(x), x)
	}
	blas.Gemm(blas.NoTrans, blas.NoTrans, 1, b, k, 0, product, nil)

	results := func(threads int) []float64 {
		e := f.Evaluator(threads)
		k, product := blas.NewMatrix[float64](n, n, nil), reference.Random(3, n, 3)
		stored, outer := make([]float64, len(theta)), make([]float64, len(theta))
		e.Gram(k, theta, x)
		linalg.Symmetrize(k)
		e.Multiply(product, theta, x, b)
		e.FoldGram(stored, Matrix{}, dK, theta, x)
		e.FoldOuter(outer, b, b, theta, x)
		return slices.Concat(stored, outer, product.Data, k.Data)
	}
	got := results(1)
	reference.Close(t, "results", got, slices.Concat(dTheta, dTheta, product.Data, k.Data), 1e-10)
	if !slices.Equal(got, results(3)) {
		t.Error("the results depend on the number of threads")
	}
}

func TestWarmEvaluatorDoesNotAllocate(t *testing.T) {
	f := function(t, compound, 3, true)
	theta, x, k, e := randomTheta(f), reference.Random(9, 3, 1), blas.NewMatrix[float64](9, 9, nil), f.Evaluator(1)
	dTheta := make([]float64, len(theta))
	if n := testing.AllocsPerRun(10, func() {
		e.Gram(k, theta, x)
		e.FoldGram(dTheta, Matrix{}, k, theta, x)
		e.FoldDiag(dTheta, Matrix{}, k.Data[:9], theta, x)
	}); n > 0 && !testing.Short() { // the race detector makes pools forget
		t.Errorf("%g allocations", n)
	}
}

func TestShapeStartsWhereItsFamilySays(t *testing.T) {
	f := New(Spec{Family: shaped}, 1, false)
	if got, want := f.Describe(f.Initial()), "shaped: variance 1, length scales 1, a 2"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRelevance(t *testing.T) {
	got := function(t, "rbf+linear", 2, false).Relevance([]float64{0, 0, math.Log(3), 0})
	reference.Close(t, "relevance", got, []float64{0.75, 0.25}, 1e-15)
	if got := function(t, "linear", 2, false).Relevance([]float64{0}); got != nil {
		t.Errorf("a linear kernel has relevance %v", got)
	}
}

func BenchmarkEvaluator(b *testing.B) {
	const n = 2000
	x, k, v, product := reference.Random(n, 9, 1), blas.NewMatrix[float64](n, n, nil), reference.Random(1, n, 2), blas.NewMatrix[float64](1, n, nil)
	for _, name := range []string{"rbf", "matern52", "arccos"} {
		f := function(b, name, 9, true)
		e, theta, dTheta := f.Evaluator(1), f.Initial(), f.Initial()
		run := func(call string, f func()) {
			b.Run(name+"/"+call, func(b *testing.B) {
				for b.Loop() {
					f()
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N)/(n*n/2), "ns/pair")
			})
		}
		run("Gram", func() { e.Gram(k, theta, x) })
		run("FoldGram", func() { e.FoldGram(dTheta, Matrix{}, k, theta, x) })
		run("Multiply", func() { e.Multiply(product, theta, x, v) })
	}
}
