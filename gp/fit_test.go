package gp_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/gp"
	"github.com/arcgp/arcgp/internal/numtest/reference"
	"github.com/arcgp/arcgp/svi"
)

type table struct{ x, y *mat.Dense }

// generate returns n rows of two normal inputs, with targets f(inputs, e) for a normal e.
func generate(n int, seed uint64, f func(x []float64, e float64) float64) table {
	d := table{mat.NewDense(n, 2, reference.Random(n, 2, seed).Data), mat.NewDense(n, 1, reference.Random(n, 1, ^seed).Data)}
	for i := range n {
		d.y.Set(i, 0, f(d.x.RawRowView(i), d.y.At(i, 0)))
	}
	return d
}

// wave ignores the second input.
func wave(x []float64, e float64) float64 { return math.Sin(2*x[0]) + 0.1*e }

// waveFor returns wave, or its signs, as suits the likelihood.
func waveFor(l gp.Likelihood, n int) table {
	if !l.Classifies() {
		return generate(n, 1, wave)
	}
	return generate(n, 1, func(x []float64, e float64) float64 { return (1 + math.Copysign(1, wave(x, 5*e))) / 2 })
}

func (d table) data() *svi.Data { return svi.InMemory(d.x, d.y) }

func (d table) rows(from, to int) table {
	return table{mat.DenseCopyOf(d.x.Slice(from, to, 0, d.x.RawMatrix().Cols)), mat.DenseCopyOf(d.y.Slice(from, to, 0, 1))}
}

func fit(t *testing.T, d table, c gp.Config) *gp.Model {
	t.Helper()
	m, err := gp.Fit(t.Context(), d.data(), c)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func evaluate(t *testing.T, m *gp.Model, d table) (*gp.Prediction, gp.Score) {
	t.Helper()
	p, err := m.Evaluate(t.Context(), d.x, d.y)
	if err != nil {
		t.Fatal(err)
	}
	return p, p.Scores[0]
}

func trainsForAccuracy(t *testing.T) {
	if testing.Short() {
		t.Skip("trains for accuracy")
	}
}

func mustMention(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got error %v, want one that says %q", err, words)
	}
}

func noticed(m *gp.Model, words string) bool {
	return strings.Contains(strings.Join(m.Report().Notices, "\n"), words)
}

// eachDenseMethod calls f with a short fit's settings for each method that keeps all rows.
func eachDenseMethod(t *testing.T, f func(t *testing.T, c gp.Config)) {
	for _, c := range []gp.Config{
		{Method: gp.Exact{}, Kernel: gp.Sum(gp.Periodic(), gp.Linear())},
		{Method: gp.CG{}},
		{Method: gp.Laplace{}, Likelihood: gp.StudentT()},
		{Method: gp.EP{}, Likelihood: gp.Logit()},
		{Method: gp.VI{}, Likelihood: gp.Probit(), Kernel: gp.ArcCosine(1)},
	} {
		c.Training.Steps = 2
		t.Run(c.Method.String(), func(t *testing.T) { f(t, c) })
	}
}

