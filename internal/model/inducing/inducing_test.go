package inducing

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/model/cov"
	"github.com/arcgp/arcgp/internal/model/cov/family"
	"github.com/arcgp/arcgp/internal/model/lik"
	"github.com/arcgp/arcgp/internal/modelfile"
	"github.com/arcgp/arcgp/internal/num/linalg"
	"github.com/arcgp/arcgp/internal/numtest/reference"
	"github.com/arcgp/arcgp/svi"
)

// table returns random inputs, and targets that suit the likelihood. Softmax has three classes.
func table(rows, inputs int, kind *lik.Family) (x Matrix, y []float64) {
	x, y = reference.Random(rows, inputs, 1), reference.Random(rows, 1, 2).Data
	for i := range y {
		y[i] = math.Sin(2*x.Row(i)[0]) + 0.3*y[i]
		switch {
		case kind == lik.Softmax:
			y[i] = min(max(math.Round(y[i]+1), 0), 2)
		case kind.Targets == lik.Counts:
			y[i] = math.Round(math.Exp(y[i]))
		case kind.Classifies():
			y[i] = math.Copysign(1, y[i])
		}
	}
	return x, y
}

func randomPoints(kernel string, count, inputs int) (Points, []float64) {
	p := Points{Kernel: cov.New(must(cov.Parse(kernel)), inputs, true), Count: count, Inputs: inputs, Nugget: 1e-3}
	return p, slices.Concat(p.Kernel.Initial(), reference.Random(count, inputs, 3).Data)
}

// eachFeatures runs f on features of two inputs, of every sort.
func eachFeatures(t *testing.T, f func(t *testing.T, features Features, params []float64)) {
	for _, kernel := range []string{"rbf", "matern32*periodic", "arccos+linear"} {
		points, params := randomPoints(kernel, 5, 2)
		t.Run(kernel, func(t *testing.T) { f(t, points, params) })
	}
	for order := 1; order <= 3; order++ {
		features := Additive{{Order: order, Frequencies: 3, From: -5, To: 6}, {Order: order, Frequencies: 3, From: -7, To: 5}}
		t.Run(fmt.Sprint("fourier", order), func(t *testing.T) { f(t, features, []float64{-0.3, 0.4, 0.2, 0.9}) })
	}
}

func TestCollapsedGradient(t *testing.T) {
	x, y := table(15, 2, lik.Gaussian)
	eachFeatures(t, func(t *testing.T, features Features, params []float64) {
		c, params := NewCollapsed(features, inMemory(x, y), 1), append(params, -1)
		grad := make([]float64, len(params))
		want := reference.Differences(params, func() float64 { return must(c.Loss(t.Context(), grad, params)) })
		must(c.Loss(t.Context(), grad, params))
		reference.Close(t, "gradient", grad, want, 1e-6)
	})
}

func TestCollapsedGradientWhereRowsDiffer(t *testing.T) {
	x, y := table(15, 2, lik.Gaussian)
	weights, known := slices.Repeat([]float64{1, 0.2, 3}, 5), slices.Repeat([]float64{0, 0.1, 2, 0.5, 0}, 3)
	for _, r := range []lik.Rows{{Weight: weights}, {Weight: weights, Known: known}} {
		rows := func(_ context.Context, visit func(Matrix, []float64, lik.Rows) error) error { return visit(x, y, r) }
		eachFeatures(t, func(t *testing.T, features Features, params []float64) {
			c, params := NewCollapsed(features, rows, 1), append(params, -1)
			grad := make([]float64, len(params))
			want := reference.Differences(params, func() float64 { return must(c.Loss(t.Context(), grad, params)) })
			must(c.Loss(t.Context(), grad, params))
			reference.Close(t, "gradient", grad, want, 1e-6)
		})
	}
}

