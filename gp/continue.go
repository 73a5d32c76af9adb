package gp

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/data/svidata"
	"github.com/arcgp/arcgp/internal/model/lik"
	"github.com/arcgp/arcgp/svi"
)

// Continue returns the model fitted again on its own rows and those of data. The
// search starts from the parameters that it has, and so is short; while the rows are
// few, it also tries the starts that [Fit] would. The model itself does not change.
//
// It needs a model fitted by Exact. c and ctx act as they do in Fit.
func (m *Model) Continue(ctx context.Context, data *svi.Data, c svi.Config) (*Model, error) {
	start := time.Now()
	h, source, err := m.grownBy(ctx, data)
	if err := cmp.Or(err, c.Validate()); err != nil {
		return nil, err
	}
	fresh, err := source.Collect(ctx)
	if err != nil {
		return nil, err
	}
	all := m.rowsWith(fresh, c.Threads)
	h.weighted, h.noisy = all.Weighted(), all.Noisy()
	if h.columns == nil {
		h.columns = describeInputs(source.Inputs())
	}

	// The scaling of a few rows would not suit many.
	config := Config{Memory: source.Budget().ModelCap(0), Training: c}
	next := newModel(h, Exact{}, len(m.parts), c.Threads)
	tables, err := next.standardise(ctx, all, config)
	if err != nil {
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

// rowsWith returns the training rows of each target in turn, which lack the other targets,
// and then the fresh ones. They are in the user's units, but for the logarithms.
func (m *Model) rowsWith(fresh rows.Block[float64], threads int) *rows.Source {
	var x, y []float64
	var a lik.Rows // with sds in place of the known variances
	n := 0
	for target, p := range m.parts {
		q := p.sites()
		own := lik.Rows{Weight: q.rows.Weight}
		for i, v := range q.Targets(threads) {
			for j, z := range q.X.Row(i) {
				x = append(x, m.x.Restore(j, z))
			}
			targets := slices.Repeat([]float64{math.NaN()}, len(m.parts))
			targets[target] = m.y.Restore(target, v)
			y = append(y, targets...)
			if q.rows.Known != nil {
				perSD := encoder{m.header, m.y, target}.relative(1, targets)
				own.Known = append(own.Known, math.Sqrt(q.rows.Known[i])/perSD)
			}
		}
		a = joined(a, n, own, q.X.Rows)
		n += q.X.Rows
	}
	a = joined(a, n, lik.Rows{Weight: fresh.Weight, Known: fresh.NoiseSD}, fresh.Len())
	n += fresh.Len()
	x = append(x, fresh.X.Data...)
	y = append(y, fresh.Y.Data...)
	all := svi.InMemory(mat.NewDense(n, m.inputs, x), mat.NewDense(n, len(m.parts), y))
	return svidata.Source(all.Annotate(svi.Annotations{Weight: a.Weight, NoiseSD: a.Known}))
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