func TestRefusals(t *testing.T) {
	values, labels := waveFor(gp.Gaussian(), 10), waveFor(gp.Probit(), 10)
	three := generate(10, 1, func(_ []float64, e float64) float64 { return 1 + math.Copysign(1, e) })
	large := table{mat.NewDense(20000, 1, nil), mat.NewDense(20000, 1, nil)}
	for words, c := range map[string]struct {
		data   table
		config gp.Config
	}{
		"not probit; the method laplace, ep, vi": {labels, gp.Config{Method: gp.Exact{}, Likelihood: gp.Probit()}},
		"not student-t; the method laplace, vi":  {values, gp.Config{Method: gp.EP{}, Likelihood: gp.StudentT()}},
		"not softmax; the method svgp would":     {three, gp.Config{Method: gp.VI{}, Likelihood: gp.Softmax()}},
		"try the method dgp":                     {values, gp.Config{Likelihood: gp.Heteroscedastic()}},
		"limit is 1.0 GiB; the method cg, sgpr":  {large, gp.Config{Method: gp.Exact{}, Memory: 1 << 30}},
		"with its default settings it would":     {large, gp.Config{Method: gp.SGPR{Inducing: 20000}, Memory: 1 << 30}},
		"use softmax":                            {three, gp.Config{Likelihood: gp.Logit()}},
		"row 0 (counting from 0)":                {values, gp.Config{Likelihood: gp.Probit()}},
		"one column of class indices":            {table{labels.x, labels.x}, gp.Config{Likelihood: gp.Probit()}},
		`unknown name "arccos3"`:                 {values, gp.Config{Kernel: gp.Sum(gp.RBF(), gp.ArcCosine(3))}},
		"negative":                               {values, gp.Config{Memory: -1}},
		"NaN at row 0":                           {generate(3, 1, func([]float64, float64) float64 { return math.NaN() }), gp.Config{}},
	} {
		_, err := gp.Fit(t.Context(), c.data.data(), c.config)
		mustMention(t, err, words)
	}
	_, err := gp.Fit(t.Context(), nil, gp.Config{})
	mustMention(t, err, "no training data")
}

func TestDefaultMethod(t *testing.T) {
	for l, want := range map[gp.Likelihood]string{gp.Gaussian(): "exact", gp.Probit(): "ep", gp.StudentT(): "vi", gp.Softmax(): "svgp"} {
		if got := fit(t, waveFor(l, 6), gp.Config{Likelihood: l, Training: svi.Config{Steps: 1}}).Report().Method; got != want {
			t.Errorf("the default for %s is %s, want %s", l, got, want)
		}
	}
}

func TestBudgetsAndCancellation(t *testing.T) {
	eachDenseMethod(t, func(t *testing.T, c gp.Config) {
		d := waveFor(c.Likelihood, 20)
		if m := fit(t, d, c); m.Report().Steps != 2 || !noticed(m, "had not converged") {
			t.Errorf("with two steps: %+v", m.Report())
		}
		c.Training = svi.Config{Time: time.Nanosecond}
		if m := fit(t, d, c); m.Report().Steps != 0 || !noticed(m, "had not converged") {
			t.Errorf("with no time: %+v", m.Report())
		}

		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		c.Training = svi.Config{Progress: func(p svi.Progress) {
			if p.Stage != "cg" { // it has no model before it solves
				cancel()
			}
		}}
		m, err := gp.Fit(ctx, d.data(), c)
		if m == nil || !errors.Is(err, context.Canceled) {
			t.Fatalf("cancelled in progress: got %v, %v", m, err)
		}
		evaluate(t, m, d)
		if m, err := gp.Fit(ctx, d.data(), c); m != nil || !errors.Is(err, context.Canceled) {
			t.Errorf("cancelled beforehand: got %v, %v", m, err)
		}
		if _, err := m.Predict(ctx, d.x); !errors.Is(err, context.Canceled) {
			t.Errorf("cancelled prediction: got %v", err)
		}
	})
}

func TestThreadsChangeNoBit(t *testing.T) {
	n := 210
	if testing.Short() {
		n = 20
	}
	eachDenseMethod(t, func(t *testing.T, c gp.Config) {
		var files [][]byte
		for _, c.Training.Threads = range []int{1, 3} {
			files = append(files, save(t, fit(t, waveFor(c.Likelihood, n), c)))
		}
		if !slices.Equal(files[0], files[1]) {
			t.Error("the model files differ")
		}
	})
}

func TestTinyTables(t *testing.T) {
	eachDenseMethod(t, func(t *testing.T, c gp.Config) {
		for n := 1; n <= 3; n++ {
			m := fit(t, waveFor(c.Likelihood, n), c)
			if _, s := evaluate(t, m, waveFor(c.Likelihood, 5)); math.IsNaN(s.MNLL - s.MNLL) {
				t.Errorf("%d rows give %+v", n, s)
			}
		}
	})
}

