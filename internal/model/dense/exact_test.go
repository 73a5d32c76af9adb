package dense

import (
	"math"
	"testing"

	"github.com/arcgp/arcgp/internal/model/cov"
	"github.com/arcgp/arcgp/internal/model/cov/family"
	"github.com/arcgp/arcgp/internal/model/lik"
	"github.com/arcgp/arcgp/internal/num/linalg"
	"github.com/arcgp/arcgp/internal/numtest/reference"
)

func TestReferenceExact(t *testing.T) {
	reference.Run(t, "exact_gp.json", "", func(t *testing.T, c reference.Case) {
		spec, err := cov.Parse(c.Inputs.Text("kernel"))
		if err != nil {
			t.Fatal(err)
		}
		x, xTest, params := c.Inputs.Matrix("x"), c.Inputs.Matrix("x_test"), c.Params.Theta()
		fn, grad := cov.New(spec, x.Cols, false), make([]float64, len(params))
		r := NewRegression(fn, x, c.Inputs.Floats("y"), 0)
		value, err := r.Evidence(t.Context(), grad, params)
		if err != nil || r.Jitter() != 0 {
			t.Fatalf("got %v with jitter %g", err, r.Jitter())
		}
		c.Check(t, "log_marginal", value)
		reference.Close(t, "gradient", grad, c.Expected.Object("gradient").Theta(), c.Tolerance)

		q, err := NewPosterior(fn, params[:fn.NumParams()], x, r.Sites(), 0)
		if err != nil {
			t.Fatal(err)
		}
		mean, variance := make([]float64, xTest.Rows), make([]float64, xTest.Rows)
		q.Latent(linalg.Column(mean), linalg.Column(variance), xTest)
		c.Check(t, "test_mean", mean...)
		c.Check(t, "test_var", variance...)
		mean, covariance := q.Joint(xTest, 0)
		c.Check(t, "test_mean", mean...)
		c.Check(t, "test_cov", covariance.Data...)
	})
}

func TestRegressionGradientMatchesDifferences(t *testing.T) {
	fn := cov.New(cov.Spec{Family: family.ArcCos1}, 2, true)
	r := NewRegression(fn, reference.Random(15, 2, 1), reference.Random(15, 1, 2).Data, 1)
	params := append(fn.Initial(), -1)
	evidence := func(grad []float64) float64 {
		value, err := r.Evidence(t.Context(), grad, params)
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
	grad := make([]float64, len(params))
	evidence(grad)
	reference.Close(t, "gradient", grad, reference.Differences(params, func() float64 { return evidence(nil) }), 1e-7)
}

func TestSingularCovarianceGetsJitter(t *testing.T) {
	fn, x := cov.New(cov.Spec{Family: family.RBF}, 1, false), linalg.Column([]float64{0, 0, 1, 1})
	r := NewRegression(fn, x, []float64{1, 1, -1, -1}, 1)
	if _, err := r.Evidence(t.Context(), nil, []float64{0, 0, -40}); err != nil || r.Jitter() == 0 {
		t.Fatalf("got %v with jitter %g", err, r.Jitter())
	}
	sites := r.Sites()
	for i := range sites.Precision {
		sites.Precision[i] = math.Exp2(120) // as if the jitter had been forgotten
	}
	q, err := NewPosterior(fn, []float64{0, 0}, x, sites, 1)
	if err != nil || q.Jitter == 0 {
		t.Fatalf("got %+v, %v", q, err)
	}
	mean, _ := q.Joint(x, 1)
	reference.Close(t, "mean", mean, []float64{1, 1, -1, -1}, 1e-4)
}

func BenchmarkEvidence(b *testing.B) {
	const n, inputs = 3000, 9
	fn := cov.New(cov.Spec{Family: family.RBF}, inputs, false)
	r := NewRegression(fn, reference.Random(n, inputs, 1), reference.Random(n, 1, 2).Data, 1)
	params := append(fn.Initial(), math.Log(0.1))
	grad := make([]float64, len(params))
	for b.Loop() {
		if _, err := r.Evidence(b.Context(), grad, params); err != nil {
			b.Fatal(err)
		}
	}
}

func TestWeightsAreRepeatsUnderKnownNoise(t *testing.T) {
	fn, x, y := problem(4, lik.Gaussian)
	params := append(fn.Initial(), -2)
	weighted := NewRegression(fn, x, y, 1)
	weighted.Rows = lik.Rows{Weight: []float64{1, 3, 1, 2}, Known: []float64{0, 0.2, 1, 0}}
	var manyX, manyY cov.Matrix
	repeats := []int{0, 1, 1, 1, 2, 3, 3}
	linalg.Gather(&manyX, x, repeats)
	linalg.Gather(&manyY, linalg.Column(y), repeats)
	repeated := NewRegression(fn, manyX, manyY.Data, 1)
	repeated.Rows.Known = []float64{0, 0.2, 0.2, 0.2, 1, 0, 0}
	evidence := func(r *Regression, grad []float64) float64 {
		value, err := r.Evidence(t.Context(), grad, params)
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
	grad := make([]float64, len(params))
	reference.Close(t, "evidence", []float64{evidence(weighted, grad)}, []float64{evidence(repeated, nil)}, 1e-10)
	reference.Close(t, "gradient", grad, reference.Differences(params, func() float64 { return evidence(repeated, nil) }), 1e-7)
}
