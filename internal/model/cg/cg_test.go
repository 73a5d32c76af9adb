package cg

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/model/cov"
	"github.com/arcgp/arcgp/internal/model/cov/family"
	"github.com/arcgp/arcgp/internal/model/dense"
	"github.com/arcgp/arcgp/internal/model/lik"
	"github.com/arcgp/arcgp/internal/num/linalg"
	"github.com/arcgp/arcgp/internal/numtest/reference"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// identity returns probes that make every estimate exact.
func identity(n int) cov.Matrix {
	signs := blas.NewMatrix[float64](n, n, nil)
	linalg.AddDiagonal(signs, math.Sqrt(float64(n)))
	return signs
}

func TestReferenceCG(t *testing.T) {
	reference.Run(t, "cg.json", "", func(t *testing.T, c reference.Case) {
		x, y, params, rank := c.Inputs.Matrix("x"), c.Inputs.Floats("y"), c.Params.Theta(), c.Inputs.Int("rank")
		fn, n := cov.New(must(cov.Parse(c.Inputs.Text("kernel"))), x.Cols, false), len(y)
		for _, store := range []bool{false, true} {
			regression := func(rank, iterations int) *Regression {
				return New(fn, x, y, Settings{Rank: rank, Tolerance: 1e-13, Iterations: iterations, Store: store})
			}
			for key, rank := range map[string]int{"iterates": 0, "preconditioned_iterates": rank} {
				var iterates []float64
				for k := range c.Expected.Shape(key)[0] {
					iterates = append(iterates, must(regression(rank, k+1).Solve(t.Context(), params)).Alpha...)
				}
				c.Check(t, key, iterates...)
			}
			r := regression(rank, 1000)
			solution := must(r.Solve(t.Context(), params))
			c.Check(t, "solution", solution.Alpha...)
			c.Check(t, "preconditioner_log_det", must(r.precondition(t.Context())).logDet())
			if want := c.Expected.Ints("pivots"); !slices.Equal(solution.Pivots, want) {
				t.Errorf("pivots = %v, want %v", solution.Pivots, want)
			}

			// Take the estimates back out of the evidence and its slope by log variance.
			fit, size := floats.Dot(y, solution.Alpha), floats.Dot(solution.Alpha, solution.Alpha)
			check := func(prefix string, r *Regression, signs cov.Matrix) {
				grad := make([]float64, len(params))
				r.signs = signs
				value := must(r.Evidence(t.Context(), grad, params))
				c.Check(t, prefix+"log_det", -2*value-fit-float64(n)*lik.LogTwoPi)
				c.Check(t, prefix+"trace", fit-r.noise*size-2*grad[0])
			}
			check("probe_", regression(0, 1000), c.Inputs.Matrix("probes"))
			check("", r, identity(n+rank))
		}
	})
}

// problem returns rows with a smooth target, and parameters that suit them.
func problem(n, inputs int) (fn *cov.Function, x cov.Matrix, y, params []float64) {
	x, y = reference.Random(n, inputs, 1), reference.Random(n, 1, 2).Data
	for i := range y {
		y[i] = math.Sin(x.Data[i*inputs]) + 0.3*y[i]
	}
	fn = cov.New(cov.Spec{Family: family.RBF}, inputs, false)
	return fn, x, y, append(fn.Initial(), math.Log(0.1))
}

func TestGradientMatchesDifferences(t *testing.T) {
	const n, rank = 16, 3
	fn, x, y, params := problem(n, 2)
	r := New(fn, x, y, Settings{Rank: rank, Tolerance: 1e-13, Iterations: 100})
	r.signs = identity(n + rank)
	grad, unused := make([]float64, len(params)), make([]float64, len(params))
	must(r.Evidence(t.Context(), grad, params))
	want := reference.Differences(params, func() float64 { return must(r.Evidence(t.Context(), unused, params)) })
	reference.Close(t, "gradient", grad, want, 1e-6)
}

func TestAgreesWithCholesky(t *testing.T) {
	agreeWithCholesky(t, func(int) lik.Rows { return lik.Rows{} })
	agreeWithCholesky(t, func(n int) lik.Rows {
		return lik.Rows{Weight: slices.Repeat([]float64{0.5, 2}, n/2), Known: slices.Repeat([]float64{0.3, 0, 0}, n)[:n]}
	})
}