func TestCollapsedIgnoresBlocksAndThreads(t *testing.T) {
	x, y := table(ChunkRows+90, 2, lik.Gaussian)
	points, params := randomPoints("rbf", 20, 2)
	params = append(params, -1)
	run := func(rows Rows, threads int) []float64 {
		grad := make([]float64, len(params))
		loss := must(NewCollapsed(points, rows, threads).Loss(t.Context(), grad, params))
		return slices.Concat(grad, []float64{loss})
	}
	want := run(inMemory(x, y), 1)
	reference.Close(t, "three threads", run(inMemory(x, y), 3), want, 0)
	reference.Close(t, "two blocks", run(func(_ context.Context, visit func(Matrix, []float64, lik.Rows) error) error {
		return errors.Join(visit(linalg.View(x, 0, 0, 7, 2), y[:7], lik.Rows{}), visit(linalg.View(x, 7, 0, len(y)-7, 2), y[7:], lik.Rows{}))
	}, 1), want, 1e-9)
}

func TestStochasticGradient(t *testing.T) {
	for _, kind := range lik.Where(lik.Is[lik.Scalar]) {
		x, y := table(12, 2, kind)
		batch := batchOf(x, y, 1, 4, 5, 9)
		t.Run(kind.String(), func(t *testing.T) {
			eachFeatures(t, func(t *testing.T, features Features, start []float64) {
				s := NewStochastic(features, kind, 1, 1)
				params := s.Problem(start, kind.Initial(), 1).Params
				grad, n := make([]float64, len(params)), s.box.Len()
				must(s.Gradient(grad, params, batch))
				vector.Axpy(params[n:], grad[n:], -0.3) // away from the prior
				want := reference.Differences(params[:n], func() float64 { return must(s.Gradient(grad, params, batch)) })
				must(s.Gradient(grad, params, batch))
				reference.Close(t, "gradient", grad[:n], want, 1e-5)
			})
		})
	}
}

func TestNarrowRuleIsAccurate(t *testing.T) {
	narrow, fine := lik.Hermite(narrowNodes), lik.Hermite(100)
	for _, kind := range lik.Where(lik.Is[lik.Scalar]) {
		if !kind.Classifies() {
			continue
		}
		l := kind.New(kind.Initial()).(lik.Scalar)
		for mean := -8.0; mean < 8; mean += 0.25 {
			got, _, _ := lik.Expected(l, narrow, 1, mean, narrowVariance, nil)
			want, _, _ := lik.Expected(l, fine, 1, mean, narrowVariance, nil)
			reference.Close(t, fmt.Sprint(kind, " at ", mean), []float64{got}, []float64{want}, 1e-9)
		}
	}
}

// The natural gradient is the ordinary one with respect to μ and Σ + μμᵀ. So its
// product with a small change in those is the change in the loss.
func TestNaturalGradient(t *testing.T) {
	x, y := table(12, 2, lik.Probit)
	points, start := randomPoints("rbf", 4, 2)
	s := NewStochastic(points, lik.Probit, 1, 1)
	params, batch := s.Problem(start, nil, 1).Params, batchOf(x, y, 0, 3, 8)
	batch.Global = 0.5
	grad := make([]float64, len(params))
	moments := slices.Concat([]float64{0.3, -0.2, 0.1, 0.4}, []float64{0.9, 0.1, 0.7, -0.1, 0.2, 0.8, 0.1, 0, 0.1, 0.6})
	loss := func() float64 {
		root := blas.NewMatrix[float64](4, 4, nil)
		for i := range 4 {
			copy(root.Row(i), linalg.PackedRow(moments[4:], i))
		}
		linalg.AddOuter(root, -1, moments[:4], moments[:4])
		setQ(s, params, 0, moments[:4], must(root, linalg.Cholesky(root, nil)))
		return must(s.Gradient(grad, params, batch))
	}
	want := reference.Differences(moments, loss)
	for i := range 4 { // the second natural parameter is −Σ⁻¹/2, and each pair stands once
		row := linalg.PackedRow(want[4:], i)
		vector.Scale(row, row, -1)
		row[i] *= 2
	}
	loss()
	reference.Close(t, "natural gradient", grad[s.box.Len():], want, 1e-7)
}

