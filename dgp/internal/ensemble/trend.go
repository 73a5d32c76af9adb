package ensemble

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/arcgp/arcgp/dgp/internal/encoder"
	"github.com/arcgp/arcgp/dgp/internal/rff"
	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/data/scale"
	"github.com/arcgp/arcgp/internal/num/microkernel"
)

// A Trend carries the targets on beyond the training range of a time, which the
// networks see held within that range.
type Trend struct {
	Input int     `json:"input"`
	From  float64 `json:"from"`
	To    float64 `json:"to"`

	// For each target, the latent value's change in a unit of time, and the
	// standard deviation of that.
	Slopes  []float64 `json:"slopes"`
	Spreads []float64 `json:"spreads"`
}

// beyond returns how far a time lies after the range or, if negative, before it.
func (t *Trend) beyond(time float64) float64 {
	return scale.Finite(time - min(max(time, t.From), t.To))
}

// shift returns what the trend adds to target j at a time, and its derivative.
func (t *Trend) shift(time float64, j int) (shift, slope float64) {
	const limit = 100 // standardised units
	shift = t.Slopes[j] * t.beyond(time)
	if shift == 0 || math.Abs(shift) > limit {
		return max(-limit, min(shift, limit)), 0
	}
	return shift, t.Slopes[j]
}

// time returns a row's value of the trend's input.
func (v *View) time(row *encoder.Row) float64 {
	return row.Cells[v.Inputs.NumberOf(v.Trend.Input)].Raw
}

// extrapolate adds the trend to row r of the moments.
func extrapolate[T microkernel.Float](v *View, moments *rff.Moments[T], r int, row *encoder.Row) {
	if v.Trend == nil {
		return
	}
	time := v.time(row)
	for j := range v.Targets {
		shift, _ := v.Trend.shift(time, j)
		means, _ := moments.At(j, r)
		for c := range means {
			means[c] += T(shift)
		}
	}
}

// Until returns the view for rows that may come after those of a sample, along the
// given input. Its training range is from first to last.
func (v *View) Until(sample rows.Block[float64], input int, first, last float64) *View {
	until := *v
	until.Inputs = v.Inputs.Holding(input, first, last)
	time := v.Inputs.NumberOf(input)
	if v.Shares != nil || time < 0 || !(last-first > 0 && last-first < math.MaxFloat64) {
		return &until
	}
	until.Trend = &Trend{Input: input, From: first, To: last}

	// The slope is that of the later half, unless that is too short to tell it
	// from a cycle. How it differs from the whole's is part of its uncertainty.
	span := last - first
	recent := max(span/2, 2*v.Inputs.LongestPeriod(input))
	for j := range v.Targets {
		whole, _ := v.slope(sample, time, j, first, span)
		slope, se := v.slope(sample, time, j, last-recent, span)
		spread := math.Sqrt(slope*slope/25 + 4*se*se + (slope-whole)*(slope-whole) + 0.01)
		if slope != 0 { // a slope that noise could explain is not carried on
			slope *= max(0, 1-4*se*se/(slope*slope))
		}
		until.Trend.Slopes = append(until.Trend.Slopes, slope/span)
		until.Trend.Spreads = append(until.Trend.Spreads, spread/span)
	}
	return &until
}

// slope returns target j's change over a span of the number time, and its standard
// error, by least squares on the rows from a time on. The other numbers, and the
// waves before all, are allowed for.
func (v *View) slope(sample rows.Block[float64], time, j int, from, span float64) (slope, se float64) {
	const mostOthers = 64
	others := make([][]float64, min(len(v.Inputs.Numbers), mostOthers))
	var times, y []float64
	var row encoder.Row
	for i := range sample.Len() {
		v.Inputs.Scale(&row, rows.RowAt(&sample, i))
		target := sample.Y.Row(i)[j]
		if row.Cells[time].Raw < from || math.IsNaN(target) {
			continue
		}
		z := v.Targets[j].View(target)
		if v.Offsets != nil {
			z = math.Log(target + 0.5)
		}
		times = append(times, (row.Cells[time].Raw-from)/span)
		y = append(y, z)
		for k := range others {
			number := len(v.Inputs.Numbers) - 1 - k
			if number != time {
				others[k] = append(others[k], row.Cells[number].Scaled)
			}
		}
	}
	return partialSlope(y, times, others[:min(len(others), len(y)/4)])
}

// partialSlope returns the least-squares slope of y on times, and its standard error,
// where a constant and the others are regressors too. It ignores any of those that is
// empty, and overwrites its arguments.
func partialSlope(y, times []float64, others [][]float64) (slope, se float64) {
	constant := slices.Repeat([]float64{1}, len(y))
	regressors := append([][]float64{constant}, others...)
	regressors = slices.DeleteFunc(regressors, func(r []float64) bool { return len(r) == 0 })
	if len(y) < len(regressors)+4 {
		return 0, 0
	}
	for k, r := range regressors {
		squares := floats.Dot(r, r)
		if squares > 1e-9*float64(len(y)) {
			for _, later := range slices.Concat(regressors[k+1:], [][]float64{times, y}) {
				floats.AddScaled(later, -floats.Dot(r, later)/squares, r)
			}
		}
	}
	spread := floats.Dot(times, times)
	if spread < 1e-4*float64(len(y)) { // another number tells the time
		return 0, 0
	}
	slope = floats.Dot(times, y) / spread
	floats.AddScaled(y, -slope, times)
	noise := floats.Dot(y, y) / float64(len(y)-len(regressors)-1)
	return slope, math.Sqrt(noise / spread)
}

func (t *Trend) valid(v *View) bool {
	return 0 <= t.Input && t.Input < v.Inputs.Len() && v.Inputs.NumberOf(t.Input) >= 0 && t.From <= t.To &&
		len(t.Slopes) == len(v.Targets) && len(t.Spreads) == len(v.Targets)
}
