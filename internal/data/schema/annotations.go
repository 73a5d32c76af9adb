package schema

import (
	"fmt"
	"hash/fnv"
	"slices"

	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/data/table"
	"github.com/arcgp/arcgp/internal/words/fault"
)

// Annotations are the columns that tell about a row, and are not its targets. Order
// and Group may be inputs too.
type Annotations struct {
	Weight  *Column  `json:"weight,omitempty"`
	Order   *Column  `json:"order,omitempty"`
	NoiseSD *Column  `json:"noise_sd,omitempty"`
	Group   []Column `json:"group,omitempty"`
}

// Annotated returns which annotations the training rows have.
func (a *Annotations) Annotated() rows.Annotated {
	return rows.Annotated{Weight: a.Weight != nil, Group: a.Group != nil, Order: a.Order != nil, NoiseSD: a.NoiseSD != nil}
}

// annotationColumns returns them all.
func (a *Annotations) annotationColumns() []*Column {
	all := []*Column{a.Weight, a.Order, a.NoiseSD}
	for i := range a.Group {
		all = append(all, &a.Group[i])
	}
	return slices.DeleteFunc(all, func(c *Column) bool { return c == nil })
}

func (a *Annotations) includes(j int) bool {
	return slices.ContainsFunc(a.annotationColumns(), func(c *Column) bool { return c.Index == j })
}

// findOne returns the one column that a setting names, or -1 if it was not given.
func findOne(setting fault.Setting, spec string, names []string) (int, error) {
	if spec == "" {
		return -1, nil
	}
	found, err := table.Find([]string{spec}, names)
	switch {
	case err != nil:
		return -1, fault.Errorf("%s: %w", setting, err)
	case len(found) > 1:
		return -1, fault.Errorf("%s takes one column, not %d", setting, len(found))
	}
	return found[0], nil
}

// assignAnnotations finds the columns that the request names for annotations and for
// logarithms, and gives them the roles that follow.
func (s *survey) assignAnnotations() error {
	a := &s.annotations
	groups, err := table.Find(s.request.Group, s.names)
	if err != nil {
		return fault.Errorf("%s: %w", table.SetGroup, err)
	}
	for _, j := range groups {
		a.Group = append(a.Group, Column{Index: j, Kind: Category})
	}
	for _, given := range []struct {
		setting fault.Setting
		spec    string
		column  **Column
		role    role
	}{
		{table.SetOrder, s.request.Order, &a.Order, forcedNumber},
		{table.SetWeight, s.request.Weight, &a.Weight, ignored},
		{table.SetNoiseSD, s.request.NoiseSD, &a.NoiseSD, ignored},
	} {
		j, err := findOne(given.setting, given.spec, s.names)
		if err != nil {
			return err
		}
		if j < 0 {
			continue
		}
		p := &s.columns[j]
		if given.role == ignored && (a.includes(j) || p.role == forcedCategory) {
			return fault.Errorf("%s names %s, which has been given another use too", given.setting, table.Quote(s.names[j]))
		}
		if p.role == guessed || given.role == ignored {
			p.role = given.role
		}
		*given.column = &Column{Index: j, Kind: Number}
	}
	return s.assignLogs()
}

func (s *survey) assignLogs() error {
	logs, err := table.Find(s.request.Log, s.names)
	if err != nil {
		return fault.Errorf("%s: %w", table.SetLog, err)
	}
	for _, j := range logs {
		p := &s.columns[j]
		if p.role == ignored || p.role == forcedCategory {
			return fault.Errorf("%s names %s, which is no numeric input or target", table.SetLog, table.Quote(s.names[j]))
		}
		p.role = forcedNumber
		p.log = true
	}
	return nil
}

// annotate completes a schema with its annotations and logarithms.
func (s *survey) annotate(schema *Schema) error {
	schema.Annotations = s.annotations
	for _, c := range schema.annotationColumns() {
		c.Style = s.columns[c.Index].style
	}
	if noise := schema.NoiseSD; noise != nil {
		if schema.Classes() != nil {
			return fault.Errorf("%s needs a numeric target, and this one was read as classes (%s regression overrides that)",
				table.SetNoiseSD, table.SetTask)
		}
		noise.Unit = schema.Targets[0].Unit
	}
	for _, c := range schema.modelColumns() {
		c.Log = s.columns[c.Index].log
		if c.Log && c.Kind != Number {
			return fault.Errorf("%s needs numbers, and %s is a %s", table.SetLog, table.Quote(schema.Name(c)), c.Kind)
		}
	}
	return nil
}

// Logs returns the encoded inputs and the targets that are modelled on a log scale.
func (s *Schema) Logs() (l rows.Logs) {
	for i := range s.Inputs {
		if c := &s.Inputs[i]; c.Log {
			l.Inputs = append(l.Inputs, c.first)
		}
	}
	for t := range s.Targets {
		if s.Targets[t].Log {
			l.Targets = append(l.Targets, t)
		}
	}
	return l
}

// places are the columns of a file that hold annotations; -1 where none is read.
type places struct {
	weight, order, noiseSD int
	group                  []int
}

