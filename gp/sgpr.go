package gp

import (
	"cmp"
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/arcgp/arcgp/internal/model/cov"
	"github.com/arcgp/arcgp/internal/model/inducing"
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
	rows, count, err := m.rows(ctx, p, points.Count)
	if err != nil {
		return nil, err
	}
	q, likelihood, err := p.collapse(ctx, points, rows, start, h.likelihood().Params()[0], m.penalty(h, p.pullStrength(count)))
	if q == nil {
		return nil, err
	}
	return p.newPart(newPointsPosterior(q), likelihood), err
}

// rows returns the training rows and their number. Copies can drive the noise to zero
// only where there are about as many points as distinct rows, and are there left out.
func (SGPR) rows(ctx context.Context, p *problem, points int) (inducing.Rows, int, error) {
	if p.rows > 4*points {
		return p.blocks, p.rows, nil
	}
	x, y, err := p.distinctSample(ctx, p.rows)
	held := func(_ context.Context, visit func(x matrix, y []float64) error) error { return visit(x, y) }
	return held, len(y), err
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
