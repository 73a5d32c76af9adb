package dgp

import (
	"bytes"
	"context"
	"errors"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/gp"
	"github.com/arcgp/arcgp/internal/modelfile"
	"github.com/arcgp/arcgp/svi"
)

func saved(t *testing.T, m *Model) []byte {
	t.Helper()
	var b bytes.Buffer
	if err := m.Save(&b); err != nil {
		t.Fatal(err)
	}
	return b.Bytes()
}

func reload(t *testing.T, m *Model) *Model {
	t.Helper()
	loaded, err := Load(bytes.NewReader(saved(t, m)))
	if err != nil {
		t.Fatal(err)
	}
	return loaded
}

// rowOf returns all that p says of row i.
func rowOf(p *gp.Prediction, i int) (values []float64) {
	for _, m := range []*mat.Dense{p.Mean, p.Variance, p.LatentVariance, p.Lower95, p.Upper95, p.Probabilities, p.LogDensity} {
		if m != nil {
			values = append(values, m.RawRowView(i)...)
		}
	}
	return values
}

// TestRowsAreIndependent predicts each row among others, one of them absurd, and
// then alone from the saved model.
func TestRowsAreIndependent(t *testing.T) {
	rows := 110
	if testing.Short() {
		rows = 5
	}
	for name, c := range map[string]struct {
		law
		Config
	}{
		"default":         {skewed, Config{}},
		"classes":         {thirds, Config{Likelihood: gp.Softmax(), Hidden: []int{3, 2}, Omega: OmegaLearned}},
		"student-t":       {noisy, Config{Preset: Paper, Likelihood: gp.StudentT(), Kernel: gp.Matern12(), Omega: OmegaResampled}},
		"heteroscedastic": {noisy, Config{Preset: Paper, Likelihood: gp.Heteroscedastic(), Hidden: []int{}}},
		"squares":         {noisy, Config{Preset: Paper, Kernel: gp.ArcCosine(2), Hidden: []int{2, 2, 2}}},
	} {
		m, test := fit(t, c.draw(12, 2, 1), brief(c.Config)), c.draw(rows, 2, 2)
		test.x.Set(1, 0, -1e300)
		all, loaded := evaluate(t, m, test), reload(t, m)
		for i := range rows {
			alone := evaluate(t, loaded, table{mat.DenseCopyOf(test.x.Slice(i, i+1, 0, 2)), mat.DenseCopyOf(test.y.Slice(i, i+1, 0, 1))})
			got, want := rowOf(alone, 0), rowOf(all, i)
			if !slices.Equal(got, want) || slices.ContainsFunc(got, func(v float64) bool { return math.IsInf(v, 0) }) {
				t.Fatalf("%s: row %d is %v alone and %v among others", name, i, got, want)
			}
		}
	}
}

// TestIntervalsMatchTheDensity integrates the density that Evaluate gives.
func TestIntervalsMatchTheDensity(t *testing.T) {
	trains(t)
	for name, c := range map[string]struct {
		law
		gp.Likelihood
	}{"varying": {noisy, gp.Heteroscedastic()}, "logarithm": {skewed, gp.Gaussian()}} {
		m := fit(t, c.draw(200, 2, 1), Config{Likelihood: c.Likelihood, Ensemble: 2, Training: svi.Config{Steps: 500}})
		const n = 8000
		grid := table{mat.NewDense(n, 2, slices.Repeat([]float64{0.5, 2.1}, n)), mat.NewDense(n, 1, nil)}
		p := evaluate(t, m, grid)
		mean, sd, lower, upper := p.Mean.At(0, 0), math.Sqrt(p.Variance.At(0, 0)), p.Lower95.At(0, 0), p.Upper95.At(0, 0)
		step := 40 * sd / n
		grid.y.Apply(func(i, _ int, _ float64) float64 { return mean + step*float64(i-n/2) }, grid.y)
		var below, above, first, second float64
		for i, logDensity := range evaluate(t, m, grid).LogDensity.RawMatrix().Data {
			y, mass := grid.y.At(i, 0), step*math.Exp(logDensity)
			first, second = first+mass*(y-mean)/sd, second+mass*(y-mean)*(y-mean)/(sd*sd)
			if y < lower {
				below += mass
			} else if y > upper {
				above += mass
			}
		}
		between(t, name+": mass below the interval", below, 0.024, 0.026)
		between(t, name+": mass above it", above, 0.024, 0.026)
		between(t, name+": standardised mean", first, -0.02, 0.02)
		between(t, name+": standardised variance", second, 0.95, 1.05)
	}
}

