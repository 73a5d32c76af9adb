package lik

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// softmaxPoints is the size of SoftmaxMean's rule. It is prime, so every
// multiplier below it permutes the quantiles.
const softmaxPoints = 509

var softmaxQuantiles = func() (q [softmaxPoints]float64) {
	for i := range q {
		q[i] = math.Sqrt2 * math.Erfinv(float64(2*i+1)/softmaxPoints-1)
	}
	return q
}()

// SoftmaxMean sets prob to E softmax(f), where the f[k] ~ N(mean[k], variance[k])
// are independent. It averages over a fixed Korobov lattice, so it needs no
// seed, and is good to about 0.01. No probability is 0.
func SoftmaxMean(prob, mean, variance []float64) {
	const generator = 118
	f, sd := make([]float64, len(prob)), make([]float64, len(prob))
	for k := range prob {
		prob[k], sd[k] = 1e-300, math.Sqrt(variance[k])
	}
	for i := range softmaxPoints {
		at := i
		for k := range f {
			f[k] = mean[k] + sd[k]*softmaxQuantiles[(at+softmaxPoints/2)%softmaxPoints]
			at = at * generator % softmaxPoints
		}
		top, sum := floats.Max(f), 0.0
		for k := range f {
			f[k] = math.Exp(f[k] - top)
			sum += f[k]
		}
		floats.AddScaled(prob, 1/(sum*softmaxPoints), f)
	}
}
