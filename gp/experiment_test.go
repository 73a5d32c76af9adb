package gp_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/arcgp/arcgp/gp"
	"github.com/arcgp/arcgp/internal/num/rng"
	"github.com/arcgp/arcgp/internal/numtest/reference"
	"github.com/arcgp/arcgp/svi"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// tall has units unlike the standardised ones.
func tall(x []float64) float64 { return 50 + 7*hill(x) }

// eachExpansion calls f with a loaded model of each method that has draws and gradients.
func eachExpansion(t *testing.T, k gp.Kernel, f func(t *testing.T, m *gp.Model)) {
	d := uniform(rng.New(1), 30, 2, 5, 0.3, tall)
	for _, method := range []gp.Method{gp.Exact{}, gp.SGPR{Inducing: 12}, gp.SVGP{Inducing: 12}} {
		m := reload(t, fit(t, d, gp.Config{Method: method, Kernel: k, Training: svi.Config{Steps: 40}}))
		t.Run(method.String(), func(t *testing.T) { f(t, m) })
	}
}

func TestGradientsMatchDifferences(t *testing.T) {
	eachExpansion(t, kernel(t, "rbf(ard=off)+linear(1)"), func(t *testing.T, m *gp.Model) {
		checkGradients(t, m, mat.NewDense(3, 2, []float64{1, 2, 4.5, 0.3, -1, 6}))
	})
}

func TestDrawsHaveThePosteriorsMoments(t *testing.T) {
	trainsForAccuracy(t)
	eachExpansion(t, gp.Matern52(), func(t *testing.T, m *gp.Model) {
		const draws = 300
		x := mat.NewDense(3, 2, []float64{1, 2, 4.5, 0.3, -3, 9})
		values := mat.NewDense(3, draws, nil)
		for seed := range draws {
			values.SetCol(seed, must(must(m.Draw(uint64(seed))).At(t.Context(), x)).RawMatrix().Data)
		}
		p := must(m.Predict(t.Context(), x))
		for i := range 3 {
			mean, sd := stat.MeanStdDev(values.RawRowView(i), nil)
			wantMean, wantSD := p.Mean.At(i, 0), math.Sqrt(p.LatentVariance.At(i, 0))
			if math.Abs(mean-wantMean) > 0.23*wantSD || math.Abs(sd/wantSD-1) > 0.17 {
				t.Errorf("row %d: the draws are %g ± %g, want %g ± %g", i, mean, sd, wantMean, wantSD)
			}
		}
		alone := must(must(m.Draw(7)).At(t.Context(), x.Slice(1, 2, 0, 2)))
		reference.Close(t, "one row alone", alone.RawRowView(0), []float64{values.At(1, 7)}, 1e-9)
	})
}

func TestAddIsConditioning(t *testing.T) {
	random := rng.New(1)
	d, test := uniform(random, 30, 2, 5, 0.3, tall), uniform(random, 5, 2, 5, 0.3, tall)
	first := fit(t, d.rows(0, 20), gp.Config{})
	before, _ := evaluate(t, first, test)
	m := must(first.Add(t.Context(), d.rows(20, 21).data()))
	m = must(m.Add(t.Context(), d.rows(21, 30).data()))

	// The same, from the first model's joint distribution.
	both := d.rows(20, 30).with(test)
	c := mat.DenseCopyOf(must(first.Covariance(t.Context(), both.x, 0)))
	p, _ := evaluate(t, first, both)
	for i := range 10 {
		c.Set(i, i, p.Variance.At(i, 0))
	}
	var gain, misfit, mean, explained mat.Dense
	if err := gain.Solve(c.Slice(0, 10, 0, 10), c.Slice(0, 10, 10, 15)); err != nil {
		t.Fatal(err)
	}
	misfit.Sub(both.y.Slice(0, 10, 0, 1), p.Mean.Slice(0, 10, 0, 1))
	mean.Mul(gain.T(), &misfit)
	explained.Mul(gain.T(), c.Slice(0, 10, 10, 15))
	for _, m := range []*gp.Model{m, reload(t, m)} {
		got, _ := evaluate(t, m, test)
		for i := range 5 {
			want := []float64{before.Mean.At(i, 0) + mean.At(i, 0), before.LatentVariance.At(i, 0) - explained.At(i, i)}
			reference.Close(t, "moments", []float64{got.Mean.At(i, 0), got.LatentVariance.At(i, 0)}, want, 1e-7)
		}
	}
	if after, _ := evaluate(t, first, test); !mat.Equal(after.Mean, before.Mean) || m.Report().Rows != 30 {
		t.Errorf("the first model changed, or the last has %d rows", m.Report().Rows)
	}
}

