package lik

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/arcgp/arcgp/internal/numtest/reference"
)

func scalar(f *Family, params []float64) Scalar { return f.New(params).(Scalar) }

func eachScalar(t *testing.T, f func(t *testing.T, k *Family, params []float64)) {
	for _, k := range Where(Is[Scalar]) {
		t.Run(k.String(), func(t *testing.T) { f(t, k, k.Initial()) })
	}
}

// target returns one that the family takes.
func target(f *Family) float64 {
	if f.Targets == Counts {
		return 3
	}
	return -1
}

func TestNames(t *testing.T) {
	for _, k := range families {
		if got, err := Parse(k.String()); k.String() == "" || got != k || err != nil {
			t.Errorf("%q parses to %v, %v", k, got, err)
		}
	}
}

func TestLogConcave(t *testing.T) {
	eachScalar(t, func(t *testing.T, k *Family, params []float64) {
		concave := true
		for f := -30.0; f <= 30; f += 0.25 {
			_, _, d2, _ := scalar(k, params).Derivatives(1, f)
			concave = concave && d2 <= 0
		}
		if concave != k.LogConcave {
			t.Errorf("LogConcave is %t, but the second derivative says otherwise", k.LogConcave)
		}
	})
}

func TestDerivatives(t *testing.T) {
	eachScalar(t, func(t *testing.T, k *Family, params []float64) {
		for _, f := range []float64{-50, -1.3, 0, 0.4, 7.99, 8.01, 60} {
			x := append([]float64{f}, params...)
			at := func() [4]float64 {
				v, d1, d2, d3 := scalar(k, x[1:]).Derivatives(target(k), x[0])
				return [4]float64{v, d1, d2, d3}
			}
			v, d1, d2 := scalar(k, params).ParamDerivatives(target(k), f)
			for order, byParams := range [][maxParams]float64{v, d1, d2} {
				got := append([]float64{at()[order+1]}, byParams[:len(params)]...)
				want := reference.Differences(x, func() float64 { return at()[order] })
				reference.Close(t, fmt.Sprint("f = ", f, ", order ", order), got, want, 1e-7)
			}
		}
	})
}

func TestExpectedGradient(t *testing.T) {
	rule := Hermite(20)
	eachScalar(t, func(t *testing.T, k *Family, params []float64) {
		x := append([]float64{0.3, 1.7}, params...)
		got := make([]float64, len(x))
		_, got[0], got[1] = Expected(scalar(k, params), rule, target(k), x[0], x[1], got[2:])
		want := reference.Differences(x, func() float64 {
			v, _, _ := Expected(scalar(k, x[2:]), rule, target(k), x[0], x[1], nil)
			return v
		})
		reference.Close(t, "gradient", got, want, 1e-7)

		v, d1, d2, _ := scalar(k, params).Derivatives(target(k), 0.3)
		value, dMean, dVariance := Expected(scalar(k, params), rule, target(k), 0.3, 0, nil)
		reference.Close(t, "no variance", []float64{value, dMean, dVariance}, []float64{v, d1, d2 / 2}, 1e-12)
	})
}

func TestExpectedNormalGradient(t *testing.T) {
	x := []float64{0.3, 1.7, -1}
	_, dMean, dVariance, dNoise := ExpectedNormal(2, x[0], x[1], math.Exp(x[2]), 0.6)
	want := reference.Differences(x, func() float64 {
		value, _, _ := Expected(scalar(Gaussian, []float64{math.Log(math.Exp(x[2]) + 0.6)}), nil, 2, x[0], x[1], nil)
		return value
	})
	reference.Close(t, "gradient", []float64{dMean, dVariance, dNoise}, want, 1e-7)
}

func logDensity(l Scalar, y, f float64) float64 {
	value, _, _, _ := l.Derivatives(y, f)
	return value
}

// logIntegral returns the log of the integral of exp(f) over [-150, 150].
func logIntegral(f func(x float64) float64) float64 {
	const step = 0.04
	terms := floats.Span(make([]float64, 7501), -150, 150)
	for i, x := range terms {
		terms[i] = f(x)
	}
	return floats.LogSumExp(terms) + math.Log(step)
}

func TestLogPredictiveMatchesIntegral(t *testing.T) {
	eachScalar(t, func(t *testing.T, k *Family, params []float64) {
		l := scalar(k, params)
		for _, c := range [][2]float64{{0.3, 0.5}, {-2, 0.01}, {5, 300}, {-40, 1}, {-30, 50}, {-20, 50}, {30, 2}} {
			want := logIntegral(func(f float64) float64 { return logDensity(l, 1, f) + logNormal(f-c[0], c[1]) })
			reference.Close(t, fmt.Sprint(c), []float64{l.LogPredictive(1, c[0], c[1])}, []float64{want}, 1e-8)
		}
	})
}

