package scale

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// A Target says how a model sees one target: as z = (w − Centre)/Unit, where w
// is the target y itself or, if Log is set, log(y + Shift).
type Target struct {
	Centre float64 `json:"centre"`
	Unit   float64 `json:"unit"`
	Log    bool    `json:"log,omitempty"`
	Shift  float64 `json:"shift,omitempty"`

	Floor bool `json:"floor,omitempty"` // y is never negative
}

// Target returns the plain standardisation of column j.
func (c *Columns) Target(j int) Target { return Target{Centre: c.centre[j], Unit: c.unit[j]} }

// Resistant returns a standardisation by the median and the median deviation of
// a sample, which wild values do not sway. It falls back on t.
func (t Target) Resistant(sample []float64) Target {
	y := slices.Sorted(slices.Values(sample))
	median := y[len(y)/2]
	for i, v := range y {
		y[i] = math.Abs(v - median)
	}
	slices.Sort(y)
	if unit := 1.4826 * y[len(y)/2]; usable(unit) {
		return Target{Centre: median, Unit: unit}
	}
	return t
}

// Logarithmic returns the view through a logarithm of a target whose least
// value is given, and whether the sample is skewed enough for it to be worth
// trying. The shift leaves room for zero, and for new values below the least.
func Logarithmic(sample []float64, least float64) (t Target, ok bool) {
	mean := stat.Mean(sample, nil)
	if least < 0 || !(stat.Skew(NearOne(sample), nil) > 0.7) || least > 0.75*mean {
		return t, false
	}
	y := slices.Sorted(slices.Values(sample))
	first, _ := slices.BinarySearch(y, math.SmallestNonzeroFloat64)
	t = Target{Log: true, Shift: y[first+(len(y)-first)/20] / 2}
	for i, v := range y {
		y[i] = math.Log(v + t.Shift)
	}
	t.Centre, t.Unit = stat.PopMeanStdDev(y, nil)
	return t, t.Valid()
}

// NearOne returns a sample over a power of two near its largest value. That changes no
// ratio of its moments, and keeps them within range.
func NearOne(sample []float64) []float64 {
	_, exponent := math.Frexp(floats.Norm(sample, math.Inf(1)))
	scaled := make([]float64, len(sample))
	for i, v := range sample {
		scaled[i] = math.Ldexp(v, -exponent)
	}
	return scaled
}

// Valid reports whether t can be used.
func (t Target) Valid() bool { return usable(t.Unit) && (!t.Log || usable(t.Shift)) }

// Encode returns z for the target y, within ±Limit, and the log of dz/dy.
//
// A logarithm goes on along its tangent below y = −Shift/2, so that a negative
// target, which training never saw, is improbable and not impossible.
func (t Target) Encode(y float64) (z, logSlope float64) {
	if t.Log {
		logSlope = -math.Log(t.edge(y))
	}
	return t.View(y), logSlope - math.Log(t.Unit)
}

// View returns the z of [Target.Encode] alone.
func (t Target) View(y float64) float64 {
	if t.Log {
		y = math.Log(t.edge(y)) + min(0, 2*y/t.Shift+1)
	}
	return bounded((y/2-t.Centre/2)/t.Unit*2, Limit)
}

// edge returns the number whose logarithm is taken for y.
func (t Target) edge(y float64) float64 { return max(y+t.Shift, t.Shift/2) }

// Decode returns the target for z. Its result is finite.
func (t Target) Decode(z float64) float64 {
	y := t.Centre + z*t.Unit
	if t.Log {
		y = math.Exp(y) - t.Shift
	}
	return Finite(y)
}

// Finite returns v, with an infinity replaced by the nearest number.
func Finite(v float64) float64 { return bounded(v, math.MaxFloat64) }

// Log returns the view through a plain logarithm of a positive target, whose least
// value is given.
func Log(sample []float64, least float64) Target {
	logs := make([]float64, len(sample))
	for i, v := range sample {
		logs[i] = math.Log(v)
	}
	centre, unit := stat.PopMeanStdDev(logs, nil)
	return Target{Centre: centre, Unit: max(unit, 1e-6), Log: true, Shift: max(least*1e-9, 1e-300), Floor: true}
}
