package cov

import (
	"math"
	"math/cmplx"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// GuessPeriods sets each period in theta to the strongest one of y along its
// input. The evidence has a narrow peak at every candidate period, so a
// gradient cannot find the right one from afar.
func (f *Function) GuessPeriods(theta []float64, x Matrix, y []float64) {
	column := make([]float64, x.Rows)
	for _, l := range f.leaves {
		periods := l.split(theta).periods
		for j := range periods {
			for i := range column {
				column[i] = x.Data[i*x.Stride+j]
			}
			if span := floats.Max(column) - floats.Min(column); span > 0 {
				periods[j] = math.Log(strongestPeriod(column, y, span))
			}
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
