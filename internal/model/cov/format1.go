package cov

import (
	"math"
	"math/cmplx"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// StrongestPeriods sets each learned period in theta to the strongest one of y
// along its input. Runs in checkpoints of format 1 started there, so its results
// must not change. [Function.PeriodStarts] is the better guess.
func (f *Function) StrongestPeriods(theta []float64, x Matrix, y []float64) {
	for _, p := range f.params {
		if p.Key != Period || p.Fixed {
			continue
		}
		t := column(x, p.input)
		span := floats.Max(t) - floats.Min(t)
		if span > 0 {
			theta[p.index] = math.Log(strongestPeriod(t, y, span))
		}
	}
}

// strongestPeriod returns the peak of the periodogram of y, less its linear
// trend. It looks from one cycle over the span up to 2.5 distinct points a cycle.
func strongestPeriod(x, y []float64, span float64) float64 {
	const oversampling = 8
	distinct := make(map[float64]bool)
	for _, v := range x {
		distinct[v] = true
	}
	spectrum := make([]complex128, oversampling*max(2, len(distinct)*2/5))
	intercept, slope := stat.LinearRegression(x, y, nil, false)
	for i, v := range x {
		term := complex(y[i]-intercept-slope*v, 0)
		turn := cmplx.Rect(1, 2*math.Pi*v/(oversampling*span))
		for k := range spectrum {
			spectrum[k] += term
			term *= turn
		}
	}
	best := oversampling
	for k := best; k < len(spectrum); k++ {
		if cmplx.Abs(spectrum[k]) > cmplx.Abs(spectrum[best]) {
			best = k
		}
	}
	return oversampling * span / float64(best)
}
