package schema

import (
	"slices"

	"github.com/arcgp/arcgp/internal/data/rows"
)

var inputKinds = map[Kind]rows.Kind{Number: rows.Number, Date: rows.Date, Clock: rows.Clock, Category: rows.Level}

// Inputs describes each input that Next writes, with the gaps met so far.
func (e *Encoder) Inputs() []rows.Input { return e.describe(e.schema) }

// describe is Inputs for s, which uses some or all of the encoder's columns.
func (e *Encoder) describe(s *Schema) []rows.Input {
	gaps := make([]int, len(s.Names))
	for i := range e.schema.Inputs {
		gaps[e.schema.Inputs[i].Index] = e.byInput[i].gaps
	}
	inputs := make([]rows.Input, 0, s.Width())
	for i := range s.Inputs {
		c := &s.Inputs[i]
		input := rows.Input{Column: i, Name: s.Name(c), Kind: inputKinds[c.Kind], Gaps: gaps[c.Index], Log: c.Log}
		input.Order = s.Order != nil && s.Order.Index == c.Index
		input.Group = slices.ContainsFunc(s.Group, func(g Column) bool { return g.Index == c.Index })
		if c.Kind == Category {
			for _, level := range c.encodedLevels() {
				input.Level = level.Name
				inputs = append(inputs, input)
			}
			continue
		}
		inputs = append(inputs, input)
		if c.Flag {
			input.Kind = rows.Gap
			input.Log = false
			input.Order = false
			inputs = append(inputs, input)
		}
	}
	return inputs
}
