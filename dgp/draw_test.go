package dgp

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/gp"
	"github.com/arcgp/arcgp/svi"
)

// probes are two rows among the data and one outside it.
func probes() *mat.Dense { return mat.NewDense(3, 2, []float64{0.3, -0.7, -1.4, 1.1, 0.5, 2.6}) }

// eachModel covers a plain and a logarithmic target, the three treatments of Ω,
// and ramps. RBF features are smooth, which differences need.
func eachModel(t *testing.T, f func(t *testing.T, m *Model)) {
	t.Helper()
	trains(t)
	training := svi.Config{Steps: 500}
	for name, c := range map[string]struct {
		law
		Config
	}{
		"paper":     {noisy, Config{Preset: Paper, Kernel: gp.Matern52(), Hidden: []int{3, 2}, FeedForward: On, Omega: OmegaPrior, Training: training}},
		"default":   {noisy, Config{Kernel: gp.RBF(), Features: 32, Training: training}},
		"logarithm": {skewed, Config{Kernel: gp.RBF(), Features: 32, Likelihood: gp.Gaussian(), Omega: OmegaLearned, Training: training}},
	} {
		t.Run(name, func(t *testing.T) {
			m := fit(t, c.draw(100, 2, 1), c.Config)
			if m.ensemble.Targets[0].Log != (name == "logarithm") {
				t.Fatalf("the target is seen as %+v", m.ensemble.Targets[0])
			}
			f(t, m)
		})
	}
}

func must[V any](v V, err error) V {
	if err != nil {
		panic(err)
	}
	return v
}

func TestDrawsHaveThePredictiveMoments(t *testing.T) {
	eachModel(t, func(t *testing.T, m *Model) {
		const n = 3000
		p := must(m.Predict(t.Context(), probes()))
		var first, second [3]float64
		for seed := range uint64(n) {
			values := must(m.Draw(seed).At(t.Context(), probes()))
			for i := range first {
				z := (values.At(i, 0) - p.Mean.At(i, 0)) / math.Sqrt(p.LatentVariance.At(i, 0))
				first[i], second[i] = first[i]+z/n, second[i]+z*z/n
			}
		}
		for i := range first { // the prediction's own 100 or so draws set these bounds
			between(t, fmt.Sprint("standardised mean at row ", i), first[i], -0.15, 0.15)
			between(t, fmt.Sprint("standardised sd at row ", i), math.Sqrt(second[i]), 0.85, 1.15)
		}
	})
}

// matchDifferences holds got to the central differences of f at the probes.
func matchDifferences(t *testing.T, name string, got *mat.Dense, step, tolerance float64, f func(x *mat.Dense) *mat.Dense) {
	t.Helper()
	for d := range 2 {
		moved := func(by float64) *mat.Dense {
			x := probes()
			for i := range 3 {
				x.Set(i, d, x.At(i, d)+by)
			}
			return f(x)
		}
		up, down := moved(step), moved(-step)
		for i := range 3 {
			want := (up.At(i, 0) - down.At(i, 0)) / (2 * step)
			slack := tolerance * (mat.Norm(got.RowView(i), 2) + math.Abs(up.At(i, 0)))
			between(t, fmt.Sprintf("%s at row %d, input %d", name, i, d), got.At(i, d), want-slack, want+slack)
		}
	}
}

func TestGradientsMatchDifferences(t *testing.T) {
	eachModel(t, func(t *testing.T, m *Model) {
		dMean, dVariance, err := m.Gradient(t.Context(), probes(), 0)
		if err != nil {
			t.Fatal(err)
		}
		matchDifferences(t, "mean", dMean, 2e-3, 2e-3, func(x *mat.Dense) *mat.Dense { return must(m.Predict(t.Context(), x)).Mean })
		matchDifferences(t, "variance", dVariance, 2e-3, 1e-2, func(x *mat.Dense) *mat.Dense { return must(m.Predict(t.Context(), x)).LatentVariance })
		for seed := range uint64(8) {
			f := m.Draw(seed)
			matchDifferences(t, "draw", must(f.Gradient(t.Context(), probes(), 0)), 1e-6, 1e-6, func(x *mat.Dense) *mat.Dense { return must(f.At(t.Context(), x)) })
		}
	})
}

func TestClassDrawsAverageToTheProbabilities(t *testing.T) {
	trains(t)
	const n = 2000
	m := fit(t, thirds.draw(100, 2, 1), Config{Likelihood: gp.Softmax(), Training: svi.Config{Steps: 300}})
	gap := must(m.Predict(t.Context(), probes())).Probabilities
	gap.Scale(-n, gap)
	for seed := range uint64(n) {
		gap.Add(gap, must(m.Draw(seed).At(t.Context(), probes())))
	}
	between(t, "the greatest gap", max(mat.Max(gap), -mat.Min(gap))/n, 0, 0.08) // three standard errors of 120 draws
}
