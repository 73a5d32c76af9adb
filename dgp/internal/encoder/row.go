package encoder

import (
	"math"
	"slices"

	"github.com/arcgp/arcgp/dgp/internal/effects"
	"github.com/arcgp/arcgp/dgp/internal/rff"
	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/data/scale"
	"github.com/arcgp/arcgp/internal/num/rng"
)

// A Row is a row as an encoder has read it. Reading another reuses its memory.
type Row struct {
	// Cells has every dense number, in order, and then the sparse inputs that
	// the row has.
	Cells []Cell
	Gaps  []int32 // as in rows.Row
	group uint64
	order float64

	// The row's entries in the additive model.
	columns []int32
	values  []float32
	sums    []float32
}

// A Cell is the value of one input.
type Cell struct {
	Input       int
	Raw, Scaled float64
	Wave        bool // Raw is a phase, and not the input itself
}

// A place is a share of the way from one knot to the next.
type place struct {
	knot         int
	share, slope float64 // slope is that of share, by the scaled value
}

func locate(knots []float64, u float64) place {
	last := len(knots) - 1
	switch {
	case u < knots[0]:
		return place{}
	case u >= knots[last]:
		return place{knot: last - 1, share: 1}
	}
	knot, above := 0, last
	for above-knot > 1 {
		if middle := (knot + above) / 2; knots[middle] <= u {
			knot = middle
		} else {
			above = middle
		}
	}
	slope := 1 / (knots[above] - knots[knot])
	return place{knot, (u - knots[knot]) * slope, slope}
}

// Read reads raw into r, leaving out the sparse inputs that are zero.
func (e *Encoder) Read(r *Row, raw rows.Row) {
	e.Scale(r, raw)
	e.listEntriesIfRead(r)
}

// ReadAll is like Read for a dense row, and keeps its zeros, so that they get a gradient.
func (e *Encoder) ReadAll(r *Row, raw rows.Row) {
	e.sort(r, raw, true)
	e.scale(r)
	e.listEntriesIfRead(r)
}

// ReadWithout is like Read, as if one of the numbers were missing, or none for −1.
func (e *Encoder) ReadWithout(r *Row, raw rows.Row, number int) {
	e.sort(r, raw, false)
	if number >= 0 {
		r.Cells[number].Raw = e.Numbers[number].Median
		if e.Numbers[number].Flagged {
			r.Cells[number+1].Raw = 1
		}
	}
	e.scale(r)
	e.listEntriesIfRead(r)
}

// Scale is Read for a caller that wants only the cells.
func (e *Encoder) Scale(r *Row, raw rows.Row) {
	e.sort(r, raw, false)
	e.scale(r)
}

// sort puts the raw values into cells.
func (e *Encoder) sort(r *Row, raw rows.Row, zeros bool) {
	r.Gaps = append(r.Gaps[:0], raw.Gaps...)
	r.group, r.order = raw.Group, raw.Order
	r.Cells = r.Cells[:0]
	for i := range e.Numbers {
		r.Cells = append(r.Cells, Cell{Input: int(e.Numbers[i].Input)})
	}
	for p, v := range raw.Value {
		input := p
		if raw.Index != nil {
			input = int(raw.Index[p])
		}
		if number := e.roles[input].number; number >= 0 {
			r.Cells[number].Raw = v
		} else if v != 0 || zeros {
			r.Cells = append(r.Cells, Cell{Input: input, Raw: v})
		}
	}
}

func (e *Encoder) scale(r *Row) {
	for i := range e.Numbers {
		n, c := &e.Numbers[i], &r.Cells[i]
		if n.wave() {
			c.Wave = true
			c.Raw = n.phase(r.Cells[e.roles[n.Input].number].Raw)
		}
		c.Scaled = e.scaled(n, c.Raw)
	}
	for i := len(e.Numbers); i < len(r.Cells); i++ {
		c := &r.Cells[i]
		c.Scaled = e.lines[c.Input].at(c.Raw)
	}
}

// A line is the scaling of a sparse input, which keeps zero where it is. It is
// several times as quick as the general curve, and most values are of this kind.
type line struct{ slope, limit float64 }

func (l line) at(raw float64) float64 {
	v := raw * l.slope
	if math.Abs(v) > l.limit {
		return math.Copysign(l.limit, v)
	}
	return v
}

// sparseLines returns the line of each input, or nil if all are dense numbers.
func (e *Encoder) sparseLines() []line {
	if e.OwnNumbers() == e.Len() {
		return nil
	}
	lines := make([]line, e.Len())
	for j := range lines {
		lines[j] = line{scale.Finite(e.Inputs.Slope(j, 0)), e.View(j, math.MaxFloat64)}
	}
	return lines
}

