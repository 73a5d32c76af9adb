package model

import (
	"math"

	"github.com/arcgp/arcgp/internal/model/lik"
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

// CRPS implements [Ranker], as a sum over the counts. Where they are many it takes them
// in runs, each by its middle.
func (c Count) CRPS(y float64) float64 {
	whole := math.Floor(y)
	if y > whole { // between two counts the score is linear
		share := y - whole
		return (1-share)*c.CRPS(whole) + share*c.CRPS(whole+1)
	}
	const tail, runs = 1e-4, 64
	first := c.Quantile(tail)
	end := c.Quantile(1-tail) + 1
	score := max(first-y, 0) + max(y-end, 0)
	for k := first; k < end; {
		half := math.Floor(min((k-first)/16, (end-first)/runs/2))
		step := 1.0
		if k < y {
			half = min(half, math.Floor(max(y-k-1, 0)/2))
			step = 0
		}
		miss := c.CDF(k+half) - step
		score += (2*half + 1) * miss * miss
		k += 2*half + 1
	}
	return score
}

func (c Count) summarise(y float64) summary {
	mean, latentVariance, variance := c.Likelihood.Moments(c.Mean, c.Variance)
	s := summary{
		mean:       mean,
		latent:     Scaled(latentVariance, 1),
		observed:   Scaled(variance, 1),
		lower95:    c.Quantile(0.025),
		upper95:    c.Quantile(0.975),
		logDensity: math.NaN(),
	}
	if !math.IsNaN(y) {
		s.logDensity = c.Likelihood.LogPredictive(y, c.Mean, c.Variance)
	}
	return s
}
