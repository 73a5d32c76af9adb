package dense

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/arcgp/arcgp/internal/model/cov"
	"github.com/arcgp/arcgp/internal/model/cov/family"
	"github.com/arcgp/arcgp/internal/model/lik"
	"github.com/arcgp/arcgp/internal/num/linalg"
	"github.com/arcgp/arcgp/internal/numtest/reference"
)

var methods = map[string]Method{"laplace": Laplace, "ep": EP, "vi": VI}

func evidence(t *testing.T, in *Inference, params []float64) (value float64, grad []float64) {
	t.Helper()
	grad = make([]float64, len(params))
	value, err := in.Evidence(t.Context(), grad, params)
	if err != nil || !in.Converged() {
		t.Fatalf("got %v, converged %t", err, in.Converged())
	}
	return value, grad
}

// solve returns a method's results for a case, under the reference files' names.
func solve(t *testing.T, m Method, c reference.Case) map[string][]float64 {
	t.Helper()
	spec, specErr := cov.Parse(c.Inputs.Text("kernel"))
	kind, kindErr := lik.Parse(c.Inputs.Text("likelihood"))
	if err := errors.Join(specErr, kindErr); err != nil {
		t.Fatal(err)
	}
	x, xTest, y, params := c.Inputs.Matrix("x"), c.Inputs.Matrix("x_test"), c.Inputs.Floats("y"), c.Params.Theta()
	fn := cov.New(spec, x.Cols, false)
	in := NewInference(m, fn, kind, x, y, 0)
	in.tolerance = 1e-9
	value, grad := evidence(t, in, params)
	q, err := NewPosterior(fn, params[:fn.NumParams()], x, in.Sites(), 0)
	if err != nil {
		t.Fatal(err)
	}
	mean, variance, prob := make([]float64, xTest.Rows), make([]float64, xTest.Rows), make([]float64, xTest.Rows)
	q.Latent(linalg.Column(mean), linalg.Column(variance), xTest)
	_, joint := q.Joint(xTest, 0)
	for i := range prob {
		reference.Close(t, "joint variance", joint.Row(i)[i:i+1], variance[i:i+1], 1e-12)
		if kind.Classifies() {
			prob[i] = math.Exp(in.likelihood.LogPredictive(1, mean[i], variance[i]))
		}
	}
	kl := -value
	for i := range y {
		expected, _, _ := lik.Expected(in.likelihood, hermite(), y[i], in.mean[i], in.variance[i], nil)
		kl += expected
	}
	logDet := func(w []float64) float64 {
		if err := in.factor.set(t.Context(), in.k, w, nil); err != nil {
			t.Fatal(err)
		}
		return in.factor.logDet()
	}
	return map[string][]float64{
		"log_marginal_clipped_w": {value + (logDet(q.Precision)-logDet(positivePart(q.Precision)))/2},

		"log_marginal": {value}, "elbo": {value}, "kl": {kl}, "gradient": grad,
		"w": q.Precision, "site_tau": q.Precision, "site_nu": in.shifts(q.Precision),
		"mean": in.mean, "var": in.variance, "test_mean": mean, "test_var": variance, "test_prob": prob,
	}
}

func TestReferenceNonGaussian(t *testing.T) {
	reference.Run(t, "non_gaussian.json", "", func(t *testing.T, c reference.Case) {
		name, _, _ := strings.Cut(c.Name, "_")
		got := solve(t, methods[name], c)
		for _, key := range c.Expected.Keys() {
			if key == "gradient" {
				reference.Close(t, key, got[key], c.Expected.Object(key).Theta(), c.Tolerance)
			} else {
				c.Check(t, key, got[key]...)
			}
		}
	})
}

func TestReferenceProbitTruth(t *testing.T) {
	reference.Run(t, "probit_truth.json", "", func(t *testing.T, c reference.Case) {
		miss := make(map[string]float64) // how far each evidence is below the true one
		for name, m := range methods {
			got := solve(t, m, c)
			for _, key := range c.Expected.Object(name).Keys() {
				reference.Close(t, name+" "+key, got[key], c.Expected.Floats(name+"/"+key), 1e-6)
			}
			miss[name] = c.Expected.Float("log_marginal") - got["log_marginal"][0]
		}
		if miss["vi"] < -c.Tolerance || math.Abs(miss["ep"]) > math.Abs(miss["laplace"])+c.Tolerance {
			t.Errorf("the evidences fall short by %v; VI's should be a lower bound, and EP's closer than Laplace's", miss)
		}
	})
}

