package ensemble

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/dgp/internal/encoder"
	"github.com/arcgp/arcgp/dgp/internal/rff"
	"github.com/arcgp/arcgp/internal/model"
)

// A distribution is that of one numeric target at one row, in the user's units.
// Every figure that a prediction gives comes from it.
type distribution struct {
	m *mixture
	n *noise

	// For noise that is not normal, the latent value is taken for a single Gaussian.
	centre, latent float64
}

// distribution sets m to a row's mixture, with some more variance for what the
// members do not know. The result is valid until m is set again.
func (m *mixture) distribution(moments *rff.Moments[float32], row, target int, n *noise, unknown float64) distribution {
	m.set(moments, row, target, n, unknown)
	d := distribution{m: m, n: n}
	switch {
	case n.counts != nil: // the Gaussian whose exponential has the mixture's moments
		first, second := m.exponentialMoments(1)
		d.latent = max(math.Log(second/(first*first)), 0)
		d.centre = math.Log(first) - d.latent/2
	case n.other != nil:
		d.centre, d.latent = m.latent()
	}
	return d
}

// moments returns the mean, the variance of the mean given the latent values, and the variance.
func (d distribution) moments() (mean float64, latent, observed model.Spread) {
	n := d.n
	var ofMean, variance float64 // in the square of the unit
	unit := n.Unit
	switch {
	case n.counts != nil:
		mean, ofMean, variance = n.counts.Moments(d.centre, d.latent)
		unit = 1
	case n.other != nil:
		mean, ofMean, variance = n.Decode(d.centre), d.latent, d.latent+n.other.NoiseVariance()
	case n.Log:
		unit = math.Exp(n.Centre)
		mean, ofMean, variance = d.m.exponentiated(n)
		mean = mean*unit - n.Shift
		first, second := d.belowZero(unit)
		variance = max(variance-second-first*(2*mean/unit+first), ofMean)
		mean += first * unit
	default:
		var centre float64
		centre, ofMean = d.m.latent()
		mean, variance = n.Decode(centre), d.m.total(centre)
	}
	return mean, model.Scaled(ofMean, unit), model.Scaled(variance, unit)
}

// belowZero returns the first two moments of the distance below zero, which a floor
// takes from a target that is seen through a shifted logarithm. They are in the given unit.
func (d distribution) belowZero(unit float64) (first, second float64) {
	n := d.n
	if !n.Floor || d.m.cdf(n.floor) < 1e-5 {
		return 0, 0
	}
	const nodes = 6
	for i := range nodes {
		depth := n.Shift * (float64(i) + 0.5) / nodes
		mass := d.m.cdf((math.Log(n.Shift-depth)-n.Centre)/n.Unit) * (n.Shift / unit) / nodes
		first += mass
		second += 2 * (depth / unit) * mass
	}
	return first, second
}

// CDF implements model.Distribution.
func (d distribution) CDF(y float64) float64 {
	n := d.n
	if n.counts != nil {
		return n.counts.CDF(y, d.centre, d.latent)
	}
	z := n.View(y)
	switch {
	case n.other != nil:
		return n.other.CDF(z, d.centre, d.latent)
	case n.Floor && y < 0:
		return 0
	}
	return d.m.cdf(z)
}

// Quantile implements model.Distribution.
func (d distribution) Quantile(p float64) float64 {
	n := d.n
	switch {
	case n.counts != nil:
		return n.counts.Quantile(p, d.centre, d.latent)
	case n.other != nil:
		return n.Decode(n.other.Quantile(p, d.centre, d.latent))
	case !n.Floor:
		return n.Decode(d.m.quantile(p))
	case d.m.cdf(n.floor) >= p:
		return 0
	}
	return max(n.Decode(d.m.quantile(p)), 0)
}

// interval returns the quantiles that bound the middle 95%.
func (d distribution) interval() (lower, upper float64) {
	if d.n.other != nil {
		half := d.n.other.HalfWidth95(d.latent)
		return d.n.Decode(d.centre - half), d.n.Decode(d.centre + half)
	}
	return d.Quantile(0.025), d.Quantile(0.975)
}

// belowFloor is what a negative target loses, in nats, beside the density that it
// would have without a floor. It is improbable, but must not be impossible.
const belowFloor = 5

// logDensity returns the log of the density at y or, where y is a count or at the
// floor, of the probability. slope is the part of it that the target's units bring.
func (d distribution) logDensity(y float64) (density, slope float64) {
	n := d.n
	if n.counts != nil {
		return n.counts.LogPredictive(y, d.centre, d.latent), 0
	}
	z, slope := n.Encode(y)
	switch {
	case n.other != nil:
		return n.other.LogPredictive(z, d.centre, d.latent) + slope, slope
	case n.Floor && y == 0:
		mass := d.m.cdf(z)
		if mass > 1e-6 {
			return math.Log(mass), 0
		}
		return min(d.m.logDensity(z), math.Log(1e-6)), 0 // about the tail's mass, which has no digits left
	case n.Floor && y < 0:
		return d.m.logDensity(z) + slope - belowFloor, slope
	}
	return d.m.logDensity(z) + slope, slope
}

// covers returns the share of y that lies within the 95% interval. That is 0 or 1,
// but for an atom at the floor.
func (d distribution) covers(y float64) float64 {
	upTo := d.CDF(y)
	if d.n.Floor && y == 0 && upTo > 0 {
		return max(min(upTo, 0.975)-0.025, 0) / upTo
	}
	if math.Abs(upTo-0.5) <= 0.475 {
		return 1
	}
	return 0
}

// distributions are those of a prediction. They are worked out anew from its inputs.
type distributions struct {
	e       *Ensemble
	x       mat.Matrix
	threads int
}

// Each implements model.Distributions.
func (all distributions) Each(ctx context.Context, visit func(row, target int, d model.Distribution)) error {
	e := all.e
	noises := e.calibrated()
	return e.eachRow(ctx, all.x, all.threads, func(i int, _ *encoder.Row, b *block, r int) {
		for j := range noises {
			d := e.distributionAt(b, r, j)
			if noises[j].counts != nil {
				visit(i, j, model.Count{Likelihood: noises[j].counts, Mean: d.centre, Variance: d.latent})
			} else {
				visit(i, j, d)
			}
		}
	})
}
