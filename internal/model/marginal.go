package model

import (
	"cmp"
	"context"
	"math"

	"github.com/arcgp/arcgp/internal/data/scale"
	"github.com/arcgp/arcgp/internal/model/lik"
	"github.com/arcgp/arcgp/internal/num/pool"
)

// A Count is the [Distribution] of a count whose latent value is normal.
type Count struct {
	Likelihood     lik.Counting
	Mean, Variance float64 // of the latent value
}

// CDF implements [Distribution].
func (c Count) CDF(y float64) float64 { return c.Likelihood.CDF(y, c.Mean, c.Variance) }

// Quantile implements [Distribution].
func (c Count) Quantile(p float64) float64 { return c.Likelihood.Quantile(p, c.Mean, c.Variance) }

// CRPS implements [Ranker].
func (c Count) CRPS(y float64) float64 { return CountCRPS(c, y) }

// CountCRPS returns the [CRPS] of a distribution of counts, as a sum over them. Where
// they are many it takes them in runs, each by its middle.
func CountCRPS(d Distribution, y float64) float64 {
	const tail, runs = 1e-4, 64
	first, end := d.Quantile(tail), d.Quantile(1-tail)+1
	score := max(first-y, 0) + max(y-end, 0)
	for k := first; k < end; {
		half := math.Floor(min((k-first)/16, (end-first)/runs/2))
		step := 1.0
		if k < y {
			half = min(half, math.Floor(max(y-k-1, 0)/2))
			step = 0
		}
		miss := d.CDF(k+half) - step
		score += (2*half + 1) * miss * miss
		k += 2*half + 1
	}
	return score
}

// A measurement is the [Distribution] of a number whose latent value is normal. That is
// the standardised number, or its standardised logarithm, less the noise.
type measurement struct {
	noise          lik.Noise
	mean, variance float64 // of the latent value, with any known noise
	units          *scale.Columns
	target         int
	log            bool
}

func (m measurement) encode(y float64) float64 {
	if m.log {
		y = math.Log(y)
	}
	return m.units.Standard(m.target, y)
}

func (m measurement) decode(z float64) float64 {
	y := m.units.Restore(m.target, z)
	if m.log {
		return scale.Finite(math.Exp(y))
	}
	return y
}

func (m measurement) CDF(y float64) float64 {
	if m.log && y <= 0 {
		return 0
	}
	return m.noise.CDF(m.encode(y), m.mean, m.variance)
}

func (m measurement) Quantile(p float64) float64 {
	return m.decode(m.noise.Quantile(p, m.mean, m.variance))
}

func (m measurement) logDensity(y float64) float64 {
	density := m.noise.LogPredictive(m.encode(y), m.mean, m.variance) - math.Log(m.units.Unit(m.target))
	if m.log {
		density -= math.Log(y)
	}
	return density
}

// moments returns the number's mean, the variance of its mean given the latent value,
// and its variance. latent is the latent value's variance without known noise. Under a
// logarithm the noise is normal.
func (m measurement) moments(latent float64) (mean float64, ofMean, observed Spread) {
	unit := m.units.Unit(m.target)
	ofMean = Scaled(latent, unit)
	observed = Scaled(m.variance+m.noise.NoiseVariance(), unit)
	mean = m.units.Restore(m.target, m.mean)
	if !m.log {
		return mean, ofMean, observed
	}
	mean = scale.Finite(math.Exp(mean + observed.Variance/2))
	lognormal := func(s Spread) Spread { return Scaled(scale.Finite(math.Expm1(s.Variance)), mean) }
	return mean, lognormal(ofMean), lognormal(observed)
}

// marginals are the [Distributions] of a [Predictor].
type marginals struct {
	predictor      *Predictor
	mean, variance []float64 // of the latent values, by row and then by target
}

func (g *marginals) at(row, target int) Distribution {
	m := g.predictor
	k := row*len(m.Outputs) + target
	l := m.Outputs[target].Likelihood
	if counting, ok := l.(lik.Counting); ok {
		return Count{counting, g.mean[k], g.variance[k]}
	}
	d := measurement{noise: l.(lik.Noise), mean: g.mean[k], variance: g.variance[k], units: m.Y, target: target, log: m.logsTarget(target)}
	if m.NoiseSD == nil {
		return d
	}
	sd := m.NoiseSD[row] / m.Y.Unit(target)
	if d.log && sd > 0 { // it is relative to the median
		sd /= d.decode(d.mean)
	}
	sd = min(sd, scale.Limit)
	d.variance += sd * sd
	return d
}

func (g *marginals) Each(ctx context.Context, visit func(row, target int, d Distribution)) error {
	targets := len(g.predictor.Outputs)
	errs := make([]error, (len(g.mean)+BlockRows-1)/BlockRows)
	pool.For(g.predictor.Threads, len(errs), func(b, _ int) {
		errs[b] = ctx.Err()
		for k := b * BlockRows; errs[b] == nil && k < min((b+1)*BlockRows, len(g.mean)); k++ {
			visit(k/targets, k%targets, g.at(k/targets, k%targets))
		}
	})
	return cmp.Or(errs...)
}
