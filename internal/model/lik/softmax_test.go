package lik

import (
	"slices"
	"testing"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/num/linalg"
	"github.com/arcgp/arcgp/internal/numtest/reference"
)

func TestSamplerGradients(t *testing.T) {
	type estimate = func(dMean, dVariance blas.Matrix[float64], y []float64, mean, variance blas.Matrix[float64], seed uint64) float64
	for name, c := range map[string]struct {
		f         estimate
		tolerance float64
	}{
		"Expected":      {(&softmaxSampler{draws: 2000}).Expected, 1e-2}, // agrees only on average
		"LogPredictive": {(&softmaxSampler{draws: 6}).LogPredictive, 1e-8},
	} {
		y, moments := []float64{2, 0}, reference.Random(6, 2, 1)
		mean, variance := linalg.View(moments, 0, 0, 3, 2), linalg.View(moments, 3, 0, 3, 2)
		for i, v := range variance.Data {
			variance.Data[i] = 0.2 + v*v
		}
		dMean, dVariance := blas.NewMatrix[float64](3, 2, nil), blas.NewMatrix[float64](3, 2, nil)
		value := func() float64 { return c.f(dMean, dVariance, y, mean, variance, 7) }
		want := reference.Differences(moments.Data, value)
		value()
		reference.Close(t, name, slices.Concat(dMean.Data, dVariance.Data), want, c.tolerance)
	}
}

// Softmax of two classes is logit of their difference.
func TestSamplerAgreesWithLogit(t *testing.T) {
	s, logit := softmaxSampler{draws: 4000}, scalar(Logit, nil)
	mean, variance, y := linalg.Column([]float64{0.3, -0.5}), linalg.Column([]float64{0.4, 0.9}), []float64{1}
	dMean, dVariance := blas.NewMatrix[float64](2, 1, nil), blas.NewMatrix[float64](2, 1, nil)
	expected, _, _ := Expected(logit, Hermite(40), 1, -0.8, 1.3, nil)
	reference.Close(t, "expected and predictive",
		[]float64{s.Expected(dMean, dVariance, y, mean, variance, 1), s.LogPredictive(dMean, dVariance, y, mean, variance, 1)},
		[]float64{expected, logit.LogPredictive(1, -0.8, 1.3)}, 1e-2)
}