func TestContinueMatchesAFreshFit(t *testing.T) {
	for old, n := range map[int]int{1: 25, 15: 25, 400: 420} {
		if n > 100 && testing.Short() {
			continue
		}
		random := rng.New(1)
		d, other := uniform(random, n, 2, 5, 0.3, tall), generate(n, 1, wave)
		both := new(mat.Dense)
		both.Augment(d.y, other.y)
		m := must(gp.Fit(t.Context(), svi.InMemory(d.rows(0, old).x, mat.DenseCopyOf(both.Slice(0, old, 0, 2))), gp.Config{}))
		more := svi.InMemory(d.rows(old, n).x, mat.DenseCopyOf(both.Slice(old, n, 0, 2)))
		m = reload(t, must(reload(t, m).Continue(t.Context(), more, svi.Config{})))
		got := must(m.Predict(t.Context(), d.x))
		want, _ := evaluate(t, fit(t, d, gp.Config{}), d)
		reference.Close(t, "upper bounds", mat.Col(nil, 0, got.Upper95), want.Upper95.RawMatrix().Data, 1e-3)
		if r := m.Report(); r.Rows != n || r.Targets != 2 {
			t.Errorf("got %+v", r)
		}
	}
}

func TestExperimentRefusals(t *testing.T) {
	ctx, d := t.Context(), generate(8, 1, wave)
	brief := svi.Config{Steps: 1}
	m := fit(t, d, gp.Config{Method: gp.CG{}, Training: brief})
	_, err := m.Draw(1)
	mustMention(t, err, "method cg gives no draws")
	_, _, err = m.Gradient(ctx, d.x, 0)
	mustMention(t, err, "method cg gives no draws")
	_, err = m.Continue(ctx, d.data(), brief)
	mustMention(t, err, "method cg cannot take more rows")
	_, err = fit(t, waveFor(gp.Probit(), 8), gp.Config{Method: gp.SVGP{}, Likelihood: gp.Probit(), Training: brief}).Draw(1)
	mustMention(t, err, "has classes")

	m = fit(t, d, gp.Config{Training: brief})
	_, _, err = m.Gradient(ctx, d.x, 1)
	mustMention(t, err, "no target 1")
	_, err = new(gp.Function).At(ctx, d.x)
	mustMention(t, err, "Model.Draw")
	for words, data := range map[string]*svi.Data{
		"no training data":   nil,
		"trained on 2 and 1": svi.InMemory(d.y, d.y),
		"NaN at row 0":       svi.InMemory(d.rows(0, 1).x, mat.NewDense(1, 1, []float64{math.NaN()})),
	} {
		_, err = m.Add(ctx, data)
		mustMention(t, err, words)
		_, err = m.Continue(ctx, data, brief)
		mustMention(t, err, words)
	}
}

func BenchmarkMoreRows(b *testing.B) {
	d := uniform(rng.New(1), 2001, 4, 5, 0.3, tall)
	c := gp.Config{Method: gp.Exact{}, Training: svi.Config{Threads: 1}}
	m, row := must(gp.Fit(b.Context(), d.rows(0, 2000).data(), c)), d.rows(2000, 2001).data()
	for name, f := range map[string]func() (*gp.Model, error){
		"Fit":      func() (*gp.Model, error) { return gp.Fit(b.Context(), d.data(), c) },
		"Continue": func() (*gp.Model, error) { return m.Continue(b.Context(), row, c.Training) },
		"Add":      func() (*gp.Model, error) { return m.Add(b.Context(), row) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				must(f())
			}
		})
	}
}
