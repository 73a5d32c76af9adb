package schema

import (
	"fmt"
	"math"
	"slices"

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

	tallies
	lacking  []int    // the partial rows, by target
	oddities []oddity // for each input
}

// tallies are what an encoder has met so far.
type tallies struct {
	rows, dropped, filledRows int
	absurd, marked            int
	weightless, noiseless     int
	partial                   int // rows that lack some targets

	notCounts, firstAbsurd, firstMarked, firstTicks error
	firstDropped                                    table.Position
}

// oddity is what an input held that the schema did not foresee.
type oddity struct {
	gaps        int // rows without a value
	filled      int // those of them for which one was made up
	unseen      int
	words       []string // the first few unseen
	first       table.Position
	barePercent bool
	dates       trend
}

// NewEncoder returns an encoder that tells notice, if not nil, what it did.
func (s *Schema) NewEncoder(p Purpose, notice func(string)) *Encoder {
	return &Encoder{schema: s, purpose: p, notice: notice, lacking: make([]int, len(s.Targets)), oddities: make([]oddity, len(s.Inputs)), row: rows.Row{Index: []int32{}}}
}

// WriteZeros makes e's rows dense, which is faster where few inputs are zero.
func (e *Encoder) WriteZeros() {
	e.row.Index = nil
	e.row.Value = make([]float64, e.schema.Width())
}

func (e *Encoder) dense() bool { return e.row.Index == nil }

// Encode returns the reader's current row, which is valid until the next call, and
// writes its targets to y. It returns false for a row that has no target or a weight of 0.
func (e *Encoder) Encode(y []float64) (x rows.Row, ok bool, err error) {
	row, err := e.Next(y)
	if row == nil {
		return x, false, err
	}
	return *row, true, nil
}

