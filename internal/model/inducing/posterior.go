package inducing

import (
	"slices"

	"github.com/arcgp/arcgp/internal/num/linalg"
	"github.com/arcgp/arcgp/internal/num/pool"
)

// A Posterior is a fitted q with the prior that it is whitened by. It never
// changes, and is safe for concurrent use.
type Posterior struct {
	Features Features
	Params   []float64 // the features'
	Q        Gaussians
	Jitter   float64 // that the prior needed; it is not saved

	root Matrix
	free pool.Free[predictor]
}

type predictor struct {
	layer Layer
	out   Moments
}

// NewPosterior returns a copy of q and of the prior as it stands.
func NewPosterior(p *Prior, q Gaussians) *Posterior {
	kept := Gaussians{Mean: linalg.Clone(q.Mean)}
	for _, excess := range q.Excess {
		kept.Excess = append(kept.Excess, linalg.Clone(excess))
	}
	return &Posterior{Features: p.features, Params: slices.Clone(p.params), Q: kept, Jitter: p.Jitter, root: linalg.Clone(p.Root)}
}

// Layer returns a layer for one goroutine's use. It cannot go backward, and its
// prior must not be factorised again.
func (p *Posterior) Layer() Layer {
	return Layer{Prior: sharedPrior(p.Features, p.Params, p.root, 1), forwardOnly: true}
}

// Latent fills mean and variance, which have a column for each function, with
// the marginals at the rows of x.
func (p *Posterior) Latent(mean, variance, x Matrix) {
	w := p.free.Get()
	defer p.free.Put(w)
	if w.layer.Prior == nil {
		w.layer = p.Layer()
	}
	w.layer.Forward(&w.out, p.Q, x)
	linalg.Transpose(mean, w.out.Mean)
	linalg.Transpose(variance, w.out.Variance)
}
