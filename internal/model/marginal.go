package model

import (
	"context"
	"slices"

	"github.com/arcgp/arcgp/internal/data/scale"
	"github.com/arcgp/arcgp/internal/model/lik"
)

// A normal is the distribution of a latent value.
type normal struct{ mean, variance float64 }

// A summary is what a [Prediction] holds of one numeric target at one row.
type summary struct {
	mean             float64
	latent           Spread // of the target's mean given the latent value
	observed         Spread // of the target
	lower95, upper95 float64
	logDensity       float64 // NaN if the target is
}

// marginals are the [Distributions] of a [Predictor].
type marginals struct {
	predictor *Predictor
	latents   []normal // by row and then by target
}

func (g *marginals) latent(row, target int) *normal {
	return &g.latents[row*len(g.predictor.Outputs)+target]
}

// count returns the distribution of a target, if that is a count.
func (g *marginals) count(row, target int) (c Count, ok bool) {
	counting, ok := g.predictor.Outputs[target].Likelihood.(lik.Counting)
	latent := g.latent(row, target)
	return Count{counting, latent.mean, latent.variance}, ok
}

// measurement returns the distribution of a target that is not a count.
func (g *marginals) measurement(row, target int) measurement {
	m := g.predictor
	d := measurement{
		noise:  m.Outputs[target].Likelihood.(lik.Noise),
		latent: *g.latent(row, target),
		units:  m.Y,
		target: target,
		log:    slices.Contains(m.Logs.Targets, target),
	}
	d.variance = d.latent.variance
	if m.NoiseSD == nil {
		return d
	}
	sd := m.NoiseSD[row] / m.Y.Unit(target)
	if d.log && sd > 0 { // it is relative to the median
		sd /= d.decode(d.latent.mean)
	}
	sd = min(sd, scale.Limit)
	d.variance += sd * sd
	return d
}

func (g *marginals) at(row, target int) Distribution {
	if c, ok := g.count(row, target); ok {
		return c
	}
	return g.measurement(row, target)
}

func (g *marginals) Each(ctx context.Context, visit func(row, target int, d Distribution)) error {
	targets := len(g.predictor.Outputs)
	return inBlocks(ctx, g.predictor.Threads, len(g.latents), func(first, size int) error {
		for k := first; k < first+size; k++ {
			row, target := k/targets, k%targets
			visit(row, target, g.at(row, target))
		}
		return nil
	})
}
