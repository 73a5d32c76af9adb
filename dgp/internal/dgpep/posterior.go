package dgpep

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/arcgp/arcgp/internal/model/inducing"
	"github.com/arcgp/arcgp/internal/model/lik"
	"github.com/arcgp/arcgp/internal/modelfile"
	"github.com/arcgp/arcgp/internal/num/linalg"
	"github.com/arcgp/arcgp/internal/num/pool"
)

// A Posterior is a fitted model. It never changes, and is safe for concurrent use.
type Posterior struct {
	Shape    Shape
	Layers   []*inducing.Posterior
	LogNoise [][]float64 // by layer

	free pool.Free[network]
}

// A Target is the part of a Posterior that explains one target column.
type Target struct {
	*Posterior
	Index int
}

// Likelihood returns the target's.
func (t Target) Likelihood() lik.Likelihood {
	return t.Shape.Likelihood.New(t.Shape.likelihoodParams(t.LogNoise, t.Index))
}

// Latent fills mean and variance, which have a column for each of the target's
// outputs, with their moments at the rows of x.
func (t Target) Latent(mean, variance, x Matrix) {
	n := t.free.Get()
	defer t.free.Put(n)
	out := t.propagate(n, x)
	linalg.Transpose(mean, linalg.Rows(out.Mean, t.Index, mean.Cols))
	linalg.Transpose(variance, linalg.Rows(out.Variance, t.Index, mean.Cols))
}

// propagate runs n, which it sets up first if it is new.
func (p *Posterior) propagate(n *network, x Matrix) Moments {
	if n.moments == nil {
		n.first = p.Layers[0].Layer()
		n.moments = make([]Moments, len(p.Layers))
		for i, l := range p.Layers[1:] {
			u := newUncertain(l.Layer().Prior, p.Shape.Points(i+1), len(l.Q.Excess), 1, false)
			u.prepare(l.Params, l.Q)
			n.later = append(n.later, u)
		}
	}
	return n.forward(x, p.Layers[0].Q, p.LogNoise)
}

func layerPrefix(l int) string { return fmt.Sprintf("layer%d_", l) }

// Put stores the posterior in a.
func (p *Posterior) Put(a *modelfile.Archive) {
	for i, l := range p.Layers {
		l.PutPoints(a, layerPrefix(i))
		modelfile.Put(a, layerPrefix(i)+"log_noise", p.LogNoise[i])
	}
}

// Get reads and validates what Put stored for a model with the given widths,
// two or more and all positive, and likelihood.
func Get(a *modelfile.Archive, widths []int, likelihood *lik.Family) (*Posterior, error) {
	p := &Posterior{Shape: Shape{Widths: widths, Inducing: make([]int, len(widths)-1), Likelihood: likelihood}}
	for i := range p.Shape.Inducing {
		l, err := inducing.GetPoints(a, layerPrefix(i), p.Shape.Points(i).Kernel, widths[i], widths[i+1])
		if err != nil {
			return nil, err
		}
		name := layerPrefix(i) + "log_noise"
		logNoise, err := modelfile.Get[float64](a, name, p.Shape.noises(i))
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(logNoise, func(v float64) bool { return math.Abs(v) > 40 }) {
			return nil, errors.New(name + ": a noise variance is out of range")
		}
		p.Shape.Inducing[i] = l.Q.Mean.Cols
		p.Layers = append(p.Layers, l)
		p.LogNoise = append(p.LogNoise, logNoise)
	}
	return p, nil
}
