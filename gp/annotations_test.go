package gp_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/arcgp/arcgp/gp"
	"github.com/arcgp/arcgp/internal/model"
	"github.com/arcgp/arcgp/internal/num/rng"
	"github.com/arcgp/arcgp/internal/numtest/reference"
	"github.com/arcgp/arcgp/svi"
)

func fitAnnotated(t *testing.T, d table, a svi.Annotations, c gp.Config) *gp.Model {
	t.Helper()
	m, err := gp.Fit(t.Context(), d.data().Annotate(a), c)
	if err != nil {
		t.Fatal(err)
	}
	return reload(t, m)
}

func eachGaussianMethod(t *testing.T, f func(t *testing.T, c gp.Config)) {
	for _, method := range []gp.Method{gp.Exact{}, gp.CG{}, gp.SGPR{Inducing: 20}, gp.SVGP{Inducing: 20}, gp.VFF{Inducing: 12}} {
		c := gp.Config{Method: method}
		if method.String() == "svgp" {
			c.Training.Steps = 200
		}
		t.Run(method.String(), func(t *testing.T) { f(t, c) })
	}
}

func exactWave(x []float64, _ float64) float64 { return wave(x, 0) }

// spoilt returns wave with much more noise in every second row, and each row's noise sd.
func spoilt(n int) (table, []float64) {
	sd := slices.Repeat([]float64{0.02, 3}, n/2)
	i := -1
	return generate(n, 1, func(x []float64, e float64) float64 { i++; return wave(x, 0) + sd[i]*e }), sd
}

func medianError(t *testing.T, m *gp.Model, test table, target int) float64 {
	var errors []float64
	for i, v := range mat.Col(nil, target, must(m.Predict(t.Context(), test.x)).Mean) {
		errors = append(errors, math.Abs(v-test.y.At(i, 0)))
	}
	slices.Sort(errors)
	return errors[len(errors)/2]
}

func TestKnownNoiseAndWeightsDiscountBadRows(t *testing.T) {
	if testing.Short() {
		t.Skip("trains for accuracy")
	}
	d, sd := spoilt(100)
	test := generate(100, 2, exactWave)
	eachGaussianMethod(t, func(t *testing.T, c gp.Config) {
		for name, a := range map[string]svi.Annotations{"noise": {NoiseSD: sd}, "weights": {Weight: slices.Repeat([]float64{1, 1e-4}, 50)}} {
			if got := medianError(t, fitAnnotated(t, d, a, c), test, 0); got > 0.06 {
				t.Errorf("with %s the median error is %.3f", name, got)
			}
		}
	})
}

func TestPredictionsAddKnownNoise(t *testing.T) {
	d, sd := spoilt(20)
	m := fitAnnotated(t, d, svi.Annotations{NoiseSD: sd}, gp.Config{})
	bare, noisy := must(m.Predict(t.Context(), d.x)), must(m.WithNoiseSD(sd).Predict(t.Context(), d.x))
	reference.Close(t, "variance", []float64{noisy.Variance.At(1, 0)}, []float64{bare.Variance.At(1, 0) + 9}, 1e-12)
	_, err := m.WithNoiseSD(sd[1:]).Predict(t.Context(), d.x)
	mustMention(t, err, "19 noise sds for 20 rows")
}

func TestHeavyWeightsLeaveTheNoise(t *testing.T) {
	d := generate(60, 1, wave)
	plain := fit(t, d, gp.Config{})
	heavy := fitAnnotated(t, d, svi.Annotations{Weight: slices.Repeat([]float64{5}, 60)}, gp.Config{})
	reference.Close(t, "noise", []float64{parameter(t, heavy, "noise sd").Value}, []float64{parameter(t, plain, "noise sd").Value}, 1e-3)
	if got, alone := mat.Sum(must(heavy.Predict(t.Context(), d.x)).LatentVariance), mat.Sum(must(plain.Predict(t.Context(), d.x)).LatentVariance); got > alone/3 {
		t.Errorf("five times the weight takes the latent variance from %g to %g", alone, got)
	}
}

