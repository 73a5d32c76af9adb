package scale

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/arcgp/arcgp/internal/modelfile"
)

// Inputs is a deep GP's view of its inputs: each standardised column, taken
// through a monotone curve, and then any ramps. It never changes.
type Inputs struct {
	*Columns
	curves []curve
	ramps  []ramp
}

// A curve takes z to (b − shift)·gain. Here b is v = (z − centre)/unit, or
// asinh(v) if bent is 1, and is clipped to ±limit.
type curve struct{ centre, unit, bent, limit, shift, gain float64 }

const curveFields = 6

// plain keeps a standardised value, but within what float32 can square twice.
var plain = curve{unit: 1, limit: 1e3, gain: 1}

func (c curve) at(z float64) float64 {
	v := (z - c.centre) / c.unit
	if c.bent == 1 {
		v = math.Asinh(v)
	}
	return (bounded(v, c.limit) - c.shift) * c.gain
}

func (c curve) slope(z float64) float64 {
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
	return lo, hi, c.Len() >= 64 && slices.Max(c.lo) == lo && hi > lo && 2*reach > c.Len()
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
	return (v/2 - max(c.lo[j], min(v, c.hi[j]))/2) / half, min(0.5/half, math.MaxFloat64)
}

// Put stores the columns as the array name, with name_curves and name_ramps.
func (in *Inputs) Put(a *modelfile.Archive, name string) {
	in.Columns.Put(a, name)
	var table []float64
	for _, c := range in.curves {
		table = append(table, c.centre, c.unit, c.bent, c.limit, c.shift, c.gain)
	}
	modelfile.Put(a, name+"_curves", table, in.Len(), curveFields)
	table = nil
	for _, r := range in.ramps {
		table = append(table, float64(r.column), r.lo, r.hi, r.offset)
	}
	modelfile.Put(a, name+"_ramps", table, len(in.ramps), rampFields)
}

// GetInputs reads and validates what Inputs.Put stored.
func GetInputs(a *modelfile.Archive, name string, columns int) (*Inputs, error) {
	c, err := Get(a, name, columns)
	if err != nil {
		return nil, err
	}
	table, err := modelfile.Get[float64](a, name+"_curves", columns, curveFields)
	if err != nil {
		return nil, err
	}
	in := &Inputs{Columns: c}
	for f := range slices.Chunk(table, curveFields) {
		c := curve{f[0], f[1], f[2], f[3], f[4], f[5]}
		if !usable(c.unit) || !usable(c.limit) || c.bent != 0 && c.bent != 1 {
			return nil, fmt.Errorf("%s_curves: column %d has the curve %v", name, len(in.curves)+1, f)
		}
		in.curves = append(in.curves, c)
	}
	table, err = modelfile.Get[float64](a, name+"_ramps", modelfile.Any, rampFields)
	if err != nil {
		return nil, err
	}
	for f := range slices.Chunk(table, rampFields) {
		if f[0] < 0 || f[0] >= float64(columns) || !usable(f[2]-f[1]) {
			return nil, fmt.Errorf("%s_ramps: %v is not a ramp", name, f)
		}
		in.ramps = append(in.ramps, ramp{int(f[0]), f[1], f[2], f[3]})
	}
	return in, nil
}
