package gp

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/data/svidata"
	"github.com/arcgp/arcgp/internal/model/lik"
	"github.com/arcgp/arcgp/svi"
)

// Add returns the model that has also seen the rows of data, with the parameters and
// the scaling that it has. With n rows so far, each costs O(n²). An input that was
// constant still has no effect; [Model.Continue] would learn it. The model itself
// does not change.
//
// It needs a model fitted by Exact.
func (m *Model) Add(ctx context.Context, data *svi.Data) (*Model, error) {
	grown, source, err := m.grownBy(ctx, data)
	if err != nil {
		return nil, err
	}
	summary, err := source.Summary(ctx)
	if err != nil {
		return nil, err
	}
	grown.x = m.x.Widened(summary.X.Min, summary.X.Max)
	next := &Model{header: grown, y: m.y, report: m.Report(), threads: m.threads}
	next.report.Rows = grown.rows
	for target, p := range m.parts {
		if int(summary.Missing[target]) < source.LocalRows() {
			p, err = m.extend(ctx, source, target)
			if err != nil {
				return nil, err
			}
		}
		next.parts = append(next.parts, p)
	}
	return next, nil
}

// extend returns the part of a target that has also seen the rows of source that have it.
func (m *Model) extend(ctx context.Context, source *rows.Source, target int) (*part, error) {
	source, err := source.Having(ctx, target)
	if err != nil {
		return nil, err
	}
	o, err := encoder{m.header, m.y, target}.collect(ctx, source)
	if err != nil {
		return nil, err
	}
	p := *m.parts[target]
	precision := make([]float64, len(o.y))
	for i := range precision {
		precision[i] = 1 / o.rows.Variance(i, p.likelihood.(lik.Noise).NoiseVariance())
	}
	old := p.sites()
	q, err := old.Extend(o.x, o.y, precision, m.threads)
	if err != nil {
		return nil, err
	}
	p.posterior = sitePosterior{q, joined(old.rows, old.X.Rows, o.rows, len(o.y))}
	return &p, nil
}

// grownBy returns m's header with the rows of data counted in, and those rows with m's
// logarithms taken; or why m cannot take them.
func (m *Model) grownBy(ctx context.Context, data *svi.Data) (*header, *rows.Source, error) {
	source := svidata.Source(data).Densified()
	if err := m.takes(source); err != nil {
		return nil, nil, err
	}
	grown := *m.header
	grown.rows += source.LocalRows()
	c := Config{Method: Exact{}}
	grown.others = len(m.parts) - 1
	grown.allowance = source.Allowance(0, 0, 0)
	grown.format1 = false
	if _, err := c.choose(grown.shape, source.Ranks()); err != nil {
		return nil, nil, err
	}
	source = source.WithLogs(m.logs)
	if err := source.Check(ctx); err != nil {
		return nil, nil, err
	}
	return &grown, source.Logged(), nil
}

// takes returns nil, or why m's method or columns do not suit more rows from source.
func (m *Model) takes(source *rows.Source) error {
	if err := m.check(); err != nil {
		return err
	}
	if m.report.Method != (Exact{}).String() {
		return fmt.Errorf("method %s cannot take more rows; fit it again on all of them, or use exact", m.report.Method)
	}
	if err := source.Err(); err != nil {
		return err
	}
	_, inputs, targets := source.Dims()
	if inputs != m.inputs || targets != len(m.parts) {
		return fmt.Errorf("the new rows have %d inputs and %d targets, but the model was trained on %d and %d",
			inputs, targets, m.inputs, len(m.parts))
	}
	if l := source.Logs(); l.Any() && !(slices.Equal(l.Inputs, m.logs.Inputs) && slices.Equal(l.Targets, m.logs.Targets)) {
		return errors.New("the new rows have other columns on a log scale than the model")
	}
	return nil
}

// sites returns the posterior of a part that Exact fitted.
func (p *part) sites() sitePosterior { return p.posterior.(sitePosterior) }
