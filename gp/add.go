package gp

import (
	"context"
	"fmt"
	"slices"

	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/data/svidata"
	"github.com/arcgp/arcgp/internal/model"
	"github.com/arcgp/arcgp/internal/model/dense"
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
	source := svidata.Source(data).Densified()
	grown, err := m.grownBy(source)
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
		x, y, err := model.Sample(ctx, source, model.Encoding(m.x, m.y, m.likelihood, target, 1), grown.rows, 0)
		if err != nil {
			return nil, err
		}
		precision := slices.Repeat([]float64{1 / p.likelihood.(lik.Noise).NoiseVariance()}, x.Rows)
		q, err := p.sites().Extend(x, y.Data, precision, m.threads)
		if err != nil {
			return nil, err
		}
		extended := *p
		extended.posterior = sitePosterior{q}
		next.parts = append(next.parts, &extended)
	}
	return next, nil
}

// grownBy returns m's header with the rows of source counted in, or why m cannot take them.
func (m *Model) grownBy(source *rows.Source) (*header, error) {
	if m.report.Method != (Exact{}).String() {
		return nil, fmt.Errorf("method %s cannot take more rows; fit it again on all of them, or use exact", m.report.Method)
	}
	if err := source.Err(); err != nil {
		return nil, err
	}
	n, inputs, targets := source.Dims()
	if inputs != m.inputs || targets != len(m.parts) {
		return nil, fmt.Errorf("the new rows have %d inputs and %d targets, but the model was trained on %d and %d",
			inputs, targets, m.inputs, len(m.parts))
	}
	grown := *m.header
	grown.rows += n
	c := Config{Method: Exact{}, Memory: source.Budget().ModelCap(0)}
	if _, err := c.choose(grown.shape, source.Ranks()); err != nil {
		return nil, err
	}
	return &grown, nil
}

// sites returns the posterior of a part that Exact fitted.
func (p *part) sites() *dense.Posterior { return p.posterior.(sitePosterior).Posterior }
