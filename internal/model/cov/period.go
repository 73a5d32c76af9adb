package cov

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// trendTerms are the numbers of slow cosines that PeriodStarts takes out of a series
// in turn. A wandering trend hides cycles, and too supple a trend takes them in.
var trendTerms = []int{0, 6, 24}

// startRange is the factor within which a period is sought around a given start.
const startRange = 1.25

// PeriodStarts returns one or more values of θ that differ from Initial in their
// periods, which are those that y shows. The evidence has a narrow peak at every
// candidate period, so a gradient cannot find the right one from afar.
//
// If ctx ends it returns those that it has.
func (f *Function) PeriodStarts(ctx context.Context, x Matrix, y []float64) [][]float64 {
	var known, sought []param
	for _, p := range f.params {
		switch {
		case p.Key != Period || p.idle:
		case p.Fixed:
			known = append(known, p)
		default:
			sought = append(sought, p)
		}
	}
	var starts [][]float64
	if slices.ContainsFunc(sought, func(p param) bool { return p.Value > 0 }) {
		starts = append(starts, f.Initial())
	}
	for _, terms := range trendTerms {
		if terms > 0 && (len(sought) == 0 || 4*terms > len(y)) {
			break
		}
		theta := f.guessPeriods(ctx, known, sought, x, y, terms)
		alike := func(other []float64) bool { return samePeriods(sought, theta, other) }
		if !slices.ContainsFunc(starts, alike) {
			starts = append(starts, theta)
		}
	}
	return starts
}

// guessPeriods finds each sought period in what the trend and the earlier cycles leave of y.
func (f *Function) guessPeriods(ctx context.Context, known, sought []param, x Matrix, y []float64, terms int) []float64 {
	theta := f.Initial()
	fit := newSeries(y)
	for _, p := range sought {
		if ctx.Err() != nil {
			break
		}
		t := column(x, p.input)
		if floats.Min(t) == floats.Max(t) {
			continue
		}
		fit = fit.withTrend(t, terms)
		for _, k := range known {
			fit, _ = fit.withCycle(column(x, k.input), math.Exp(-k.start))
		}
		known = nil

		var frequency float64
		if p.Value > 0 {
			start := math.Exp(-p.start)
			frequency, _ = fit.bestFrequency(t, start/startRange, start*startRange)
		} else {
			frequency = fit.anyFrequency(t)
		}
		theta[p.index] = -math.Log(frequency)
		fit, _ = fit.withCycle(t, frequency)
	}
	return theta
}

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

// samePeriods reports whether the cycles of a and b stay in step over standardised inputs.
func samePeriods(periods []param, a, b []float64) bool {
	return !slices.ContainsFunc(periods, func(p param) bool {
		return math.Abs(math.Exp(-a[p.index])-math.Exp(-b[p.index])) > 0.05
	})
}

func column(x Matrix, j int) []float64 {
	values := make([]float64, x.Rows)
	for i := range values {
		values[i] = x.Data[i*x.Stride+j]
	}
	return values
}
