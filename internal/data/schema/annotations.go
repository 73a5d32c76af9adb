package schema

import (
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
