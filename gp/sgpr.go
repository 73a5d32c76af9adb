package gp

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/model/cov"
	"github.com/arcgp/arcgp/internal/model/inducing"
	"github.com/arcgp/arcgp/internal/model/lik"
)

// SGPR is sparse regression by Titsias' collapsed bound. L-BFGS learns the
// inducing points along with the kernel and the noise. Each step reads all rows
// twice and keeps none, so the data may be streamed. The default kernel is Matern52.
type SGPR struct {
	_ [0]func()

	// Inducing is the number of inducing points: by default 256, or fewer to suit the
	// budgets, and never more than there are distinct rows. With one at every row, the
	// posterior is exact.
	Inducing int
}

// sgprNugget is small, since L-BFGS can step back from a failed factorisation.
const sgprNugget = 1e-8

// String returns "sgpr".
func (SGPR) String() string { return "sgpr" }

func (SGPR) defaultKernel() Kernel { return Matern52() }

func (m SGPR) accepts(_ cov.Spec, l *lik.Family) error {
	return cmp.Or(require(l, conjugate), checkInducing(m.Inducing))
}

func (m SGPR) sizing(s shape) sizing {
	return s.newSizing(min(m.Inducing, s.rows), min(256, s.rows), inducing.FewestPoints, func(size inducing.Size) rows.Cost {
		const perInput = 80 // with the history of L-BFGS
		// Rows come in blocks, of fewer the wider they are, unless there are few for each point.
		n := min(inducing.ChunkRows, max(rows.SampleValues/s.inputs/8, 1))
		if s.rows <= 4*size.Count {
			n = s.rows
		}
		return s.inducingCost(float64(size.Count), float64(n), 8, perInput)
	})
}

func (m SGPR) cost(s shape) rows.Cost { return m.sizing(s).cost() }

func (m SGPR) fit(ctx context.Context, p *problem) (*part, error) {
	h, err := p.initial(ctx)
	if err != nil {
		return nil, err
	}
	size, err := p.decideSize(m.sizing(p.shape))
	if err != nil {
		return nil, err
	}
	points, start, err := p.points(ctx, size, h.theta(), sgprNugget)
	if err != nil {
		return nil, err
	}
	q, likelihood, err := m.learn(ctx, p, h, points, start)
	if q == nil {
		return nil, err
	}
	return p.newPart(newPointsPosterior(q), likelihood), err
}

// learn maximises the bound. Copies and weights can drive the noise to zero only where
// there are about as many points as distinct rows, and there count as they do for Exact.
func (m SGPR) learn(ctx context.Context, p *problem, h *hyperparameters, points inducing.Points, start []float64) (*inducing.Posterior, lik.Likelihood, error) {
	logNoise := h.likelihood().Params()[0]
	if p.rows > 4*points.Count {
		return p.collapse(ctx, points, p.blocks, start, logNoise, m.penalty(h, p.pullStrength(p.rows)))
	}
	o, err := p.distinctSample(ctx, p.rows)
	if err != nil {
		return nil, nil, err
	}
	learning, differ := p.forLearning(o)
	q, likelihood, err := p.collapse(ctx, points, learning.visit, start, logNoise, m.penalty(h, p.pullStrength(len(o.y))))
	if err != nil || !differ {
		return q, likelihood, err
	}
	bound := inducing.NewCollapsed(points, o.visit, p.training.Threads)
	params := slices.Concat(q.Params, likelihood.Params())
	if err := bound.Condition(ctx, params); err != nil {
		return nil, nil, err
	}
	return bound.Posterior(), likelihood, nil
}

// penalty returns what Exact adds to the negative log evidence, so that the two
// agree when there is an inducing point at every distinct row.
func (SGPR) penalty(h *hyperparameters, strength float64) func(grad, params []float64) float64 {
	return func(grad, params []float64) float64 {
		kernel, noise := h.fn.NumParams(), len(params)-1
		slope := make([]float64, kernel+1)
		value := h.penalise(0, slope, append(params[:kernel:kernel], params[noise]), strength)
		floats.Add(grad[:kernel], slope[:kernel])
		grad[noise] += slope[kernel]
		return value
	}
}

func (SGPR) load(f section, h *header) (posterior, error) { return loadPoints(f, h) }