func TestOneNaturalStepCollapsesTheBound(t *testing.T) {
	x, y := table(30, 2, lik.Gaussian)
	eachFeatures(t, func(t *testing.T, features Features, start []float64) {
		s := NewStochastic(features, lik.Gaussian, 1, 1)
		params := s.Problem(start, []float64{-1}, 1).Params
		grad, n := make([]float64, len(params)), s.box.Len()
		must(s.Gradient(grad, params, batchOf(x, y)))
		vector.Axpy(params[n:], grad[n:], -1)
		got := must(s.Gradient(grad, params, batchOf(x, y)))

		wantGrad := make([]float64, len(params)) // zero for q, which is at its optimum
		want := must(NewCollapsed(features, inMemory(x, y), 1).Loss(t.Context(), wantGrad[:n], params[:n]))
		reference.Close(t, "loss", []float64{got}, []float64{want}, 1e-8)
		reference.Close(t, "gradient", grad, wantGrad, 1e-8)
	})
}

func TestInducingAtEveryRowIsExactReference(t *testing.T) {
	reference.Run(t, "exact_gp.json", "matern", func(t *testing.T, c reference.Case) {
		x := c.Inputs.Matrix("x")
		points := Points{Kernel: cov.New(must(cov.Parse(c.Inputs.Text("kernel"))), x.Cols, false), Count: x.Rows, Inputs: x.Cols}
		params := slices.Concat(c.Params.Floats("log_variance", "log_lengthscales"), x.Data, c.Params.Floats("log_noise"))
		bound := NewCollapsed(points, inMemory(x, c.Inputs.Floats("y")), 1)
		c.Tolerance = 1e-6
		c.Check(t, "log_marginal", -must(bound.Loss(t.Context(), make([]float64, len(params)), params)))
		mean, _ := marginals(bound.Posterior(), c.Inputs.Matrix("x_test"))
		c.Check(t, "test_mean", mean...)
	})
}

func TestInducingAtEveryRowIsFullVIReference(t *testing.T) {
	for _, name := range []string{"vi_probit", "vi_logit"} {
		reference.Run(t, "non_gaussian.json", name, func(t *testing.T, c reference.Case) {
			x, kind := c.Inputs.Matrix("x"), must(lik.Parse(c.Inputs.Text("likelihood")))
			points := Points{Kernel: cov.New(must(cov.Parse(c.Inputs.Text("kernel"))), x.Cols, false), Count: x.Rows, Inputs: x.Cols}
			s := NewStochastic(points, kind, 1, 1)
			params := s.Problem(slices.Concat(c.Params.Theta(), x.Data), nil, 1).Params
			grad, n, loss := make([]float64, len(params)), s.box.Len(), 0.0
			for range 50 {
				loss = must(s.Gradient(grad, params, batchOf(x, c.Inputs.Floats("y"))))
				vector.Axpy(params[n:], grad[n:], -0.7)
			}
			c.Tolerance = 1e-4 // for the coarser quadrature
			c.Check(t, "elbo", -loss)
			c.Check(t, "mean", s.out.Mean.Data...)
			c.Check(t, "var", s.out.Variance.Data...)
		})
	}
}

func TestFourierFeaturesApproachTheExactGP(t *testing.T) {
	x, y := table(10, 1, lik.Gaussian)
	loss := func(f Features, params ...float64) float64 {
		return must(NewCollapsed(f, inMemory(x, y), 1).Loss(t.Context(), make([]float64, len(params)), params))
	}
	points := Points{Kernel: cov.New(cov.Spec{Family: family.Matern52}, 1, false), Count: x.Rows, Inputs: 1}
	exact := loss(points, slices.Concat([]float64{0.2, 0.1}, x.Data, []float64{-2})...)
	bound := loss(Additive{FourierBasis{Order: 3, Frequencies: 60, From: -8, To: 8}}, 0.2, 0.1, -2)
	if gap := bound - exact; gap < 0 || gap > 1e-3 {
		t.Errorf("the bound is %g below the evidence", gap)
	}
}