func TestAnnotationsAreRefusedByName(t *testing.T) {
	ones := slices.Repeat([]float64{1}, 10)
	for words, c := range map[string]struct {
		a svi.Annotations
		c gp.Config
	}{
		"takes no weights": {svi.Annotations{Weight: ones}, gp.Config{Method: gp.EP{}, Likelihood: gp.Probit()}},
		"known noise":      {svi.Annotations{NoiseSD: ones}, gp.Config{Likelihood: gp.StudentT()}},
		"no logarithm":     {svi.Annotations{LogInputs: []int{0}}, gp.Config{}},
		"not a count":      {svi.Annotations{}, gp.Config{Likelihood: gp.Poisson()}},
	} {
		_, err := gp.Fit(t.Context(), waveFor(c.c.Likelihood, 10).data().Annotate(c.a), c.c)
		mustMention(t, err, words)
	}
}

func TestEachTargetLearnsFromItsOwnRows(t *testing.T) {
	if testing.Short() {
		t.Skip("trains for accuracy")
	}
	d, test := generate(120, 1, wave), generate(100, 2, exactWave)
	y := mat.NewDense(120, 2, slices.Repeat([]float64{math.NaN()}, 240))
	for i := range 120 {
		y.Set(i, i%2, d.y.At(i, 0))
	}
	eachGaussianMethod(t, func(t *testing.T, c gp.Config) {
		m := fitAnnotated(t, table{d.x, y}, svi.Annotations{}, c)
		for target, score := range must(m.Evaluate(t.Context(), d.x, y)).Scores {
			if got := medianError(t, m, test, target); got > 0.08 || score.Rows != 60 || !(score.RMSE < 0.2) {
				t.Errorf("target %d has a median error of %.3f, and the score %+v", target, got, score)
			}
		}
	})
}

// powerLaw returns rows whose logarithms are those of generate.
func powerLaw(n int, seed uint64) table {
	d := generate(n, seed, wave)
	for _, m := range []*mat.Dense{d.x, d.y} {
		m.Apply(func(_, _ int, v float64) float64 { return math.Exp(v) }, m)
	}
	return d
}

var allLogs = svi.Annotations{LogInputs: []int{0, 1}, LogTargets: []int{0}}

func TestLogsGiveALognormal(t *testing.T) {
	ctx, test := t.Context(), powerLaw(5, 2)
	m := fitAnnotated(t, powerLaw(30, 1), allLogs, gp.Config{})
	p, _ := evaluate(t, m, test)
	inLogs, _ := evaluate(t, fit(t, generate(30, 1, wave), gp.Config{}), generate(5, 2, wave))
	quantile, above := must(p.Distribution.Quantiles(ctx, 0.3))[0], must(p.Distribution.Above(ctx, 1))
	for i := range 5 {
		d := distuv.LogNormal{Mu: inLogs.Mean.At(i, 0), Sigma: math.Sqrt(inLogs.Variance.At(i, 0))}
		got := []float64{p.Mean.At(i, 0), p.Variance.At(i, 0), p.Upper95.At(i, 0), p.LogDensity.At(i, 0), quantile.At(i, 0), above.At(i, 0)}
		want := []float64{d.Mean(), d.Variance(), d.Quantile(0.975), d.LogProb(test.y.At(i, 0)), d.Quantile(0.3), d.Survival(1)}
		reference.Close(t, fmt.Sprint("row ", i), got, want, 1e-5)
	}
	covariance := must(m.Covariance(ctx, test.x, 0))
	reference.Close(t, "covariance", []float64{covariance.At(2, 2)}, []float64{p.LatentVariance.At(2, 0)}, 1e-9)
	checkGradients(t, m, test.x)

	_, err := m.Predict(ctx, mat.NewDense(1, 2, []float64{1, 0}))
	mustMention(t, err, "row 0, column 1")
}