func TestSeveralTargets(t *testing.T) {
	first, second := generate(25, 1, wave), generate(25, 1, func(x []float64, e float64) float64 { return 100*x[1] + 30*e })
	both := table{first.x, new(mat.Dense)}
	both.y.Augment(first.y, second.y)
	got, _ := evaluate(t, reload(t, fit(t, both, gp.Config{})), both)
	for j, d := range []table{first, second} {
		want, _ := evaluate(t, fit(t, d, gp.Config{}), d)
		reference.Close(t, "log density", mat.Col(nil, j, got.LogDensity), want.LogDensity.RawMatrix().Data, 1e-6)
	}
}

func TestLearnsAwkwardFunctions(t *testing.T) {
	trainsForAccuracy(t)
	outliers := func(x []float64, e float64) float64 { return wave(x, e) + 1000*math.Trunc(e/1.6) }
	fast := func(x []float64, e float64) float64 { return wave([]float64{5 * x[0]}, e) }
	for name, c := range map[string]struct {
		config       gp.Config
		train, truth func(x []float64, e float64) float64
		shift, rmse  float64
	}{
		"outliers, Laplace":  {gp.Config{Method: gp.Laplace{}, Likelihood: gp.StudentT()}, outliers, wave, 0, 0.2},
		"outliers, VI":       {gp.Config{Method: gp.VI{}, Likelihood: gp.StudentT()}, outliers, wave, 0, 0.2},
		"short length scale": {gp.Config{}, fast, fast, 0, 0.25},
		"period, far away":   {gp.Config{Kernel: gp.Periodic()}, fast, fast, 3, 0.2},
		"little memory":      {gp.Config{Method: gp.CG{}, Memory: 500 << 10}, wave, wave, 0, 0.15},
	} {
		m, test := fit(t, generate(200, 1, c.train), c.config), generate(300, 2, func(x []float64, e float64) float64 {
			x[0] += c.shift
			return c.truth(x, e)
		})
		if _, s := evaluate(t, m, test); !(s.RMSE <= c.rmse && s.Coverage95 >= 0.88) {
			t.Errorf("%s: got %+v from %+v", name, s, m.Report())
		}
	}
}

func TestCopiedRowsLeaveTheNoise(t *testing.T) {
	d := generate(30, 1, func(x []float64, e float64) float64 { return wave(x, 3*e) })
	twice := table{new(mat.Dense), new(mat.Dense)}
	twice.x.Stack(d.x, d.x)
	twice.y.Stack(d.y, d.y)
	p, _ := evaluate(t, fit(t, twice, gp.Config{}), d)
	if sd := math.Sqrt(p.Variance.At(0, 0) - p.LatentVariance.At(0, 0)); sd < 0.2 || sd > 0.6 {
		t.Errorf("the noise sd is %g, want about 0.3", sd)
	}
}

func TestRelevance(t *testing.T) {
	d := generate(40, 1, wave)
	x := new(mat.Dense)
	x.Augment(d.x, mat.NewDense(40, 1, nil))
	r := fit(t, table{x, d.y}, gp.Config{}).Report().Relevance
	if r[0] < 0.9 || r[2] != 0 || math.Abs(r[0]+r[1]-1) > 1e-12 {
		t.Errorf("the relevance of a used, an unused and a constant input is %v", r)
	}
}

// A fit with no time to learn the noise must not take it for small.
func TestHastyFitIsNotTooSure(t *testing.T) {
	noise := func(_ []float64, e float64) float64 { return e }
	train, test := generate(60, 1, noise), generate(200, 2, noise)
	for _, method := range []gp.Method{gp.Exact{}, gp.SGPR{Inducing: 8}, gp.VFF{Inducing: 4}} {
		m := fit(t, train, gp.Config{Method: method, Training: svi.Config{Time: time.Nanosecond}})
		if _, s := evaluate(t, m, test); s.Coverage95 < 0.8 {
			t.Errorf("the intervals of %s hold %.2f of the rows", method, s.Coverage95)
		}
	}
}