func TestTwoClassesSumToOne(t *testing.T) {
	eachScalar(t, func(t *testing.T, k *Family, params []float64) {
		if !k.Classifies() {
			return
		}
		l := scalar(k, params)
		for _, f := range []float64{-3, 0, 0.7} {
			given := math.Exp(logDensity(l, -1, f)) + math.Exp(logDensity(l, 1, f))
			averaged := math.Exp(l.LogPredictive(-1, f, 2)) + math.Exp(l.LogPredictive(1, f, 2))
			reference.Close(t, fmt.Sprint("f = ", f), []float64{given, averaged}, []float64{1, 1}, 1e-8)
		}
	})
}

func TestNoiseMatchesItsDensity(t *testing.T) {
	eachScalar(t, func(t *testing.T, k *Family, params []float64) {
		l, ok := k.New(params).(Noise)
		if !ok {
			return
		}
		mass := logIntegral(func(y float64) float64 { return logDensity(l, y, 0) })
		variance := logIntegral(func(y float64) float64 { return logDensity(l, y, 0) + math.Log(y*y) })
		reference.Close(t, "log mass and log variance", []float64{mass, variance}, []float64{0, math.Log(l.NoiseVariance())}, 1e-4)

		const latent = 0.3
		half := l.HalfWidth95(latent)
		covered := quad.Fixed(func(y float64) float64 { return math.Exp(l.LogPredictive(y, 0, latent)) }, -half, half, 40, nil, 0)
		reference.Close(t, "coverage", []float64{covered}, []float64{0.95}, 1e-7)
		reference.Close(t, "quantiles", []float64{l.Quantile(0.025, 1, latent), l.Quantile(0.5, 1, latent)}, []float64{1 - half, 1}, 1e-6)
		reference.Close(t, "CDF", []float64{l.CDF(1+half, 1, latent), l.CDF(l.Quantile(1e-3, 1, latent), 1, latent)}, []float64{0.975, 1e-3}, 1e-7)
	})
}

func TestTiltedDerivatives(t *testing.T) {
	for _, k := range Where(Is[Tilter]) {
		l := k.New(k.Initial()).(Tilter)
		for _, x := range [][]float64{{0.2, 1}, {3, 1}, {40, 1000}, {-4, 0.1}} {
			_, d1, d2 := l.Tilted(-1, x[0], x[1])
			want := reference.Differences(x, func() float64 { return l.LogPredictive(-1, x[0], x[1]) })
			reference.Close(t, fmt.Sprint(k, x), []float64{d1, (d1*d1 + d2) / 2}, want, 1e-7)
		}
	}
}

func TestStudentLimits(t *testing.T) {
	for _, nu := range []float64{2.1, 4, 200} {
		l := StudentT.New([]float64{math.Log(0.25), math.Log(nu)}).(Noise)
		d := distuv.StudentsT{Sigma: 0.5, Nu: nu}
		got := []float64{l.HalfWidth95(0), l.HalfWidth95(1e12) / 1e6, l.LogPredictive(1e6, 0, 0), l.NoiseVariance()}
		want := []float64{d.Quantile(0.975), distuv.UnitNormal.Quantile(0.975), d.LogProb(1e6), d.Variance()}
		reference.Close(t, fmt.Sprint("ν = ", nu), got, want, 1e-7)
	}
}

func TestSoftmaxMean(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, classes := range []int{2, 3, 10} {
		mean, variance := make([]float64, classes), make([]float64, classes)
		for k := range mean {
			mean[k], variance[k] = r.NormFloat64(), 4*r.Float64()
		}
		const draws = 30000
		got, want, f := make([]float64, classes), make([]float64, classes), make([]float64, classes)
		for range draws {
			for k := range f {
				f[k] = math.Exp(mean[k] + math.Sqrt(variance[k])*r.NormFloat64())
			}
			floats.AddScaled(want, 1/(draws*floats.Sum(f)), f)
		}
		Softmax.New(nil).(Joint).Probabilities(got, mean, variance)
		reference.Close(t, "probabilities", got, want, 0.01)
		reference.Close(t, "their sum", []float64{floats.Sum(got)}, []float64{1}, 1e-12)
	}
}
