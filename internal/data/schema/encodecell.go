package schema

import (
	"math"
	"slices"

	"github.com/arcgp/arcgp/internal/data/table"
)

// takesAsIs reports whether the cell's value is all that the column encodes to.
func (c *Column) takesAsIs(cell *table.Cell) bool {
	return c.plain && cell.Kind == table.Number && !c.absurd(cell.Value)
}

// target reads column j as the target c. A class is the index of its level.
func (e *Encoder) target(c *Column, j int) (v float64, present bool, err error) {
	r := e.reader
	cell := &r.Cells[j]
	if c.takesAsIs(cell) {
		return cell.Value, true, nil
	}
	if c.Kind != Category {
		return e.number(c, j)
	}
	if cell.Kind == table.Missing {
		return 0, false, nil
	}
	class := c.level(r.Label(j))
	if class != noLevel || cell.Kind == table.Placeholder {
		return float64(class), class != noLevel, nil
	}
	const unknown = "%s is none of the model's classes, which are %s"
	label := table.Quote(string(r.Label(j)))
	classes := table.List(c.LevelNames())
	if cell.Kind == table.Number && cell.Value == math.Trunc(cell.Value) {
		return 0, false, r.Errorf(j, unknown+" (if the target is a count, train with %s poisson)", label, classes, table.SetLikelihood)
	}
	return 0, false, r.Errorf(j, unknown, label, classes)
}

// input puts input i, which is in column j, in the row. It reports whether it had
// to make up a value.
func (e *Encoder) input(i, j int) (filled bool, err error) {
	c := &e.schema.Inputs[i]
	counts := &e.byInput[i]
	if c.Kind == Category {
		return e.category(c, counts, j), nil
	}
	v, present, err := e.number(c, j)
	if err != nil {
		return false, err
	}
	if c.Kind == Date && present {
		counts.dates.add(v)
	}
	gap := 0.0
	if !present {
		v = c.Fill
		gap = 1
		counts.gaps++
	}
	e.put(c.first, v)
	if c.Flag {
		e.put(c.first+1, gap)
	}
	if c.Unit == "%" && e.reader.Cells[j].Kind == table.Number && v != 0 {
		counts.barePercent = true
	}
	return !present, nil
}

// category is input for a category.
func (e *Encoder) category(c *Column, counts *inputCounts, j int) (filled bool) {
	word, present := e.word(j)
	if !present {
		counts.gaps++
	}
	level := c.level(word)
	if level == noLevel && present {
		counts.noteUnseen(word, e.reader)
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
	if r.OfValues() {
		return 0, false, r.Explain(j, "a number", " (if it means no value, pass nil)")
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
