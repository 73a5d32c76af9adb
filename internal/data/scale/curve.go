package scale

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// A curve takes z to (b − shift)·gain. Here b is v = (z − centre)/unit, or
// asinh(v) if bent is 1, and is clipped to ±limit.
type curve struct{ centre, unit, bent, limit, shift, gain float64 }

const curveFields = 6

// plain keeps a standardised value, but within what float32 can square twice.
var plain = curve{unit: 1, limit: 1e3, gain: 1}

func (c *curve) at(z float64) float64 {
	v := (z - c.centre) / c.unit
	if c.bent == 1 {
		v = math.Asinh(v)
	}
	return (bounded(v, c.limit) - c.shift) * c.gain
}

func (c *curve) slope(z float64) float64 {
	v := (z - c.centre) / c.unit
	slope := c.gain / c.unit
	if c.bent == 1 {
		slope /= math.Hypot(1, v)
		v = math.Asinh(v)
	}
	if math.Abs(v) > c.limit {
		return 0
	}
	return slope
}

// clip bounds a robustly scaled value.
const clip = 8

// tame returns the curve for a column with the given sorted sample and range.
// It overwrites the sample.
func tame(z []float64, lo, hi float64) curve {
	const heavyKurtosis, bend = 8, 0.3
	if lo == hi {
		return plain
	}
	if !slices.ContainsFunc(z, func(v float64) bool { return v != lo && v != hi }) {
		return curve{unit: (hi - lo) / 2, limit: clip, gain: 1} // an indicator, however rare, moves by two
	}
	cut := len(z) / 100
	core := slices.Clone(z) // winsorised at 1% and 99%
	for i := range cut {
		core[i] = z[cut]
		core[len(z)-1-i] = z[len(z)-1-cut]
	}
	c := curve{centre: z[len(z)/2], unit: 1, limit: clip, gain: 1}
	kurtosis := math.Inf(1)
	coreMean, coreSD := stat.PopMeanStdDev(core, nil)
	if core[0] != core[len(z)-1] && coreSD > 1e-30 {
		c.unit = coreSD
		kurtosis = stat.MomentAbout(4, core, coreMean, nil) / math.Pow(coreSD, 4)
	}
	if kurtosis > heavyKurtosis {
		c.unit *= bend
		c.bent = 1
	}
	for i, v := range z {
		z[i] = c.at(v)
	}
	mean, sd := stat.PopMeanStdDev(z, nil)
	c.shift = mean
	c.gain = 1 / max(sd, 0.5)
	return c
}