func checkGradients(t *testing.T, m *gp.Model, x *mat.Dense) {
	ctx := t.Context()
	check := func(what string, got *mat.Dense, f func() *mat.Dense) {
		want := reference.Differences(x.RawMatrix().Data, func() float64 { return mat.Sum(f()) })
		reference.Close(t, what, got.RawMatrix().Data, want, 1e-4)
	}
	mean, variance, err := m.Gradient(ctx, x, 0)
	if err != nil {
		t.Fatal(err)
	}
	check("mean", mean, func() *mat.Dense { return must(m.Predict(ctx, x)).Mean })
	check("variance", variance, func() *mat.Dense { return must(m.Predict(ctx, x)).LatentVariance })
	f := must(m.Draw(1))
	check("draw", must(f.Gradient(ctx, x, 0)), func() *mat.Dense { return must(f.At(ctx, x)) })
}

func TestMoreRowsKeepTheirAnnotations(t *testing.T) {
	ctx, d, test := t.Context(), powerLaw(40, 1), powerLaw(5, 2)
	annotations := func(from, to int) svi.Annotations {
		a := allLogs
		a.Weight = slices.Repeat([]float64{1, 0.5}, 20)[from:to]
		a.NoiseSD = slices.Repeat([]float64{0, 0.1, 0.3, 0.05}, 10)[from:to]
		return a
	}
	more := func(from, to int) *svi.Data { return d.rows(from, to).data().Annotate(annotations(from, to)) }
	m := reload(t, must(fitAnnotated(t, d.rows(0, 25), annotations(0, 25), gp.Config{}).Add(ctx, more(25, 30))))
	got, _ := evaluate(t, must(m.Continue(ctx, more(30, 40), svi.Config{})), test)
	want, _ := evaluate(t, fitAnnotated(t, d, annotations(0, 40), gp.Config{}), test)
	reference.Close(t, "mean", got.Mean.RawMatrix().Data, want.Mean.RawMatrix().Data, 0.01)
	reference.Close(t, "upper bound", got.Upper95.RawMatrix().Data, want.Upper95.RawMatrix().Data, 0.01)
}

func TestCounts(t *testing.T) {
	if testing.Short() {
		t.Skip("trains for accuracy")
	}
	for _, c := range []struct {
		likelihood gp.Likelihood
		level      float64
	}{{gp.Poisson(), 2}, {gp.NegativeBinomial(), 500}} {
		random := rng.New(1)
		rate := func(x []float64, _ float64) float64 { return c.level * math.Exp(x[0]/2) }
		count := func(x []float64, _ float64) float64 {
			mean := rate(x, 0)
			if c.likelihood != gp.Poisson() {
				mean *= distuv.Gamma{Alpha: 4, Beta: 4, Src: random}.Rand()
			}
			return distuv.Poisson{Lambda: mean, Src: random}.Rand()
		}
		d, test := generate(70, 1, count), generate(100, 2, count)
		for _, method := range []gp.Method{gp.Laplace{}, gp.VI{}, gp.SVGP{Inducing: 10}} {
			m := reload(t, fit(t, d, gp.Config{Method: method, Likelihood: c.likelihood, Training: svi.Config{Steps: 100}}))
			p, score := evaluate(t, m, test)
			lower := must(p.Distribution.Quantiles(t.Context(), 0.025))[0]
			miss := medianError(t, m, generate(100, 2, rate), 0) / c.level
			if score.Coverage95 < 0.88 || miss > 0.2 || !mat.Equal(lower, p.Lower95) || mat.Min(lower) < 0 {
				t.Errorf("%s, %s: the mean is off by %.2f, the least bound is %v, and the score %+v", method, c.likelihood, miss, mat.Min(lower), score)
			}
			each := must((*model.Predictive)(p.Distribution).Tabulate(t.Context(), 1, func(_, row, _ int, d model.Distribution) float64 {
				return model.CRPS(d, test.y.At(row, 0))
			}))
			crps := stat.Mean(each[0].RawMatrix().Data, nil)
			if crps < 0.3*score.RMSE || crps > 0.7*score.RMSE { // a normal distribution gives 0.56
				t.Errorf("%s, %s: the CRPS is %g, and the RMSE %g", method, c.likelihood, crps, score.RMSE)
			}
			if method.String() == "svgp" {
				checkGradients(t, m, test.rows(0, 3).x)
			}
		}
	}
}