// Next is like Encode, but spares the copy of the row, which is nil if there is none.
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
		if c.plain && cell.Kind == table.Number && !c.absurd(cell.Value) {
			e.put(c.first, cell.Value)
			continue
		}
		filled, err := e.input(i, j)
		if err != nil {
			return nil, err
		}
		if filled {
			e.oddities[i].filled++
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

// Partial reports whether some row so far has lacked some of its targets.
func (e *Encoder) Partial() bool { return e.partial > 0 }

// NotCounts returns the error, for a model of counts, about the first target so far that
// is none.
func (e *Encoder) NotCounts() error { return e.notCounts }

// AbsentTarget returns the name of a target that none of the rows so far has, if there is one.
func (e *Encoder) AbsentTarget() (name string, found bool) {
	i := slices.Index(e.lacking, e.rows)
	if i < 0 || e.rows == 0 {
		return "", false
	}
	return e.schema.Name(&e.schema.Targets[i]), true
}

// put sets an input of the row, after all that come before it.
func (e *Encoder) put(input int, v float64) {
	if e.dense() {
		e.row.Value[input] = v
	} else if math.Float64bits(v) != 0 { // −0 keeps its sign
		e.row.Index = append(e.row.Index, int32(input))
		e.row.Value = append(e.row.Value, v)
	}
}

func (e *Encoder) target(c *Column, j int) (v float64, present bool, err error) {
	r := e.reader
	if cell := &r.Cells[j]; c.plain && cell.Kind == table.Number && !c.absurd(cell.Value) {
		return cell.Value, true, nil
	}
	if c.Kind != Category {
		return e.number(c, j)
	}
	kind := r.Cells[j].Kind
	if kind == table.Missing {
		return 0, false, nil
	}
	class := c.level(r.Label(j))
	if class != noLevel || kind == table.Placeholder {
		return float64(class), class != noLevel, nil
	}
	const unknown = "%s is none of the model's classes, which are %s"
	label := table.Quote(string(r.Label(j)))
	classes := table.List(c.LevelNames())
	if v := r.Cells[j].Value; kind == table.Number && v == math.Trunc(v) {
		return 0, false, r.Errorf(j, unknown+" (if the target is a count, train with %s poisson)", label, classes, table.SetLikelihood)
	}
	return 0, false, r.Errorf(j, unknown, label, classes)
}

// input puts input i, which is in column j, in the row. It reports whether it had
// to make up a value.
func (e *Encoder) input(i, j int) (filled bool, err error) {
	c := &e.schema.Inputs[i]
	odd := &e.oddities[i]
	if c.Kind == Category {
		return e.category(c, odd, j), nil
	}
	v, present, err := e.number(c, j)
	if err != nil {
		return false, err
	}
	if c.Kind == Date && present {
		odd.dates.add(v)
	}
	gap := 0.0
	if !present {
		v = c.Fill
		gap = 1
		odd.gaps++
	}
	e.put(c.first, v)
	if c.Flag {
		e.put(c.first+1, gap)
	}
	if c.Unit == "%" && e.reader.Cells[j].Kind == table.Number && v != 0 {
		odd.barePercent = true
	}
	return !present, nil
}

// category is input for a category.
func (e *Encoder) category(c *Column, odd *oddity, j int) (filled bool) {
	word, present := e.word(j)
	if !present {
		odd.gaps++
	}
	level := c.level(word)
	if level == noLevel && present {
		odd.noteUnseen(word, e.reader)
	}
	for input, v := range c.inputsOf(c.code(level, present)) {
		e.put(input, v)
	}
	return !present && level == noLevel
}

// word returns the cell in column j as a category's value, which is empty if missing.
func (e *Encoder) word(j int) (word []byte, present bool) {
	if e.reader.Cells[j].Kind == table.Missing {
		return nil, false
	}
	return e.reader.Label(j), true
}

// noteUnseen counts a word of r's current row that is none of the levels.
func (o *oddity) noteUnseen(word []byte, r *table.Reader) {
	const mostWords = 8
	if o.unseen == 0 {
		o.first = r.Position()
	}
	o.unseen++
	word = shorten(word)
	if len(o.words) < mostWords && !slices.Contains(o.words, string(word)) {
		o.words = append(o.words, string(word))
	}
}

// number reads column j as the number, date or time that c needs.
func (e *Encoder) number(c *Column, j int) (v float64, present bool, err error) {
	r := e.reader
	cell := &r.Cells[j]
	if c.Kind == Number && cell.Kind != table.Number {
		e.makeNumber(j)
	}
	switch {
	case cell.Kind == table.Missing || cell.Kind == table.Placeholder:
		return 0, false, nil
	case c.Log && (cell.Kind == table.Number || cell.Kind == table.Quantity) && cell.Value <= 0:
		return 0, false, r.Errorf(j, "%s has no logarithm, and %s names this column", table.Quote(string(r.Label(j))), table.SetLog)
	case c.Kind == Number && cell.Kind == table.Number,
		c.Kind == Date && cell.Kind == table.Date,
		c.Kind == Clock && cell.Kind == table.Clock:
		return cell.Value, e.admit(c, j), nil
	case c.Kind == Date:
		return 0, false, r.Explain(j, "a date", ", like the others of this column; write it as in 2024-01-31")
	case c.Kind == Clock:
		return 0, false, r.Explain(j, "a time", ", like the others of this column; write it as in 14:05:00")
	case cell.Kind != table.Quantity:
	case r.Unit(j) == c.Unit || c.Unit == "" && suits(r.Unit(j), e.schema.Name(c)):
		return cell.Value, e.admit(c, j), nil
	case c.Unit != "":
		return 0, false, r.Explain(j, "in "+table.Quote(c.Unit), ", the unit of this column (if it holds words, train with %s)", table.SetCategories)
	default:
		return 0, false, r.Explain(j, "a plain number", ", like the others of this column")
	}
	if e.purpose == Training && !slices.Contains(e.targets, j) {
		return 0, false, r.Explain(j, "a number", " (correct it, name it with %s, or name the column with %s or %s)",
			table.SetMissing, table.SetCategories, table.SetIgnore)
	}
	return 0, false, r.Explain(j, "a number", " (if it means no value, name it with %s)", table.SetMissing)
}

// makeNumber turns the cell in column j into the number that it holds, if it is a marked
// one, or a duration where training had plain numbers.
func (e *Encoder) makeNumber(j int) {
	r := e.reader
	cell := &r.Cells[j]
	if v, ok := r.Marked(j); ok {
		e.marked++
		if e.firstMarked == nil {
			e.firstMarked = r.Errorf(j, "%s was read as %v", table.Quote(string(cell.Text)), v)
		}
		cell.Value, cell.Kind = v, table.Number
	}
	if v, ok := cell.Ticks(); ok {
		if e.firstTicks == nil && v != 0 {
			e.firstTicks = r.Errorf(j, "a duration of %v s was read as %s, as it is stored, since training had plain numbers", cell.Value, cell.Text)
		}
		cell.Value, cell.Kind = v, table.Number
	}
}

// admit reports whether the value in column j may be used. Only in training
// could an absurd one harm other rows.
func (e *Encoder) admit(c *Column, j int) bool {
	r := e.reader
	if e.purpose != Training || !c.absurd(r.Cells[j].Value) {
		return true
	}
	e.absurd++
	if e.absurd == 1 {
		e.firstAbsurd = r.Errorf(j, "%s is absurdly far from the column's other values", table.Quote(string(r.Label(j))))
	}
	return false
}

// Rows returns the number of rows encoded.
func (e *Encoder) Rows() int { return e.rows }

// Report gives notice of the rows dropped and the values made up so far.
func (e *Encoder) Report() {
	s := e.schema
	if e.absurd > 0 {
		e.notice.printf("%v; %s of that kind counted as missing (--numbers keeps them)", e.firstAbsurd, table.Count(e.absurd, "value"))
	}
	if e.marked > 0 {
		e.notice.printf("%v; such marks were dropped from %s", e.firstMarked, table.Count(e.marked, "value"))
	}
	if e.firstTicks != nil {
		e.notice.printf("%v; check that the unit is the same", e.firstTicks)
	}
	if e.dropped > 0 {
		e.notice.printf("dropped %s with a missing target (first at %s)", table.Count(e.dropped, "row"), e.firstDropped)
	}
	if e.partial > 0 {
		e.notice.printf("some targets are missing in %s; each target takes the rows that have it", table.Count(e.partial, "row"))
	}
	e.reportAnnotations()
	filled := 0
	var names []string
	for i, odd := range e.oddities {
		c := &s.Inputs[i]
		filled += odd.filled
		if odd.filled > 0 {
			names = append(names, s.Name(c))
		}
		if odd.barePercent {
			e.notice.printf("%s is in percent, and numbers without the sign were taken to be so too", table.Quote(s.Name(c)))
		}
		if odd.unseen == 0 || c.Others && e.purpose == Training {
			continue
		}
		what, how := "unseen in training", "an average of the known ones"
		if c.Others {
			what, how = "rare or unseen in training", "one of the rare ones"
		}
		if c.large() {
			how = "a new one and makes the prediction less certain"
		}
		where := ""
		if odd.first.File != "" {
			where = fmt.Sprintf(" (first at %s)", odd.first)
		}
		e.notice.printf("in %s, %s has a category %s, which counts as %s: %s%s",
			table.Count(odd.unseen, "row"), table.Quote(s.Name(c)), what, how, table.List(odd.words), where)
	}
	if filled > 0 {
		e.notice.printf("imputed %s in %s, in %s", table.Count(filled, "missing value"), table.Count(e.filledRows, "row"), table.List(names))
	}
}
