package schema

import (
	"slices"

	"github.com/arcgp/arcgp/internal/data/table"
)

// Bind finds the schema's columns in r, whose rows Next then reads.
func (e *Encoder) Bind(r *table.Reader) error {
	s := e.schema
	at := table.Match(s.Names, r.Names[:len(r.Names)-r.Labels])
	lacks := func(c Column) bool { return at[c.Index] < 0 }
	namesFail := !r.Named || !s.Named && slices.ContainsFunc(s.Inputs, lacks)
	if !r.OfValues() && namesFail {
		var err error
		at, err = e.byPosition(r)
		if err != nil {
			return err
		}
	}
	e.placeLabels(r, at)

	e.reader = r
	e.inputs = e.inputs[:0]
	e.targets = e.targets[:0]
	absent, err := e.bindAnnotations(r, at)
	if err != nil {
		return err
	}
	find := func(found []int, columns []Column) []int {
		for _, c := range columns {
			found = append(found, at[c.Index])
			if lacks(c) {
				absent = append(absent, s.Names[c.Index])
			}
		}
		return found
	}
	e.inputs = find(e.inputs, s.Inputs)
	if e.purpose != Predicting {
		e.targets = find(e.targets, s.Targets)
	}
	switch {
	case len(absent) == 0:
		e.visits = newVisits(r)
		for i, j := range e.inputs {
			c := &s.Inputs[i]
			e.visits.add(i, j, c.Kind != Number || c.Log || c.absurd(0))
		}
		return nil
	case !r.Named:
		return table.MissingErrorf(r.File, absent[0], "%s has no column for the target %s (%s names a file of them)", r.File, table.List(absent), table.SetLabels)
	}
	return table.MissingErrorf(r.File, absent[0], "%s: no column is named %s among %s%s",
		r.File, table.List(absent), table.List(r.Names), table.Suggest(absent[0], unmatched(r.Names, at)))
}

// placeLabels completes at with the columns of a file of labels: by name, or
// else as the targets.
func (e *Encoder) placeLabels(r *table.Reader, at []int) {
	if r.Labels == 0 {
		return
	}
	s := e.schema
	own := len(r.Names) - r.Labels
	named := false
	for j, i := range table.Match(s.Names, r.Names[own:]) {
		if i >= 0 {
			at[j] = own + i
			named = true
		}
	}
	if !named && r.Labels == len(s.Targets) {
		for i, c := range s.Targets {
			at[c.Index] = own + i
		}
	}
}

// byPosition matches columns where names are lacking. The file may have all the
// training data's columns or only those in use, with or without the targets.
func (e *Encoder) byPosition(r *table.Reader) ([]int, error) {
	s := e.schema
	width := len(r.Names) - r.Labels
	if r.Sparse && len(s.Inputs)+len(s.Targets) < len(s.Names) {
		return nil, table.FileErrorf(r.File, "%s: its features cannot be matched by number, as the model left out some of the columns %s; give a file with a header",
			r.File, table.List(s.Names))
	}
	for _, absent := range []use{0, useLabel, useTarget, useNone, useNone | useTarget} {
		at, n := s.positionsWithout(absent)
		if r.Sparse && absent == 0 && len(s.Targets) == 1 { // wherever training had it
			at, _ = s.positionsWithout(useTarget)
			at[s.Targets[0].Index] = n - 1
		}
		if n != width {
			continue
		}
		if s.Named || r.Named {
			e.notice.printf("%s: columns were matched by position, for want of names", r.File)
		}
		if absent == useTarget && r.Labels == 0 {
			e.reportOtherReading(r, at)
		}
		return at, nil
	}
	return nil, table.FileErrorf(r.File, "%s has %s that cannot be matched by name, but the model was trained on %d, with %s",
		r.File, table.Count(width, "column"), len(s.Names), table.Count(len(s.Inputs), "input"))
}

// reportOtherReading gives notice if a file that was taken to lack the targets
// could as well lack the unused columns, with its inputs in other places.
func (e *Encoder) reportOtherReading(r *table.Reader, at []int) {
	s := e.schema
	other, n := s.positionsWithout(useNone)
	if n != len(r.Names) || !slices.ContainsFunc(s.Inputs, func(c Column) bool { return at[c.Index] != other[c.Index] }) {
		return
	}
	lacking := func(at []int) string {
		var names []string
		for j, i := range at {
			if i < 0 {
				names = append(names, s.Names[j])
			}
		}
		return table.List(names)
	}
	e.notice.printf("%s was taken to lack %s, but might lack %s instead (a header settles it)", r.File, lacking(at), lacking(other))
}

// use is a set of the parts that a column can play.
type use uint8

const (
	useNone use = 1 << iota
	useInput
	useTarget
	useLabel // it came from a file of labels, whatever else it is
)

// positionsWithout returns where each column is in a file that lacks those of
// some uses, or -1, and how many columns that file has.
func (s *Schema) positionsWithout(absent use) (at []int, n int) {
	uses := slices.Repeat([]use{useNone}, len(s.Names))
	for _, c := range s.Inputs {
		uses[c.Index] = useInput
	}
	for _, c := range s.Targets {
		uses[c.Index] = useTarget
	}
	at = make([]int, len(uses))
	for j, u := range uses {
		if j >= len(uses)-s.Labels {
			u |= useLabel
		}
		at[j] = -1
		if u&absent == 0 {
			at[j] = n
			n++
		}
	}
	return at, n
}

// unmatched returns the names whose positions are not in at.
func unmatched(names []string, at []int) (rest []string) {
	taken := make([]bool, len(names))
	for _, i := range at {
		if i >= 0 {
			taken[i] = true
		}
	}
	for i, name := range names {
		if !taken[i] {
			rest = append(rest, name)
		}
	}
	return rest
}