func agreeWithCholesky(t *testing.T, rows func(n int) lik.Rows) {
	n := 700
	if testing.Short() {
		n = conditioningRows + 10
	}
	fn, x, y, params := problem(n, 3)
	theta, got, want := params[:fn.NumParams()], make([]float64, len(params)), make([]float64, len(params))
	cholesky := dense.NewRegression(fn, x, y, 0)
	cholesky.Rows = rows(n)
	regression := func(s Settings) *Regression {
		r := New(fn, x, y, s)
		r.Rows = rows(n)
		return r
	}
	wantValue := must(cholesky.Evidence(t.Context(), want, params))
	s := Defaults(n, 1<<30)
	value := must(regression(s).Evidence(t.Context(), got, params))
	if math.Abs(value-wantValue) > 1 || floats.Distance(got, want, math.Inf(1)) > 5 {
		t.Errorf("the evidence is %g with gradient %.1f, want %g and %.1f", value, got, wantValue, want)
	}

	s.Tolerance, s.Store = 1e-10, false
	solution := must(regression(s).Solve(t.Context(), params))
	const m = 35
	xTest := reference.Random(m, 3, 3)
	mean, variance, wantMean, wantVariance := make([]float64, m), make([]float64, m), make([]float64, m), make([]float64, m)
	NewPosterior(fn, theta, Variances(rows(n), x.Rows, 0.1), x, solution.Alpha, solution.Pivots).Latent(linalg.Column(mean), linalg.Column(variance), xTest)
	must(dense.NewPosterior(fn, theta, x, cholesky.Sites(), 0)).Latent(linalg.Column(wantMean), linalg.Column(wantVariance), xTest)
	reference.Close(t, "mean", mean, wantMean, 1e-8)
	for i, v := range variance {
		if v < wantVariance[i]-1e-12 || v+0.1 > 1.05*(wantVariance[i]+0.1) {
			t.Errorf("variance %d is %g, want %g or a little more", i, v, wantVariance[i])
		}
	}
}

func TestReportsTheTrueResidual(t *testing.T) {
	fn, x, y, params := problem(30, 2)
	s := must(New(fn, x, y, Settings{Tolerance: 1e-9, Iterations: 2}).Solve(t.Context(), params))
	if s.Iterations != 2 || s.Residual < 1e-3 {
		t.Errorf("got residual %g after %d iterations", s.Residual, s.Iterations)
	}
	clear(y)
	if s := must(New(fn, x, y, Defaults(30, 1<<20)).Solve(t.Context(), params)); s.Residual != 0 || floats.Norm(s.Alpha, 1) != 0 {
		t.Errorf("zero targets give %+v", s)
	}
}

func BenchmarkEvidence(b *testing.B) {
	fn, x, y, params := problem(3000, 9)
	s := Defaults(len(y), 256<<20)
	s.Threads = 1
	r, grad := New(fn, x, y, s), make([]float64, len(params))
	for b.Loop() {
		must(r.Evidence(b.Context(), grad, params))
	}
	b.ReportMetric(float64(r.Last().Iterations), "iterations")
}

// BenchmarkErrors reports the root mean square errors of BenchmarkEvidence's
// estimates, over as many seeds as it has iterations.
func BenchmarkErrors(b *testing.B) {
	fn, x, y, params := problem(3000, 9)
	got, want := make([]float64, len(params)), make([]float64, len(params))
	wantValue := must(dense.NewRegression(fn, x, y, 0).Evidence(b.Context(), want, params))
	var inValue, inGradient float64
	for s := Defaults(len(y), 256<<20); b.Loop(); s.Seed++ {
		inValue = math.Hypot(inValue, must(New(fn, x, y, s).Evidence(b.Context(), got, params))-wantValue)
		inGradient = math.Hypot(inGradient, floats.Distance(got, want, 2))
	}
	b.ReportMetric(inValue/math.Sqrt(float64(b.N)), "value-error")
	b.ReportMetric(inGradient/math.Sqrt(float64(b.N)), "gradient-error")
}
