package model

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// A Distribution is the predictive distribution of one numeric target at one row, noise
// included, in the target's own units.
type Distribution interface {
	// CDF returns the probability that the target is at most y.
	CDF(y float64) float64

	// Quantile returns the least y at which the CDF reaches p, for 0 < p < 1.
	Quantile(p float64) float64
}

// A Ranker is a Distribution that knows its own continuous ranked probability score, as
// one with many steps must.
type Ranker interface {
	CRPS(y float64) float64
}

// Distributions are those behind a [Prediction]. They may be worked out anew from its
// inputs.
type Distributions interface {
	// Each calls visit once for every row and target, perhaps concurrently. d is valid
	// only during that call.
	Each(ctx context.Context, visit func(row, target int, d Distribution)) error
}

// A Predictive gives statistics of the distributions of a prediction of the given shape.
type Predictive struct {
	distributions Distributions
	rows, targets int
}

// Predictive returns nil for a prediction that has no distributions.
func (r *Prediction) Predictive() *Predictive {
	if r.Distributions == nil || r.Mean == nil {
		return nil
	}
	rows, targets := r.Mean.Dims()
	r.predictive = Predictive{r.Distributions, rows, targets}
	return &r.predictive
}

// Tabulate returns n statistics of each distribution, as a matrix of rows×targets each.
func (p *Predictive) Tabulate(ctx context.Context, n int, statistic func(k, row, target int, d Distribution) float64) ([]*mat.Dense, error) {
	tables := make([]*mat.Dense, n)
	for k := range tables {
		tables[k] = mat.NewDense(p.rows, p.targets, nil)
	}
	err := p.distributions.Each(ctx, func(row, target int, d Distribution) {
		for k, table := range tables {
			table.Set(row, target, statistic(k, row, target, d))
		}
	})
	if err != nil {
		return nil, err
	}
	return tables, nil
}

// Empty reports whether p is nil or the zero value.
func (p *Predictive) Empty() bool { return p == nil || p.distributions == nil }

// crpsKnots are the quantiles between which a CDF is smooth enough for crpsRule.
var crpsKnots = [...]float64{1e-4, 0.005, 0.1, 0.5, 0.9, 0.995, 1 - 1e-4}

// crpsRule is the Gauss-Legendre rule of four nodes on [0, 1].
var crpsRule = [...]struct{ node, weight float64 }{
	{0.0694318442029737, 0.1739274225687269}, {0.3300094782075719, 0.3260725774312731},
	{0.6699905217924281, 0.3260725774312731}, {0.9305681557970263, 0.1739274225687269},
}

// CRPS returns the continuous ranked probability score of d for the observed y: the
// integral over t of (CDF(t) − [t ≥ y])².
func CRPS(d Distribution, y float64) (score float64) {
	if r, ok := d.(Ranker); ok {
		return r.CRPS(y)
	}
	var knots [len(crpsKnots) + 1]float64
	for k, p := range crpsKnots {
		knots[k] = d.Quantile(p)
	}
	knots[len(crpsKnots)] = y
	slices.Sort(knots[:])
	for k, from := range knots[:len(crpsKnots)] {
		width := knots[k+1] - from
		step := 0.0
		if from >= y {
			step = 1
		}
		for _, r := range crpsRule {
			miss := d.CDF(from+r.node*width) - step
			score += r.weight * width * miss * miss
		}
	}
	return math.Min(score, math.MaxFloat64)
}
