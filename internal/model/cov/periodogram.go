package cov

import (
	"cmp"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/floats"
)

const (
	oversampling   = 6       // frequencies of the periodogram to each that the span resolves
	maxFrequencies = 1 << 16 // of one periodogram
	candidatePeaks = 6
	maxHarmonics   = 6
	maxBasis       = 100 // of a series, beyond which no trend is added
)

// A series is a least-squares fit of some targets by trends and cycles, at any times.
type series struct {
	basis    [][]float64 // orthonormal
	residual []float64
}

func newSeries(y []float64) series {
	return series{residual: y}.with(slices.Repeat([]float64{1}, len(y)))
}

// with returns s with v among its regressors, unless they hold it already. It takes
// v over, whose elements are about 1 in size.
func (s series) with(v []float64) series {
	for _, b := range s.basis {
		floats.AddScaled(v, -floats.Dot(b, v), b)
	}
	norm2 := floats.Dot(v, v)
	if norm2 < 1e-6*float64(len(v)) {
		return s
	}
	floats.Scale(1/math.Sqrt(norm2), v)
	residual := slices.Clone(s.residual)
	floats.AddScaled(residual, -floats.Dot(v, residual), v)
	return series{append(slices.Clip(s.basis), v), residual}
}

// wave returns cos(2π·frequency·t − phase).
func wave(t []float64, frequency, phase float64) []float64 {
	v := make([]float64, len(t))
	for i := range v {
		v[i] = math.Cos(2*math.Pi*frequency*t[i] - phase)
	}
	return v
}

// withTrend adds a line in t and so many slow cosines, while the rows are many
// beside the regressors.
func (s series) withTrend(t []float64, terms int) series {
	first, last := extent(t)
	room := min(maxBasis, len(t)/3)
	if len(s.basis) < room {
		s = s.with(slices.Clone(t))
	}
	for k := 1; k <= terms && len(s.basis) < room; k++ {
		frequency := float64(k) / (2 * (last - first))
		s = s.with(wave(t, frequency, 2*math.Pi*frequency*first))
	}
	return s
}

// withCycle adds as many harmonics of the frequency as the Bayesian information
// criterion favours, and returns its gain. Twice the true period needs twice the
// harmonics for the same fit, and so gains less.
func (s series) withCycle(t []float64, frequency float64) (best series, gain float64) {
	n := float64(len(t))
	const exact = 1e-12 // a misfit that is all rounding
	before := floats.Dot(s.residual, s.residual) + exact
	best, gain = s, math.Inf(-1)
	for h := 1.0; h <= maxHarmonics; h++ {
		if h > 1 && 2*(len(s.basis)+2) > len(t) {
			break
		}
		s = s.with(wave(t, h*frequency, 0)).with(wave(t, h*frequency, math.Pi/2))
		after := floats.Dot(s.residual, s.residual) + exact
		g := n*math.Log(before/after) - 2*h*math.Log(n)
		if g > gain {
			best, gain = s, g
		}
	}
	return best, gain
}

// extent returns the range of t, less any ends that lie further out than the rest is wide.
func extent(t []float64) (first, last float64) {
	sorted := slices.Compact(slices.Sorted(slices.Values(t)))
	cut := len(sorted) / 20
	lo, hi := sorted[cut], sorted[len(sorted)-1-cut]
	sorted = slices.DeleteFunc(sorted, func(v float64) bool { return v < lo-(hi-lo) || v > hi+(hi-lo) })
	return sorted[0], sorted[len(sorted)-1]
}

// anyFrequency returns the best frequency that the times t can show. If chance
// would explain that, it returns one so low that the kernel does not repeat.
func (s series) anyFrequency(t []float64) float64 {
	times := slices.Compact(slices.Sorted(slices.Values(t)))
	gaps := floats.SubTo(make([]float64, len(times)-1), times[1:], times[:len(times)-1])
	slices.Sort(gaps)
	first, last := extent(t)
	span := last - first

	// Even times alias what is faster than two rows a cycle. Uneven ones do not.
	const cyclesPerRow = 4
	uneven := max(cyclesPerRow*float64(len(times))/span, 1/gaps[len(gaps)/2])
	highest := min(1/(2*gaps[0]), uneven, maxFrequencies/(oversampling*span))
	frequency, gain := s.bestFrequency(t, 1/span, max(highest, 1/span))
	if gain < math.Log(1+highest*span) {
		return 1 / (2 * span)
	}
	return frequency
}

// bestFrequency returns the one from lo to hi whose cycle gains most, and that gain.
// A peak of the periodogram may be any of the cycle's first harmonics.
func (s series) bestFrequency(t []float64, lo, hi float64) (best, gain float64) {
	first, last := extent(t)
	step := max(1/(oversampling*(last-first)), (hi-lo)/maxFrequencies)
	gain = math.Inf(-1)
	try := func(frequency float64) {
		_, g := s.withCycle(t, frequency)
		if g > gain {
			best, gain = frequency, g
		}
	}
	try(math.Sqrt(lo * hi))
	for _, peak := range s.peaks(t, lo, hi, step) {
		for harmonic := 1.0; harmonic <= 4 && peak/harmonic >= lo; harmonic++ {
			try(peak / harmonic)
		}
	}
	for range 4 {
		step = min(step, best) / 2
		centre := best
		try(centre - step)
		try(centre + step)
	}
	return best, gain
}

// peaks returns the frequencies of the highest peaks in the residual's periodogram.
func (s series) peaks(t []float64, lo, hi, step float64) []float64 {
	// One more frequency at either end lets the ends be peaks.
	spectrum := make([]complex128, int((hi-lo)/step)+4)
	for i, v := range t {
		term := cmplx.Rect(s.residual[i], 2*math.Pi*(lo-step)*v)
		turn := cmplx.Rect(1, 2*math.Pi*step*v)
		for k := range spectrum {
			spectrum[k] += term
			term *= turn
		}
	}
	type peak struct{ frequency, height float64 }
	var found []peak
	for k := 1; k < len(spectrum)-1; k++ {
		left, height, right := cmplx.Abs(spectrum[k-1]), cmplx.Abs(spectrum[k]), cmplx.Abs(spectrum[k+1])
		if height > left && height >= right {
			vertex := (right - left) / (2 * (2*height - left - right)) // of the parabola through the three
			found = append(found, peak{max(lo, lo+(float64(k-1)+vertex)*step), height})
		}
	}
	slices.SortStableFunc(found, func(a, b peak) int { return cmp.Compare(b.height, a.height) })
	var frequencies []float64
	for _, p := range found[:min(len(found), candidatePeaks)] {
		frequencies = append(frequencies, p.frequency)
	}
	return frequencies
}