// problem returns noisy targets with two outliers, or their signs.
func problem(n int, kind *lik.Family) (fn *cov.Function, x cov.Matrix, y []float64) {
	x, y = reference.Random(n, 2, 1), reference.Random(n, 1, 2).Data
	for i := range y {
		y[i] = math.Sin(2*x.Data[2*i]) + 0.2*y[i]
		if i < 2 {
			y[i] += 3
		}
		if kind.Targets == lik.Counts {
			y[i] = math.Round(math.Exp(y[i]))
		}
		if kind.Classifies() {
			y[i] = math.Copysign(1, y[i])
		}
	}
	return cov.New(cov.Spec{Family: family.Matern32}, 2, true), x, y
}

func TestGaussianNoiseGivesTheExactPosterior(t *testing.T) {
	fn, x, y := problem(20, lik.Gaussian)
	params, want := append(fn.Initial(), -2), make([]float64, fn.NumParams()+1)
	r := NewRegression(fn, x, y, 1)
	wantValue, err := r.Evidence(t.Context(), want, params)
	if err != nil {
		t.Fatal(err)
	}
	for name, m := range methods {
		in := NewInference(m, fn, lik.Gaussian, x, y, 1)
		value, grad := evidence(t, in, params)
		reference.Close(t, name+" evidence", []float64{value}, []float64{wantValue}, 1e-9)
		reference.Close(t, name+" α", in.Sites().Alpha, r.Sites().Alpha, 1e-8)
		reference.Close(t, name+" precision", in.Sites().Precision, r.Sites().Precision, 1e-8)
		if m == EP { // its likelihoods have no parameters
			grad = grad[:fn.NumParams()]
		}
		reference.Close(t, name+" gradient", grad, want[:len(grad)], 1e-8)
	}
}

func TestGradientsMatchDifferences(t *testing.T) {
	for name, m := range methods {
		for _, kind := range lik.Where(lik.Is[lik.Scalar]) {
			if m == EP && !kind.Classifies() {
				continue
			}
			t.Run(fmt.Sprint(name, "/", kind), func(t *testing.T) {
				fn, x, y := problem(12, kind)
				in, params := NewInference(m, fn, kind, x, y, 1), append(fn.Initial(), kind.Initial()...)
				in.tolerance = 1e-10
				if m != EP {
					in.Rows.Weight = slices.Repeat([]float64{1, 0.3, 2}, 4)
				}
				_, grad := evidence(t, in, params)
				want := reference.Differences(params, func() float64 {
					value, _ := evidence(t, in, params)
					return value
				})
				reference.Close(t, "gradient", grad, want, 1e-6)
			})
		}
	}
}

// Nearly separable classes drive the prior variance up, where the plain
// iterations oscillate.
func TestConvergesUnderAWidePrior(t *testing.T) {
	for name, m := range methods {
		for _, kind := range lik.Where(lik.Is[lik.Scalar]) {
			if !kind.Classifies() {
				continue
			}
			t.Run(fmt.Sprint(name, "/", kind), func(t *testing.T) {
				fn, x, y := problem(40, kind)
				evidence(t, NewInference(m, fn, kind, x, y, 1), []float64{8, 1, 1})
			})
		}
	}
}

func TestStops(t *testing.T) {
	fn, x, y := problem(5, lik.Probit)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for name, m := range methods {
		in := NewInference(m, fn, lik.Probit, x, y, 1)
		if _, err := in.Evidence(ctx, fn.Initial(), fn.Initial()); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v when cancelled", name, err)
		}
		in.tolerance = -1
		if _, err := in.Evidence(t.Context(), fn.Initial(), fn.Initial()); err != nil || in.Converged() {
			t.Errorf("%s: got %v, converged %t, for a tolerance out of reach", name, err, in.Converged())
		}
	}
}
