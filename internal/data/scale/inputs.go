package scale

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// Inputs is a deep GP's view of its inputs: each standardised column, taken
// through a monotone curve, and then any ramps. It never changes.
type Inputs struct {
	*Columns
	curves []curve
	ramps  []ramp
}

// Standardised returns the inputs of the paper's model: standardised, unless
// they are pixels, which are divided by their greatest value.
func Standardised(c *Columns) *Inputs {
	if lo, hi, ok := c.Pixels(); ok {
		c = c.onCommonScale(slices.Repeat([]float64{lo}, c.Len()), hi-lo, lo, hi)
	}
	return &Inputs{Columns: c, curves: slices.Repeat([]curve{plain}, c.Len())}
}

// Pixels reports whether the columns are many and share one range, which all
// start from and most reach the top of. Scaling each by its own spread would
// blow up those that are nearly always at the bottom.
func (c *Columns) Pixels() (lo, hi float64, ok bool) {
	lo, hi = slices.Min(c.lo), slices.Max(c.hi)
	reach := 0
	for _, top := range c.hi {
		if top-lo >= 0.95*(hi-lo) {
			reach++
		}
	}
	oneRange := hi > lo && slices.Max(c.lo) == lo && 2*reach > c.Len()
	return lo, hi, c.Len() >= 64 && oneRange
}

func (c *Columns) onCommonScale(centre []float64, unit, lo, hi float64) *Columns {
	common := c.Widened(slices.Repeat([]float64{lo}, c.Len()), slices.Repeat([]float64{hi}, c.Len()))
	copy(common.centre, centre)
	for j := range common.unit {
		common.unit[j] = unit
	}
	return common
}

// Widened returns c with ranges that also cover [lo, hi]. Constant columns stay so.
func (c *Columns) Widened(lo, hi []float64) *Columns {
	wide := fromTable(slices.Concat(c.centre, c.unit, c.lo, c.hi))
	for j := range c.Len() {
		if !c.Constant(j) {
			wide.lo[j] = min(c.lo[j], lo[j])
			wide.hi[j] = max(c.hi[j], hi[j])
		}
	}
	return wide
}

// Widened returns the same view, with ranges that also cover [lo, hi].
func (in *Inputs) Widened(lo, hi []float64) *Inputs {
	return &Inputs{in.Columns.Widened(lo, hi), in.curves, in.ramps}
}

// Robust returns inputs that outliers, heavy tails and rare categories do not
// dominate, judged from a sample of the rows.
func Robust(c *Columns, sample *mat.Dense) *Inputs {
	if lo, hi, ok := c.Pixels(); ok {
		return &Inputs{Columns: c.onCommonScale(c.centre, (hi-lo)/2, lo, hi), curves: slices.Repeat([]curve{plain}, c.Len())}
	}
	return Mixed(c, func(j int) []float64 { return mat.Col(nil, j, sample) }, nil)
}

// Mixed is Robust for a table with sparse columns. sample returns values of a
// dense column, which it may overwrite, and nil for a sparse one. That keeps its
// zeros, and is divided by its unit.
func Mixed(c *Columns, sample func(j int) []float64, unit func(j int) float64) *Inputs {
	in := &Inputs{Columns: c, curves: make([]curve, c.Len())}
	for j := range in.curves {
		z := sample(j)
		if z == nil {
			in.curves[j] = plain
			if ratio := unit(j) / c.unit[j]; usable(ratio) {
				in.curves[j] = curve{centre: c.Standard(j, 0), unit: ratio, limit: clip, gain: 1}
			}
			continue
		}
		for i, v := range z {
			z[i] = c.Standard(j, v)
		}
		slices.Sort(z)
		lo, hi := c.Range(j)
		in.curves[j] = tame(z, lo, hi)
	}
	return in
}

// View returns the encoding of the value v of column j. A constant column gives 0.
func (in *Inputs) View(j int, v float64) float64 {
	if in.Constant(j) {
		return 0
	}
	return in.curves[j].at(in.Standard(j, v))
}

// EncodeRamps completes a row whose first Len values are there.
func EncodeRamps[T float32 | float64](in *Inputs, row []T) {
	for i, r := range in.ramps[:len(row)-in.Len()] {
		row[in.Len()+i] = T(r.at(float64(row[r.column])))
	}
}

// Slope returns the derivative of column j's view at the value v.
func (in *Inputs) Slope(j int, v float64) float64 {
	if in.Constant(j) {
		return 0
	}
	return in.curves[j].slope(in.Standard(j, v)) / in.unit[j]
}

// Beyond returns how far v lies outside column j's training range, in widths
// of that range, and the derivative of that. Below the range it is negative.
func (c *Columns) Beyond(j int, v float64) (distance, slope float64) {
	if c.lo[j] <= v && v <= c.hi[j] || c.Constant(j) {
		return 0, 0
	}
	half := max(c.hi[j]/2-c.lo[j]/2, math.SmallestNonzeroFloat64)
	nearest := max(c.lo[j], min(v, c.hi[j]))
	distance = (v/2 - nearest/2) / half // halves cannot overflow
	slope = min(0.5/half, math.MaxFloat64)
	return distance, slope
}