func (e *Encoder) listEntriesIfRead(r *Row) {
	if e.model != nil {
		e.listEntries(r)
	}
}

// listEntries lists the row's entries in the additive model.
func (e *Encoder) listEntries(r *Row) {
	r.columns, r.values = r.columns[:0], r.values[:0]
	add := func(column int32, value float64) {
		if value != 0 {
			r.columns = append(r.columns, column)
			r.values = append(r.values, float32(value))
		}
	}
	for i := range e.Numbers {
		n := &e.Numbers[i]
		first := e.terms[numberTerms*i:]
		add(first[slopeTerm], r.Cells[i].Scaled)
		if n.Knots != nil {
			at := locate(n.Knots, r.Cells[i].Scaled)
			add(first[knotTerm]+int32(at.knot), 1-at.share)
			add(first[knotTerm]+int32(at.knot)+1, at.share)
		}
		if value, repeats := slices.BinarySearch(n.Values, r.Cells[i].Raw); repeats {
			add(first[valueTerm]+int32(value), 1)
		}
	}
	for _, c := range r.Cells[len(e.Numbers):] {
		if column := e.roles[c.Input].column; column >= 0 {
			add(column, c.Scaled/indicatorStep)
		}
	}
}

// fold returns the fit of the additive model that leaves the row out. It follows
// from the row's group, or else its inputs and order, so a row needs no number, and its copies
// go with it.
func (r *Row) fold() int {
	if r.group != 0 {
		return int(rng.Key(r.group) % effects.Folds)
	}
	hash := math.Float64bits(r.order + 0)
	for _, c := range r.Cells {
		hash = (hash<<29 | hash>>35 ^ math.Float64bits(c.Raw+0) ^ uint64(c.Input)) * 0x9e3779b97f4a7c15
	}
	return int(rng.Key(hash) % effects.Folds)
}

// An indicator that is set moves its input by indicatorStep, and a ramp by rampStep.
const indicatorStep, rampStep = 2, 2.0

// Write encodes r into dst, which has the encoder's Width.
func Write[T rff.Float](e *Encoder, dst []T, r *Row) {
	for i := range e.Numbers {
		dst[i] = T(r.Cells[i].Scaled)
	}
	for i, sum := range e.sumEffects(r) {
		dst[len(e.Numbers)+i] = T(sum * e.Gain)
	}
	if len(e.Direct)+e.ramps == 0 {
		if e.denseRamps() > 0 {
			scale.EncodeRamps(e.Inputs, dst)
		}
		return
	}
	entries := dst[e.Shared()+1:][:0]
	for _, c := range r.Cells[len(e.Numbers):] {
		if direct := e.roles[c.Input].direct; direct >= 0 {
			entries = append(entries, T(direct), T(c.Scaled))
		}
	}

	// An entry raises its ramp and all those before it.
	first := len(e.Direct)
	for i := range e.Numbers {
		n := &e.Numbers[i]
		if n.Ramps == nil {
			continue
		}
		at := locate(n.Ramps, r.Cells[i].Scaled)
		if at.knot > 0 {
			entries = append(entries, T(first+at.knot-1), T(rampStep*(1-at.share)))
		}
		entries = append(entries, T(first+at.knot), T(rampStep*at.share))
		first += len(n.Ramps) - 1
	}
	dst[e.Shared()] = T(len(entries) / 2)
}

// sumEffects returns the row's effects, group after group.
func (e *Encoder) sumEffects(r *Row) []float32 {
	if e.model == nil {
		return nil
	}
	means := e.model.Means
	if e.crossed != nil {
		means = e.crossed[r.fold()]
	}
	size := e.Shared() - len(e.Numbers)
	r.sums = append(r.sums[:0], make([]float32, size)...)
	total := r.sums[size-e.Outputs:]
	for p, column := range r.columns {
		group := e.Groups[e.termOf[column]]
		for o, mean := range means[int(column)*e.Outputs:][:e.Outputs] {
			total[o] += r.values[p] * mean
			if group >= 0 {
				r.sums[group*e.Outputs+o] += r.values[p] * mean
			}
		}
	}
	return r.sums
}

// Outside reports whether the row lies far outside the training range, as
// scale.Columns defines it. A sparse input that the row lacks never does.
func (e *Encoder) Outside(r *Row) bool {
	return slices.ContainsFunc(r.Cells, func(c Cell) bool { return !c.Wave && e.FarOut(c.Input, c.Raw) })
}
