package encoder

import (
	"math"
	"math/bits"
	"slices"

	"github.com/arcgp/arcgp/dgp/internal/effects"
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
		number := e.roles[input].number
		if number >= 0 {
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
		if column, ok := e.valueColumn(r, i); ok {
			add(column, 1)
		}
	}
	for _, c := range r.Cells[len(e.Numbers):] {
		column := e.roles[c.Input].column
		if column >= 0 {
			add(column, c.Scaled/indicatorStep)
		}
	}
}

// valueColumn returns the additive model's column for a row's value of number i, if
// that is one of its single values.
func (e *Encoder) valueColumn(r *Row, i int) (column int32, ok bool) {
	values := e.Numbers[i].Values
	if len(values) == 0 {
		return 0, false
	}
	raw := r.Cells[i].Raw
	at := lastAtMost(values, raw)
	return e.terms[numberTerms*i+valueTerm] + int32(at), values[at] == raw
}

// fold returns the fit of the additive model that leaves the row out. It follows
// from the row's group, or else its inputs and order, so a row needs no number,
// and its copies go with it.
func (r *Row) fold() int {
	if r.group != 0 {
		return int(rng.Key(r.group) % effects.Folds)
	}
	hash := math.Float64bits(r.order + 0) // adding 0 turns −0 into 0
	for _, c := range r.Cells {
		cell := math.Float64bits(c.Raw+0) ^ uint64(c.Input)
		hash = (bits.RotateLeft64(hash, 29) ^ cell) * 0x9e3779b97f4a7c15
	}
	return int(rng.Key(hash) % effects.Folds)
}

// Outside reports whether the row lies far outside the training range, as
// scale.Columns defines it. A sparse input that the row lacks never does.
func (e *Encoder) Outside(r *Row) bool {
	return slices.ContainsFunc(r.Cells, func(c Cell) bool { return !c.Wave && e.FarOut(c.Input, c.Raw) })
}
