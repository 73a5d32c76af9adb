package gp

import (
	"cmp"
	"context"
	"slices"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/data/svidata"
	"github.com/arcgp/arcgp/svi"
)

// Continue returns the model fitted again on its own rows and those of data. The
// search starts from the parameters that it has, and so is short; while the rows are
// few, it also tries the starts that [Fit] would. The model itself does not change.
//
// It needs a model fitted by Exact. c and ctx act as they do in Fit.
func (m *Model) Continue(ctx context.Context, data *svi.Data, c svi.Config) (*Model, error) {
	start := time.Now()
	source := svidata.Source(data).Densified()
	h, err := m.grownBy(source)
	if err := cmp.Or(err, c.Validate()); err != nil {
		return nil, err
	}
	if err := source.Check(ctx); err != nil {
		return nil, err
	}
	x, y, err := source.Sample(ctx, h.rows, 0)
	if err != nil {
		return nil, err
	}
	tables := make([]*rows.Source, len(m.parts))
	for target := range tables {
		tables[target] = m.rowsWith(target, x, y, c.Threads)
	}
	if h.columns == nil {
		h.columns = describeInputs(source.Inputs())
	}

	// The scaling of a few rows would not suit many.
	config := Config{Memory: source.Budget().ModelCap(0), Training: c}
	next := newModel(h, Exact{}, len(tables), c.Threads)
	if err := next.standardise(ctx, tables, config); err != nil {
		return nil, err
	}
	return next.learn(ctx, tables, config, start, func(ctx context.Context, p *problem) (*part, error) {
		hyper, err := p.resume(ctx, m.parts[p.target], m.y.Unit(p.target))
		if err != nil {
			return nil, err
		}
		return p.fitExact(ctx, hyper)
	})
}

// rowsWith returns the training rows of one target in the user's units, and then
// the rows x and y. In the former the other targets are 0.
func (m *Model) rowsWith(target int, x, y *mat.Dense, threads int) *rows.Source {
	q := m.parts[target].sites()
	oldX, oldY := mat.NewDense(q.X.Rows, m.inputs, nil), mat.NewDense(q.X.Rows, len(m.parts), nil)
	for i, v := range q.Targets(threads) {
		for j, z := range q.X.Row(i) {
			oldX.Set(i, j, m.x.Restore(j, z))
		}
		oldY.Set(i, target, m.y.Restore(target, v))
	}
	var allX, allY mat.Dense
	allX.Stack(oldX, x)
	allY.Stack(oldY, y)
	return svidata.Source(svi.InMemory(&allX, &allY))
}

// resume returns the hyperparameters from which to start, given an earlier fit whose
// target had the given unit.
func (p *problem) resume(ctx context.Context, old *part, unit float64) (*hyperparameters, error) {
	h := newHyperparameters(p.fn, p.likelihood)
	noise := len(h.values) - 1
	copy(h.values, p.fn.Convert(old.fn, old.theta))
	logNoise := old.likelihood.Params()[0] + logSquare(unit) - logSquare(p.y.Unit(p.target))
	h.values[noise] = max(h.lo[noise], min(logNoise, h.hi[noise]))
	p.searched = true
	if restarts(p.rows) == 1 {
		return h, nil
	}
	return p.initial(ctx, slices.Clone(h.values))
}
