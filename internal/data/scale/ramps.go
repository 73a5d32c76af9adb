package scale

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// A ramp is an extra input that rises by two as an encoded column goes from lo
// to hi, and is flat elsewhere. Ramps between a column's quantiles let a smooth
// model find thresholds in it, as trees do.
type ramp struct {
	column         int
	lo, hi, offset float64
}

const rampFields = 4

// Ramps for each column: fewer than the least add little.
const leastRamps, mostRamps = 3, 12

func (r ramp) at(u float64) float64 {
	share := (u - r.lo) / (r.hi - r.lo)
	return 2*min(max(share, 0), 1) - r.offset
}

// WithRamps returns in with up to limit ramps after its columns, placed at the
// quantiles of a sample of the rows.
func (in *Inputs) WithRamps(sample *mat.Dense, limit int) *Inputs {
	sorted := make([][]float64, in.Len())
	for j := range sorted {
		sorted[j] = mat.Col(nil, j, sample)
		slices.Sort(sorted[j])
	}
	for count := mostRamps; count >= leastRamps; count-- {
		var ramps []ramp
		for j, column := range sorted {
			ramps = append(ramps, in.columnRamps(j, column, count)...)
		}
		if len(ramps) <= limit {
			return &Inputs{in.Columns, in.curves, ramps}
		}
	}
	return in
}

// columnRamps returns up to count ramps between the quantiles of column j, given a sorted
// sample of it. Each has a mean near 0. A column of two values needs none.
func (in *Inputs) columnRamps(j int, sorted []float64, count int) []ramp {
	n := len(sorted)
	var knots []float64
	for q := range count + 1 {
		knots = append(knots, in.View(j, sorted[(n-1)*q/count]))
	}
	knots = slices.CompactFunc(knots, func(a, b float64) bool { return math.Abs(a-b) < 1e-4 })
	if len(knots) <= 2 {
		return nil
	}
	var ramps []ramp
	for q := 1; q < len(knots); q++ {
		r := ramp{column: j, lo: knots[q-1], hi: knots[q]}
		mean := 0.0
		for percent := range 100 {
			middle := sorted[(2*percent+1)*n/200]
			mean += r.at(in.View(j, middle)) / 100
		}
		r.offset = mean
		ramps = append(ramps, r)
	}
	return ramps
}

// Width returns the length of an encoded row: the columns, then any ramps.
func (in *Inputs) Width() int { return in.Len() + len(in.ramps) }

// Fold adds the ramps' share of a gradient g for the encoded row x to the
// columns that they come from.
func (in *Inputs) Fold(g, x []float64) {
	for i, r := range in.ramps {
		u := x[r.column]
		if r.lo <= u && u < r.hi {
			g[r.column] += g[in.Len()+i] * 2 / (r.hi - r.lo)
		}
	}
}
