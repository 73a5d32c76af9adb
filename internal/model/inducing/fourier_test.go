package inducing

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/numtest/reference"
)

func eachOrder(t *testing.T, f func(t *testing.T, order int)) {
	for order := 1; order <= 3; order++ {
		t.Run(fmt.Sprint("order ", order), func(t *testing.T) { f(t, order) })
	}
}

func fourierFeatures(b FourierBasis, x, logLength float64) []float64 {
	features := make([]float64, b.Size())
	b.Features(features, x, logLength)
	return features
}

func TestFourierFeaturesApproachTheMaternKernel(t *testing.T) {
	eachOrder(t, func(t *testing.T, order int) {
		const variance, length, x1, x2 = 1.7, 0.5, -0.2, 0.3
		b := FourierBasis{Order: order, Frequencies: 40, From: -3, To: 3}
		kuu := blas.NewMatrix[float64](b.Size(), b.Size(), nil)
		b.Covariance(kuu, math.Log(variance), math.Log(length))
		var weights mat.VecDense
		first := mat.NewVecDense(b.Size(), fourierFeatures(b, x1, math.Log(length)))
		if err := weights.SolveVec(mat.NewDense(b.Size(), b.Size(), kuu.Data), first); err != nil {
			t.Fatal(err)
		}
		got := floats.Dot(weights.RawVector().Data, fourierFeatures(b, x2, math.Log(length)))

		r := math.Sqrt(float64(2*order-1)) * (x2 - x1) / length
		polynomial := []float64{1, 1 + r, 1 + r + r*r/3}[order-1]
		reference.Close(t, "covariance", []float64{got}, []float64{variance * polynomial * math.Exp(-r)}, 5e-3)
	})
}

func TestFourierFeaturesJoinTheirTailsAndDecay(t *testing.T) {
	eachOrder(t, func(t *testing.T, order int) {
		b := FourierBasis{Order: order, Frequencies: 3, From: -1, To: 2}
		for _, end := range []float64{b.From, b.To} {
			reference.Close(t, "across an end", fourierFeatures(b, end-1e-9, 0), fourierFeatures(b, end+1e-9, 0), 1e-7)
		}
		reference.Close(t, "far away", fourierFeatures(b, 1e300, 0), make([]float64, b.Size()), 0)
	})
}

func TestFourierBackwardMatchesDifferences(t *testing.T) {
	eachOrder(t, func(t *testing.T, order int) {
		b := FourierBasis{Order: order, Frequencies: 3, From: -1, To: 2}
		kuu := blas.NewMatrix[float64](b.Size(), b.Size(), nil)
		weights := reference.Random(b.Size(), b.Size(), 1)
		params := []float64{0.3, -0.8}
		want := reference.Differences(params, func() float64 {
			b.Covariance(kuu, params[0], params[1])
			return floats.Dot(kuu.Data, weights.Data)
		})
		dLogVariance, dLogLength := b.Backward(weights, params[0], params[1])
		reference.Close(t, "gradient", []float64{dLogVariance, dLogLength}, want, 1e-6)
	})
}
