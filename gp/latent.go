package gp

import (
	"context"

	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/model/cov"
	"github.com/arcgp/arcgp/internal/model/dense"
	"github.com/arcgp/arcgp/internal/model/lik"
)

// Laplace approximates the posterior by a Gaussian at its mode, which Newton's
// method finds. It takes the likelihoods of [VI], but for the Gaussian. It is
// faster than EP and VI, but its class probabilities are too close to ½.
// n rows need 24·n² bytes. The default kernel is Matern52.
type Laplace struct{ _ [0]func() }

// EP is expectation propagation, which gives the most accurate class
// probabilities. It takes the probit and logit likelihoods, and no weights. n rows
// need 24·n² bytes. The default kernel is Matern52.
type EP struct{ _ [0]func() }

// VI finds the Gaussian, with full covariance, that maximises a lower bound on
// the evidence. It takes every likelihood with one latent value for each row.
// n rows need 24·n² bytes. The default kernel is Matern52.
type VI struct{ _ [0]func() }

// String returns "laplace".
func (Laplace) String() string { return "laplace" }

// String returns "ep".
func (EP) String() string { return "ep" }

// String returns "vi".
func (VI) String() string { return "vi" }

func (Laplace) defaultKernel() Kernel { return Matern52() }
func (EP) defaultKernel() Kernel      { return Matern52() }
func (VI) defaultKernel() Kernel      { return Matern52() }

func (Laplace) accepts(_ cov.Spec, l *lik.Family) error {
	return require(l, func(l *lik.Family) bool { return lik.Is[lik.Scalar](l) && !l.Conjugate })
}

// EP cannot learn a likelihood's parameters.
func (EP) accepts(_ cov.Spec, l *lik.Family) error {
	return require(l, func(l *lik.Family) bool { return lik.Is[lik.Tilter](l) && l.NumParams() == 0 })
}

// A power of a likelihood has no tilted moments in closed form.
func (EP) unweighted() {}

func (VI) accepts(_ cov.Spec, l *lik.Family) error { return require(l, lik.Is[lik.Scalar]) }

func (Laplace) cost(s shape) rows.Cost { return denseCost(s, 3) }
func (EP) cost(s shape) rows.Cost      { return denseCost(s, 3) }
func (VI) cost(s shape) rows.Cost      { return denseCost(s, 3) }

func (Laplace) load(f section, h *header) (posterior, error) { return loadSites(f, h) }
func (EP) load(f section, h *header) (posterior, error)      { return loadSites(f, h) }
func (VI) load(f section, h *header) (posterior, error)      { return loadSites(f, h) }

func (Laplace) fit(ctx context.Context, p *problem) (*part, error) {
	return p.fitLatent(ctx, dense.Laplace)
}

func (EP) fit(ctx context.Context, p *problem) (*part, error) { return p.fitLatent(ctx, dense.EP) }

func (VI) fit(ctx context.Context, p *problem) (*part, error) {
	if p.likelihood.Conjugate { // the best Gaussian is then the posterior itself
		return Exact{}.fit(ctx, p)
	}
	return p.fitLatent(ctx, dense.VI)
}

func (p *problem) fitLatent(ctx context.Context, m dense.Method) (*part, error) {
	h, err := p.initial(ctx)
	if err != nil {
		return nil, err
	}
	p.floorNoise(h, iterativeNoise)
	return p.fitSites(ctx, h, func(o observations) (evidence, func() outcome) {
		in := dense.NewInference(m, h.fn, p.likelihood, o.x, o.y, p.training.Threads)
		in.Rows = o.rows
		return in.Evidence, func() outcome { return outcome{sites: in.Sites(), converged: in.Converged()} }
	})
}