func TestSameBitsOnAnyThreads(t *testing.T) {
	c, train := brief(Config{}), noisy.draw(12, 2, 1)
	if !testing.Short() {
		c, train = Config{Ensemble: 3, Training: svi.Config{Steps: 20, Batch: 1000}}, noisy.draw(3000, 2, 1)
	}
	c.Training.Threads = 1
	want := saved(t, fit(t, train, c))
	c.Training.Threads = 7
	if !bytes.Equal(saved(t, fit(t, train, c)), want) {
		t.Error("seven threads give another model than one")
	}
	c.Training.Seed = 1
	if bytes.Equal(saved(t, fit(t, train, c)), want) {
		t.Error("another seed gives the same model")
	}
}

func TestCancelAndResume(t *testing.T) {
	trains(t)
	train, c := noisy.draw(100, 2, 1), Config{Ensemble: 4, Training: svi.Config{Steps: 200}}
	want := saved(t, fit(t, train, c))
	// Progress follows one member at a time. On two threads the others may all end before
	// it reports again, so only a point within the first member's run is sure to be in time.
	for at, threads := range map[float64]int{0: 2, 0.1: 2, 0.3: 1, 0.8: 1} {
		c.Training.Threads = threads
		var err error
		if c.Training.Checkpoint, err = svi.OpenCheckpoint(filepath.Join(t.TempDir(), "state"), 0); err != nil {
			t.Fatal(err)
		}
		ctx, cancel := context.WithCancel(t.Context())
		last := 0.0
		c.Training.Progress = func(p svi.Progress) {
			between(t, "progress", p.Fraction, last-1e-9, 1)
			last = p.Fraction
			if last > at {
				cancel()
			}
		}
		m, err := Fit(ctx, train.data(), c)
		cancel()
		if m == nil || !errors.Is(err, context.Canceled) {
			t.Fatalf("cancelled at %v: got the error %v, and a model: %t", at, err, m != nil)
		}
		between(t, "RMSE so far", score(t, reload(t, m), train).RMSE, 0, 1.5)
		c.Training.Progress = nil
		if !bytes.Equal(saved(t, fit(t, train, c)), want) {
			t.Errorf("resumed from %v, the model differs", at)
		}
	}
}

func TestTimeBudgetEndsTheFit(t *testing.T) {
	trains(t)
	for _, preset := range []Preset{Auto, Paper} {
		c := Config{Preset: preset, Training: svi.Config{Steps: math.MaxInt32, Time: 50 * time.Millisecond}}
		between(t, "steps", float64(fit(t, noisy.draw(100, 2, 1), c).Report().Steps), 1, 1e6)
	}
}

func TestProgressFollowsEveryMember(t *testing.T) {
	c, ends := brief(Config{Preset: Paper}), 0
	c.Ensemble, c.Training.Threads = 3, 1
	last := svi.Progress{}
	c.Training.Progress = func(p svi.Progress) {
		if p.Step < last.Step {
			ends++
		}
		last = p
	}
	if fit(t, noisy.draw(12, 2, 1), c); ends != 2 || last.Step != c.Training.Steps || last.Fraction < 0.999 {
		t.Errorf("the steps started anew %d times, and ended with %+v", ends, last)
	}
}