// WeighBy makes an encoder for scoring read weights from the column that spec names,
// if it is not empty.
func (e *Encoder) WeighBy(spec string) { e.weightSpec = spec }

// bindAnnotations finds the annotations in r, given where each of the schema's columns
// is. It returns the names of those that must be there and are not.
func (e *Encoder) bindAnnotations(r *table.Reader, at []int) (absent []string, err error) {
	s := e.schema
	place := func(c *Column, wanted bool) int {
		if c == nil || !wanted {
			return -1
		}
		if at[c.Index] < 0 && e.purpose == Training {
			absent = append(absent, s.Name(c))
		}
		return at[c.Index]
	}
	training := e.purpose == Training
	e.places = places{weight: place(s.Weight, training), order: place(s.Order, training), noiseSD: place(s.NoiseSD, true)}
	for i := 0; training && i < len(s.Group); i++ {
		e.places.group = append(e.places.group, place(&s.Group[i], true))
	}
	if e.weightSpec == "" {
		return absent, nil
	}
	e.places.weight, err = findOne(table.SetWeight, e.weightSpec, r.Names)
	if err != nil {
		return nil, table.InFile(r.File, err)
	}
	return absent, nil
}

// weight returns the weight of the current row.
func (e *Encoder) weight() (float64, error) {
	if e.places.weight < 0 {
		return 1, nil
	}
	r, j := e.reader, e.places.weight
	if cell := r.Cells[j]; cell.Kind == table.Number && cell.Value >= 0 {
		return cell.Value, nil
	}
	return 0, e.unfit(j, "a weight", ", which is a number of 0 or more")
}

// unfit returns the error for a cell that does not hold what is needed.
func (e *Encoder) unfit(j int, need, advice string) error {
	if e.reader.Cells[j].Kind == table.Missing {
		return e.reader.Errorf(j, "every row needs %s, and this one has none", need)
	}
	return e.reader.Explain(j, need, advice)
}

// annotate reads the current row's group, order and known noise.
func (e *Encoder) annotate() (err error) {
	r := e.reader
	if e.places.group != nil {
		e.row.Group = e.group()
	}
	if j := e.places.order; j >= 0 {
		switch r.Cells[j].Kind {
		case table.Number, table.Quantity, table.Date, table.Clock:
			e.row.Order = r.Cells[j].Value
		default:
			return e.unfit(j, "an order", ", which is a number, a date or a time")
		}
	}
	if e.schema.NoiseSD != nil {
		e.row.NoiseSD, err = e.noiseSD()
	}
	return err
}

// group returns a hash of the cells that make the current row's group. Spellings that
// a category takes for one word are one.
func (e *Encoder) group() uint64 {
	hash := fnv.New64a()
	for _, j := range e.places.group {
		word, _ := e.word(j)
		key, _ := table.Canonical(string(word))
		if cell := e.reader.Cells[j]; cell.Kind == table.Date {
			key = fmt.Sprint(cell.Value)
		}
		fmt.Fprint(hash, len(key), ":", key)
	}
	return rows.GroupOf(hash.Sum64())
}

// noiseSD returns the current row's known noise. Only training cannot do without it.
func (e *Encoder) noiseSD() (float64, error) {
	j := e.places.noiseSD
	if j < 0 || e.purpose != Training && e.reader.Cells[j].Kind == table.Missing {
		e.noiseless++
		return 0, nil
	}
	v, present, err := e.number(e.schema.NoiseSD, j)
	if err != nil || !present || v < 0 {
		return 0, e.unfit(j, "a noise sd", ", which is a number of 0 or more in the target's units")
	}
	return v, nil
}

// reportAnnotations gives notice of the rows that had no weight or no known noise.
func (e *Encoder) reportAnnotations() {
	if e.weightless > 0 {
		e.notice.printf("left out %s of weight 0", table.Count(e.weightless, "row"))
	}
	if e.noiseless > 0 {
		e.notice.printf("the known noise is left out in %s, for want of a value for %s", table.Count(e.noiseless, "row"), table.Quote(e.schema.Name(e.schema.NoiseSD)))
	}
}

// A trend counts the steps up and down between a column's values.
type trend struct {
	last         float64
	started      bool
	rises, falls int
}

func (t *trend) add(v float64) {
	switch {
	case !t.started:
	case v > t.last:
		t.rises++
	case v < t.last:
		t.falls++
	}
	t.last = v
	t.started = true
}

// ReportOrder gives notice if the rows are sorted by a date that is not their order.
func (e *Encoder) ReportOrder() {
	const fewest = 8 // steps all one way, which chance seldom gives
	s := e.schema
	i := slices.IndexFunc(e.oddities, func(o oddity) bool {
		return min(o.dates.rises, o.dates.falls) == 0 && o.dates.rises+o.dates.falls >= fewest
	})
	if i >= 0 && s.Order == nil {
		name := table.Quote(s.Name(&s.Inputs[i]))
		e.notice.printf("the rows are sorted by %s; to forecast, give --order %s, so that the default method is chosen and calibrated on later rows", name, name)
	}
}
