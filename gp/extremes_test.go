package gp_test

import (
	"io"
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/gp"
	"github.com/arcgp/arcgp/svi"
)

func errorOf[T any](_ T, err error) error { return err }

func TestEmptyModelsReturnErrors(t *testing.T) {
	ctx, d := t.Context(), generate(3, 1, wave)
	for _, m := range []*gp.Model{nil, {}} {
		_, _, gradientErr := m.Gradient(ctx, d.x, 0)
		for i, err := range []error{
			errorOf(m.Predict(ctx, d.x)), errorOf(m.WithNoiseSD([]float64{1}).Evaluate(ctx, d.x, d.y)), m.Save(io.Discard),
			errorOf(m.Draw(1)), errorOf(m.DrawAt(ctx, d.x, 0, 1, 1)), errorOf(m.Covariance(ctx, d.x, 0)), gradientErr,
			errorOf(m.Add(ctx, d.data())), errorOf(m.Continue(ctx, d.data(), svi.Config{})),
		} {
			if err == nil || m.Report().Method != "" {
				t.Errorf("call %d on the model %v gave no error", i, m)
			}
		}
	}
	for _, f := range []*gp.Function{nil, {}} {
		if errorOf(f.At(ctx, d.x)) == nil || errorOf(f.Gradient(ctx, d.x, 0)) == nil {
			t.Errorf("the function %v gave no error", f)
		}
	}
	if errorOf(new(gp.Distribution).Above(ctx, 0)) == nil {
		t.Error("an empty distribution gave no error")
	}
}

func TestSDScalesWithExtremeTargets(t *testing.T) {
	d := generate(20, 1, wave)
	for _, c := range []gp.Config{
		{Method: gp.Exact{}}, {Method: gp.CG{}}, {Method: gp.SGPR{}}, {Method: gp.SVGP{}}, {Method: gp.VFF{Inducing: 4}},
		{Method: gp.VI{}, Likelihood: gp.StudentT()}, {Method: gp.Laplace{}, Likelihood: gp.StudentT()},
	} {
		c.Training.Steps = 1
		want, _ := evaluate(t, fit(t, d, c), d)
		for _, unit := range []float64{1e-200, 1e200} {
			scaled := table{d.x, new(mat.Dense)}
			scaled.y.Scale(unit, d.y)
			got, _ := evaluate(t, fit(t, scaled, c), scaled)
			sd := got.SD.At(0, 0) / unit / math.Sqrt(want.Variance.At(0, 0))
			latent := got.LatentSD.At(0, 0) / unit / math.Sqrt(want.LatentVariance.At(0, 0))
			if !(math.Abs(sd-1) < 0.01 && math.Abs(latent-1) < 0.01) {
				t.Errorf("%s in units of %g: the sds are off by factors of %g and %g", c.Method, unit, sd, latent)
			}
		}
	}
}