func TestNotices(t *testing.T) {
	fromOne := thirds.draw(12, 2, 1)
	fromOne.y.Apply(func(_, _ int, v float64) float64 { return v + 1 }, fromOne.y)
	hasty := brief(Config{Preset: Paper})
	hasty.Training.Time = time.Nanosecond
	for want, m := range map[string]*Model{
		"no training row is of class 0": fit(t, fromOne, brief(Config{Preset: Paper, Likelihood: gp.Softmax()})),
		"ran out at step 1,":            fit(t, fromOne, hasty),
	} {
		if got := m.Report().Notices; len(got) != 1 || !strings.Contains(got[0], want) {
			t.Errorf("got the notices %q, want %q", got, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	good, bad := noisy.draw(10, 2, 1), noisy.draw(10, 2, 1)
	bad.x.Set(3, 1, math.NaN())
	m := fit(t, good, brief(Config{Preset: Paper}))
	fitting := func(train table, c Config) error { _, err := Fit(t.Context(), train.data(), c); return err }
	second := func(_ any, err error) error { return err }
	for want, err := range map[string]error{
		"svgp would work":       fitting(good, Config{Kernel: gp.Periodic()}),
		"or softmax likelihood": fitting(good, Config{Likelihood: gp.Probit()}),
		"must be positive":      fitting(good, Config{Hidden: []int{3, 0}}),
		"samples, not":          fitting(good, Config{Samples: 1 << 30}),
		"TiB of memory":         fitting(good, Config{Features: 1 << 30}),
		"class index":           fitting(good, Config{Likelihood: gp.Softmax()}),
		"targets are nil":       second(Fit(t.Context(), svi.InMemory(good.x, nil), Config{})),
		"from 0":                second(FitEP(t.Context(), svi.InMemory(mat.NewDense(3, 1, nil), mat.NewDense(3, 1, []float64{1, 2, 2})), EPConfig{Likelihood: gp.Probit()})),
		"row 3":                 fitting(bad, Config{}),
		"diverged":              fitting(good, Config{Preset: Paper, Training: svi.Config{LearningRate: 1e30, Steps: 5}}),
		"row 3, column 1":       second(m.Predict(t.Context(), bad.x)),
		"trained on 2":          second(m.Predict(t.Context(), good.y)),
		"no target 1":           second(m.Draw(1).Gradient(t.Context(), good.x, 1)),
		"the model has 2":       second(m.Continue(t.Context(), noisy.draw(5, 3, 1).data(), svi.Config{})),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

// TestLoadChecksTheDescription changes one field of a sound archive at a time.
func TestLoadChecksTheDescription(t *testing.T) {
	file := saved(t, fit(t, noisy.draw(10, 2, 1), brief(Config{Preset: Paper})))
	for _, c := range []struct {
		key   string
		value any
	}{
		{"features", 9}, {"features", 1 << 30}, {"hidden", []int{-1}}, {"hidden", []int{3, 3}}, {"kernel", "matern12"}, {"omega", "other"},
		{"inputs", 3}, {"likelihood", "softmax"}, {"calibration", nil}, {"members", nil}, {"reach", []int{1}}, {"targets", []any{map[string]int{"unit": 0}}},
	} {
		a, err := modelfile.Read(bytes.NewReader(file))
		if err != nil {
			t.Fatal(err)
		}
		var header map[string]any
		if err := a.JSON("ensemble", &header); err != nil {
			t.Fatal(err)
		}
		if member := header["members"].([]any)[0].(map[string]any); member[c.key] != nil {
			member[c.key] = c.value
		} else {
			header[c.key] = c.value
		}
		var damaged bytes.Buffer
		if err := errors.Join(a.PutJSON("ensemble", header), a.Write(&damaged)); err != nil {
			t.Fatal(err)
		}
		if _, err := Load(&damaged); err == nil {
			t.Errorf("loaded a model with %s = %v", c.key, c.value)
		}
	}
}
