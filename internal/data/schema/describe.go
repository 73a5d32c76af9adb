package schema

import "github.com/arcgp/arcgp/internal/data/rows"

var inputKinds = map[Kind]rows.Kind{Number: rows.Number, Date: rows.Date, Clock: rows.Clock, Category: rows.Level}

// Inputs describes each input that Encode writes, with the gaps met so far.
func (e *Encoder) Inputs() []rows.Input {
	inputs := make([]rows.Input, 0, e.schema.Width())
	for i := range e.schema.Inputs {
		c := &e.schema.Inputs[i]
		input := rows.Input{Column: i, Name: e.schema.Name(c), Kind: inputKinds[c.Kind], Gaps: e.oddities[i].gaps}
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
			inputs = append(inputs, input)
		}
	}
	return inputs
}
