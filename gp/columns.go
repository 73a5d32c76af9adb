package gp

import (
	"cmp"
	"slices"

	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/data/scale"
	"github.com/arcgp/arcgp/internal/model/cov"
)

// describeInputs returns what a kernel needs to know of the inputs, but for their units.
func describeInputs(inputs []rows.Input) []cov.Input {
	described := make([]cov.Input, len(inputs))
	for j, in := range inputs {
		d := cov.Input{Name: in.Name}
		switch in.Kind {
		case rows.Date:
			d.TimeUnit = "d"
		case rows.Clock:
			d.TimeUnit = "s"
		case rows.Level:
			d.Part = cmp.Or(in.Level, "missing")
		case rows.Gap:
			d.Part, d.Gap = "missing", true
		}
		described[j] = d
	}
	return described
}

// label names input j for people.
func (h *header) label(j int) string { return cov.Table{Inputs: h.columns}.Label(j) }

// bind returns the header for one target, whose units are in y.
func (h *header) bind(y *scale.Columns, target int) (*header, error) {
	t := cov.Table{Inputs: slices.Clone(h.columns), TargetUnit: 1}
	if h.columns == nil {
		t.Inputs = make([]cov.Input, h.inputs)
	}
	for j := range t.Inputs {
		if !h.x.Constant(j) {
			t.Inputs[j].Unit = h.x.Unit(j)
		}
	}
	if h.measured() {
		t.TargetUnit = y.Unit(target)
	}
	bound := *h
	bound.table = t
	if h.counts() {
		bound.likelihood = h.likelihood.Shifted(y.Centre(target))
	}
	var err error
	bound.fn, err = cov.Bind(h.kernel, t)
	return &bound, err
}
