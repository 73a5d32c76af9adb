package gp

import (
	"context"

	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/model/cov"
	"github.com/arcgp/arcgp/internal/model/dense"
	"github.com/arcgp/arcgp/internal/model/lik"
)

// Exact is GP regression without approximation, by Cholesky factorisation. It
// takes the Gaussian likelihood, and suits up to some thousands of rows: n of
// them need 16·n² bytes. The default kernel is Matern52.
type Exact struct{ _ [0]func() }

// String returns "exact".
func (Exact) String() string { return "exact" }

func (Exact) defaultKernel() Kernel                        { return Matern52() }
func (Exact) accepts(_ cov.Spec, l *lik.Family) error      { return require(l, conjugate) }
func (Exact) cost(s shape) rows.Cost                       { return denseCost(s, 2) }
func (Exact) load(f section, h *header) (posterior, error) { return loadSites(f, h) }

func (Exact) fit(ctx context.Context, p *problem) (*part, error) {
	h, err := p.initial(ctx)
	if err != nil {
		return nil, err
	}
	return p.fitExact(ctx, h)
}

// fitExact learns h under Gaussian noise.
func (p *problem) fitExact(ctx context.Context, h *hyperparameters) (*part, error) {
	return p.fitSites(ctx, h, func(o observations) (evidence, func() outcome) {
		r := dense.NewRegression(h.fn, o.x, o.y, p.training.Threads)
		r.Rows = o.rows
		return r.Evidence, func() outcome { return outcome{sites: r.Sites(), jitter: r.Jitter(), converged: true} }
	})
}