func TestLayerGradientWithSeveralFunctions(t *testing.T) {
	x, _ := table(6, 2, lik.Gaussian)
	points, params := randomPoints("rbf", 4, 2)
	q := Gaussians{Mean: reference.Random(3, 4, 4)}
	for f := range uint64(3) {
		q.Excess = append(q.Excess, reference.Random(4, 4, 5+f))
		linalg.Symmetrize(q.Excess[f])
	}
	l, d := Layer{Prior: NewPrior(points, 1)}, Moments{reference.Random(3, 6, 8), reference.Random(3, 6, 9)}
	loss := func() float64 {
		var out Moments
		must(0, l.Factor(params))
		l.Forward(&out, q, x)
		return vector.Dot(out.Mean.Data, d.Mean.Data) + vector.Dot(out.Variance.Data, d.Variance.Data)
	}
	want, grad := reference.Differences(params, loss), make([]float64, len(params))
	loss()
	l.Backward(grad, q, d)
	reference.Close(t, "gradient", grad, want, 1e-6)
}

func TestBoxHoldsParametersAtTheirBounds(t *testing.T) {
	var b Box
	b.Append([]float64{0, 0, 0, 0}, []float64{1, 1, 1, 1})
	params, grad := []float64{-1, -1, 2, 0.5, 9}, []float64{1, -1, -1, 1, 1}
	b.Hold(grad, params)
	reference.Close(t, "clamped", b.Clamp(params), []float64{0, 0, 1, 0.5}, 0)
	reference.Close(t, "held", grad, []float64{0, -1, 0, 1, 1}, 0)
}

func TestCentres(t *testing.T) {
	x := linalg.Column([]float64{5, 0, 5, 0.2, 5.2, 0})
	reference.Close(t, "distinct rows", must(Centres(t.Context(), x, 5, 1, 1)).Data, []float64{5, 0, 0.2, 5.2}, 0)
	two := must(Centres(t.Context(), x, 2, 1, 1)).Data
	slices.Sort(two)
	reference.Close(t, "cluster means", two, []float64{0.2 / 3, 15.2 / 3}, 1e-12)
}

func TestGetRefusesBadArrays(t *testing.T) {
	points, params := randomPoints("rbf", 2, 2)
	prior := NewPrior(points, 1)
	p := NewPosterior(must(prior, prior.Factor(params)), NewGaussians(1, 2))
	for name, spoil := range map[string]func(a *modelfile.Archive){
		"":                  func(*modelfile.Archive) {},
		"singular root":     func(a *modelfile.Archive) { modelfile.Put(a, "root", []float64{1, 0, 1, 0}, 2, 2) },
		"negative variance": func(a *modelfile.Archive) { modelfile.Put(a, "excess", []float64{0, 0, 0, -2}, 1, 2, 2) },
		"long mean":         func(a *modelfile.Archive) { modelfile.Put(a, "mean", []float64{0, 0, 0}, 1, 3) },
		"no points":         func(a *modelfile.Archive) { modelfile.Put(a, "inducing", []float64{}, 0, 2) },
		"huge theta":        func(a *modelfile.Archive) { modelfile.Put(a, "theta", []float64{1e3, 0, 0}) },
	} {
		a := modelfile.New("gp")
		p.PutPoints(a, "")
		spoil(a)
		if _, err := GetPoints(a, "", points.Kernel, 2, 1); (err == nil) != (name == "") {
			t.Errorf("%q gives the error %v", name, err)
		}
	}
}

// BenchmarkStep times whole training steps, with the batches and the optimizers.
func BenchmarkStep(b *testing.B) {
	const inputs = 9
	for _, kind := range []*lik.Family{lik.Gaussian, lik.Probit} {
		x, y := table(10000, inputs, kind)
		data := must(svi.Encode(b.Context(), svi.InMemory(mat.NewDense(x.Rows, inputs, x.Data), mat.NewVecDense(len(y), y)),
			svi.Encoding[float64]{Inputs: inputs, Targets: 1, Encode: func(x, y, rawX, rawY []float64) { copy(x, rawX); copy(y, rawY) }}))
		b.Run(kind.String(), func(b *testing.B) {
			points, start := randomPoints("rbf", 100, inputs)
			p := NewStochastic(points, kind, 1, 1).Problem(start, kind.Initial(), 10)
			p.Groups[0].FrozenSteps = 0
			b.ReportAllocs()
			b.ResetTimer()
			must(svi.Train(b.Context(), data, p, svi.Config{Batch: 200, Steps: b.N, Threads: 1}))
		})
	}
}
