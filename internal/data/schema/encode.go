package schema

import (
	"math"

	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/data/table"
)

// Purpose is what rows are encoded for.
type Purpose int

// The purposes. Only Predicting does without targets.
const (
	Training Purpose = iota
	Scoring
	Predicting
)

// Encoder turns rows into numbers, and keeps count of what it had to make up.
type Encoder struct {
	schema  *Schema
	purpose Purpose
	notice  notifier

	reader          *table.Reader
	inputs, targets []int   // columns of reader
	visits          *visits // of the inputs
	places          places
	weightSpec      string
	row             rows.Row

	allTargets bool

	rowCounts
	lacking []int         // the partial rows, by target
	byInput []inputCounts // for each input
}

// NewEncoder returns an encoder that tells notice, if not nil, what it did.
func (s *Schema) NewEncoder(p Purpose, notice func(string)) *Encoder {
	return &Encoder{
		schema:  s,
		purpose: p,
		notice:  notice,
		row:     rows.Row{Index: []int32{}},
		lacking: make([]int, len(s.Targets)),
		byInput: make([]inputCounts, len(s.Inputs)),
	}
}

// WriteZeros makes e's rows dense, which is faster where few inputs are zero.
func (e *Encoder) WriteZeros() {
	e.row.Index = nil
	e.row.Value = make([]float64, e.schema.Width())
}

func (e *Encoder) dense() bool { return e.row.Index == nil }

// Encode is like [Encoder.Next], but returns a copy of the row, and whether there is one.
func (e *Encoder) Encode(y []float64) (x rows.Row, ok bool, err error) {
	row, err := e.Next(y)
	if row == nil {
		return x, false, err
	}
	return *row, true, nil
}

// Next returns the reader's current row, which is valid until the next call, and writes
// its targets to y. It returns nil for a row that has no target or a weight of 0.
func (e *Encoder) Next(y []float64) (*rows.Row, error) {
	var err error
	r := e.reader
	s := e.schema
	e.row.Weight, err = e.weight()
	if err != nil {
		return nil, err
	}
	if e.row.Weight == 0 {
		e.weightless++
		return nil, nil
	}
	ok, err := e.encodeTargets(y)
	if !ok {
		return nil, err
	}
	if err := e.annotate(); err != nil {
		return nil, err
	}
	e.row.Gaps = e.row.Gaps[:0]
	if e.dense() {
		clear(e.row.Value)
	} else {
		e.row.Index = e.row.Index[:0]
		e.row.Value = e.row.Value[:0]
	}
	for _, i := range e.visits.of(r) {
		j := e.inputs[i]
		c := &s.Inputs[i]
		cell := &r.Cells[j]
		if c.takesAsIs(cell) {
			e.put(c.first, cell.Value)
			continue
		}
		filled, err := e.input(i, j)
		if err != nil {
			return nil, err
		}
		if filled {
			e.byInput[i].filled++
			e.row.Gaps = append(e.row.Gaps, int32(c.first))
		}
	}
	e.rows++
	if len(e.row.Gaps) > 0 {
		e.filledRows++
	}
	return &e.row, nil
}

// encodeTargets writes the targets to y, with NaN for a missing one. It returns false if
// all are missing.
func (e *Encoder) encodeTargets(y []float64) (ok bool, err error) {
	missing := 0
	for i, j := range e.targets {
		v, present, err := e.target(&e.schema.Targets[i], j)
		if err != nil {
			return false, err
		}
		y[i] = v
		if present && e.notCounts == nil && !rows.IsCount(v) {
			e.notCounts = e.reader.Errorf(j, "%s is not a count, which is a whole number from 0 to %g", table.Quote(string(e.reader.Label(j))), rows.MaxCount)
		}
		if !present {
			y[i] = math.NaN()
			missing++
		}
	}
	switch {
	case missing == 0:
	case missing == len(e.targets) || e.allTargets:
		if e.dropped == 0 {
			e.firstDropped = e.reader.Position()
		}
		e.dropped++
		return false, nil
	default:
		e.partial++
		for i := range e.targets {
			if math.IsNaN(y[i]) {
				e.lacking[i]++
			}
		}
	}
	return true, nil
}

// NeedAllTargets makes e drop the rows that lack any target, as the writers of model
// format 1 did.
func (e *Encoder) NeedAllTargets() { e.allTargets = true }

// put sets an input of the row, after all that come before it.
func (e *Encoder) put(input int, v float64) {
	if e.dense() {
		e.row.Value[input] = v
	} else if math.Float64bits(v) != 0 { // −0 keeps its sign
		e.row.Index = append(e.row.Index, int32(input))
		e.row.Value = append(e.row.Value, v)
	}
}
