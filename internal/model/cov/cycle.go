package cov

import "gonum.org/v1/gonum/floats"

// StrongestCycle returns the period of the cycle in y along the times t, about a
// slow trend, and the share of the variance about that trend that it explains.
// If chance would explain it, the period is longer than t's range.
func StrongestCycle(t, y []float64) (period, share float64) {
	if floats.Min(t) == floats.Max(t) {
		return 0, 0
	}
	trend := newSeries(y).withTrend(t, trendTerms[1])
	frequency := trend.anyFrequency(t)
	cycle, _ := trend.withCycle(t, frequency)
	before := floats.Dot(trend.residual, trend.residual)
	return 1 / frequency, 1 - floats.Dot(cycle.residual, cycle.residual)/max(before, 1e-300)
}
