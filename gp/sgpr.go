package gp

import (
	"cmp"
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/arcgp/arcgp/internal/model/cov"
	"github.com/arcgp/arcgp/internal/model/lik"
)

// SGPR is sparse regression by Titsias' collapsed bound. L-BFGS learns the
// inducing points along with the kernel and the noise. Each step reads all rows
// twice and keeps none, so the data may be streamed. The default kernel is Matern52.
type SGPR struct {
	_ [0]func()

	// Inducing is the number of inducing points: by default 256, and never more
	// than there are distinct rows. With one at every row, the posterior is exact.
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

func (m SGPR) count(s shape) int { return min(cmp.Or(m.Inducing, 256), s.rows) }

func (m SGPR) bytes(s shape) float64 {
	count := float64(m.count(s))
	return inducingBytes(count, s, 10) + 8*70*count*float64(s.inputs) // with the history of L-BFGS
}

func (m SGPR) fit(ctx context.Context, p *problem) (*part, error) {
	h, err := p.initial(ctx)
	if err != nil {
		return nil, err
	}
	points, start, err := p.points(ctx, m.count(p.shape), h.theta(), sgprNugget)
	if err != nil {
		return nil, err
	}
	penalty, err := m.penalty(ctx, p, h, points.Count)
	if err != nil {
		return nil, err
	}
	q, likelihood, err := p.collapse(ctx, points, start, h.likelihood().Params()[0], penalty)
	if q == nil {
		return nil, err
	}
	return p.pointsPart(q, points, likelihood), err
}

// penalty returns what Exact adds to the negative log evidence, so that the two
// agree when there is an inducing point at every distinct row. Only then can
// copies of rows drive the noise to zero.
func (SGPR) penalty(ctx context.Context, p *problem, h *hyperparameters, points int) (func(grad, params []float64) float64, error) {
	var copied int
	if p.rows <= 2*points {
		x, y, err := p.sample(ctx, p.rows)
		if err != nil {
			return nil, err
		}
		if n := copies(x, y); p.rows-n <= points {
			copied = n
		}
	}
	loss := h.loss(ctx, func(context.Context, []float64, []float64) (float64, error) { return 0, nil }, copied)
	return func(grad, params []float64) float64 {
		kernel, noise := h.fn.NumParams(), len(params)-1
		slope := make([]float64, kernel+1)
		value, _ := loss(slope, append(params[:kernel:kernel], params[noise]))
		floats.Add(grad[:kernel], slope[:kernel])
		grad[noise] += slope[kernel]
		return value
	}, nil
}

func (SGPR) load(f section, h *header) (posterior, error) { return loadPoints(f, h) }
