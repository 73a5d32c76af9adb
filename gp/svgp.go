package gp

import (
	"cmp"
	"context"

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
	// The default is a quarter of the rows, but from 64 to 256. There are never
	// more than there are distinct rows.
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

func (m SVGP) count(s shape) int {
	return min(cmp.Or(m.Inducing, min(max(s.rows/4, 64), 256)), s.rows)
}

func (m SVGP) bytes(s shape) float64 { return inducingBytes(float64(m.count(s)), s, 9) }

// minibatchDefaults fills in the training settings that SVGP documents.
func (p *problem) minibatchDefaults() svi.Config {
	batch := cmp.Or(p.training.Batch, 512)
	return inducing.Defaults(p.training, batch, inducing.Steps(p.rows, batch, 30, 1000, 10000), 0.03)
}

func (m SVGP) fit(ctx context.Context, p *problem) (*part, error) {
	h, err := m.initial(ctx, p)
	if err != nil {
		return nil, err
	}
	points, start, err := p.points(ctx, m.count(p.shape), h.theta(), svgpNugget)
	if err != nil {
		return nil, err
	}
	q, likelihood, err := p.ascend(ctx, points, start, h.likelihood().Params(), p.minibatchDefaults())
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
	source := p.data
	if p.training.Checkpoint == nil && source.Ranks() == 1 {
		return p.initial(ctx)
	}
	// Every rank, and a run that resumes, must start alike whatever its clock says.
	untimed := *p
	untimed.training.Time = 0
	h, err := untimed.initial(ctx)
	if err := source.Agree(err); err != nil {
		return nil, err
	}
	return h, source.Broadcast(h.values, 0)
}

func (SVGP) load(f section, h *header) (posterior, error) { return loadPoints(f, h) }
