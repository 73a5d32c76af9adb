package lik

import (
	"math"

	"gonum.org/v1/gonum/integrate/quad"
)

// A Rule approximates an expectation under the standard normal distribution
// by a weighted sum. It is safe for concurrent use.
type Rule struct{ nodes, weights []float64 }

// Hermite returns the Gauss-Hermite rule with the given number of nodes, less
// those whose weight is too small to matter.
func Hermite(nodes int) *Rule {
	x, w := make([]float64, nodes), make([]float64, nodes)
	quad.Hermite{}.FixedLocations(x, w, math.Inf(-1), math.Inf(1))
	r := new(Rule)
	for i := range x {
		if w[i] > 1e-20 {
			r.nodes = append(r.nodes, x[i]*math.Sqrt2)
			r.weights = append(r.weights, w[i]/math.SqrtPi)
		}
	}
	return r
}

// A closedForm likelihood needs no quadrature for Expected.
type closedForm interface {
	expected(y, mean, variance float64, dParams []float64) (value, dMean, dVariance float64)
}

// Expected returns E log p(y | f) for f ~ N(mean, variance), with its
// derivatives. It adds those by the parameters to dParams, which may be nil.
// The derivatives are those of the rule's sum, so they agree with the value
// however coarse the rule is.
func Expected(l Scalar, r *Rule, y, mean, variance float64, dParams []float64) (value, dMean, dVariance float64) {
	variance = max(variance, 0)
	if exact, ok := l.(closedForm); ok {
		return exact.expected(y, mean, variance, dParams)
	}
	sd := math.Sqrt(variance)
	var dSD, curvature float64
	for i, node := range r.nodes {
		f, w := mean+sd*node, r.weights[i]
		v, d1, d2, _ := l.Derivatives(y, f)
		value += w * v
		dMean += w * d1
		dSD += w * d1 * node
		curvature += w * d2
		if len(dParams) > 0 {
			d, _, _ := l.ParamDerivatives(y, f)
			for j := range dParams {
				dParams[j] += w * d[j]
			}
		}
	}
	if sd < 1e-6 { // dSD/sd is mostly rounding error, and this is its limit
		return value, dMean, curvature / 2
	}
	return value, dMean, dSD / (2 * sd)
}
