package gp

import (
	"cmp"
	"context"

	"github.com/arcgp/arcgp/internal/data/plan"
	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/model/cov"
	"github.com/arcgp/arcgp/internal/model/inducing"
	"github.com/arcgp/arcgp/internal/model/lik"
	"github.com/arcgp/arcgp/svi"
)

// SVGP is the sparse variational GP of Hensman et al., trained on minibatches.
// Natural gradients move the whitened posterior, and Config.Training's optimizer
// moves the inducing points, the kernel and the likelihood. The cost of a step
// does not depend on the number of rows, and the data may be streamed or shared
// among processes. The default kernel is Matern52.
//
// Training defaults to batches of 512 rows, a learning rate of 0.03 that falls along
// a cosine, and 30 epochs, but from 1,000 to 10,000 steps.
type SVGP struct {
	_ [0]func()

	// Inducing is the number of inducing points, which softmax's classes share.
	// The default is a quarter of the rows, but from 64 to 256, or fewer to suit
	// the budgets. There are never more than there are distinct rows.
	Inducing int
}

// svgpNugget keeps a noisy step from making Kuu singular.
const svgpNugget = 1e-6

// String returns "svgp".
func (SVGP) String() string { return "svgp" }

func (SVGP) defaultKernel() Kernel { return Matern52() }

func (SVGP) distributed() {}

func (m SVGP) accepts(_ cov.Spec, l *lik.Family) error {
	return cmp.Or(require(l, inducing.Accepts), checkInducing(m.Inducing))
}

func (m SVGP) sizing(s shape) sizing {
	usual := min(max(s.rows/4, 64), 256, s.rows)
	return s.newSizing(min(m.Inducing, s.rows), usual, inducing.FewestPoints, func(size inducing.Size) rows.Cost {
		const perInput = 16 // with the state of the optimizer, and the bounds
		return s.minibatchCost(size.Count, size.Batch, perInput)
	})
}

func (m SVGP) cost(s shape) rows.Cost { return m.sizing(s).cost() }

// minibatchDefaults fills in the training settings that SVGP documents.
func (p *problem) minibatchDefaults(batch int) svi.Config {
	return inducing.Defaults(p.training, batch, inducing.Steps(p.rows, batch, 30, 1000, 10000), 0.03)
}

func (m SVGP) fit(ctx context.Context, p *problem) (*part, error) {
	h, err := m.initial(ctx, p)
	if err != nil {
		return nil, err
	}
	size, err := p.decideSize(m.sizing(p.shape))
	if err != nil {
		return nil, err
	}
	points, start, err := p.points(ctx, size, h.theta(), svgpNugget)
	if err != nil {
		return nil, err
	}
	q, likelihood, err := p.ascend(ctx, points, start, h.likelihood().Params(), p.minibatchDefaults(size.Batch))
	if q == nil {
		return nil, err
	}
	return p.newPart(newPointsPosterior(q), likelihood), err
}

// initial returns the hyperparameters from which to start.
func (SVGP) initial(ctx context.Context, p *problem) (*hyperparameters, error) {
	if p.latents() > 1 { // regression on class indices would say nothing
		return newHyperparameters(p.fn, p.likelihood), nil
	}
	// Every rank, and a run that resumes, must start alike whatever its clock says.
	name := p.name + " start"
	h := newHyperparameters(p.fn, p.likelihood)
	if !p.plan.Has(name) {
		var err error
		h, err = p.initial(ctx)
		delete(p.report.Settings, p.prefix+copiesSetting) // only the pilot leaves them out
		if err := p.data.Agree(err); err != nil {
			return nil, err
		}
		if err := p.data.Broadcast(h.values, 0); err != nil {
			return nil, err
		}
	}
	values, err := plan.Decide(p.plan, name, h.values)
	if err == nil && len(values) != len(h.values) {
		err = plan.ErrDamaged
	}
	h.values = values
	return h, err
}

func (SVGP) load(f section, h *header) (posterior, error) { return loadPoints(f, h) }
