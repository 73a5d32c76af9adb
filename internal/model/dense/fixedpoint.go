package dense

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/arcgp/arcgp/internal/model/lik"
)

// EP and VI both map one set of sites to a better one, all rows at once, and
// look for a fixed point. There the evidence is stationary in the sites, so its
// gradient may treat them as constants.

var hermite = sync.OnceValue(func() *lik.Rule { return lik.Hermite(100) })

// An iterate is a set of sites exp(ν·f − τ·f²/2), and all that follows from it.
type iterate struct {
	sites    []float64 // every τ, and then every ν
	update   []float64 // what an undamped step would add to sites
	residual []float64 // the same in units of the marginals

	alpha, mean, variance []float64
	evidence              float64
	dLikelihood, dRow     []float64 // the latter is one row's
}

var errImproper = errors.New("the sites give no proper posterior")

// evaluate factorises for the given sites, and applies the method's rule to them.
func (in *Inference) evaluate(ctx context.Context, sites []float64) (*iterate, error) {
	n := len(in.y)
	tau, nu := sites[:n], sites[n:]
	if in.likelihood.Family().LogConcave { // a negative τ is then an overshoot
		copy(tau, positivePart(tau))
	}
	if err := in.factorise(ctx, tau); err != nil {
		return nil, err
	}
	variance, err := in.marginalVariances(ctx)
	if err != nil {
		return nil, err
	}
	params := in.likelihood.Family().NumParams()
	it := &iterate{
		sites:       sites,
		update:      make([]float64, 2*n),
		residual:    make([]float64, 2*n),
		alpha:       in.factor.solve(in.k, nu, in.options),
		variance:    variance,
		evidence:    -in.factor.logDet() / 2,
		dLikelihood: make([]float64, params),
		dRow:        make([]float64, params),
	}
	it.mean = in.timesK(it.alpha)
	rule := in.naturalGradient
	if in.method == EP {
		rule = in.matchMoments
	}
	for i := range n {
		newTau, newNu := rule(it, i)
		dTau, dNu := newTau-tau[i], newNu-nu[i]
		it.update[i], it.update[n+i] = dTau, dNu
		it.residual[i] = dTau * it.variance[i]
		it.residual[n+i] = (dNu - dTau*it.mean[i]) * math.Sqrt(it.variance[i])
	}
	sum := it.evidence + floats.Sum(it.residual)
	if math.IsNaN(sum) || math.IsInf(sum, 0) {
		return nil, errImproper
	}
	return it, nil
}

// matchMoments is EP's rule. It returns the site that gives row i the moments
// that its true likelihood would, and adds the row's share of the evidence.
func (in *Inference) matchMoments(it *iterate, i int) (tau, nu float64) {
	kept := 1 - it.sites[i]*it.variance[i] // the marginal's variance over the cavity's
	variance := it.variance[i] / kept
	mean := it.mean[i] - variance*it.alpha[i]
	logZ, d1, d2 := in.likelihood.(lik.Tilter).Tilted(in.y[i], mean, variance)
	it.evidence += logZ - (math.Log(kept)+it.alpha[i]*mean)/2
	return -d2 / (1 + variance*d2), (d1 - mean*d2) / (1 + variance*d2)
}

// naturalGradient is VI's rule. It returns the site after a natural-gradient
// step of length 1, and adds the row's share of the lower bound.
func (in *Inference) naturalGradient(it *iterate, i int) (tau, nu float64) {
	mean, variance := it.mean[i], it.variance[i]
	weight := in.Rows.WeightOf(i)
	clear(it.dRow)
	expected, dMean, dVariance := lik.Expected(in.likelihood, hermite(), in.y[i], mean, variance, it.dRow)
	floats.AddScaled(it.dLikelihood, weight, it.dRow)
	it.evidence += weight*expected - (it.alpha[i]*mean-it.sites[i]*variance)/2
	return -2 * weight * dVariance, weight * (dMean - 2*dVariance*mean)
}

// fixedPoint iterates with damping and Anderson acceleration, and returns the evidence.
func (in *Inference) fixedPoint(ctx context.Context, dLikelihood []float64) (float64, error) {
	it, err := in.start(ctx)
	if err != nil {
		return 0, err
	}
	var past history
	const maxDamping = 0.8
	damping := maxDamping
	factorised := true // the factor is that of it
	for i := range maxIterations {
		in.converged = floats.Norm(it.residual, math.Inf(1)) < in.tolerance
		// The first iterate may be the prior, which is no model to be left with.
		if in.converged || damping < 1e-6 || i > 0 && ctx.Err() != nil {
			break
		}
		next, err := in.evaluate(ctx, past.extrapolate(it, damping))
		factorised = err == nil && in.acceptable(it, next, len(past) > 0)
		switch {
		case factorised:
			past = past.with(it)
			it = next
			damping = min(1.2*damping, maxDamping)
		case len(past) > 0:
			past = nil
		default:
			damping /= 2
		}
	}
	tau := it.sites[:len(in.y)]
	if slices.ContainsFunc(tau, func(t float64) bool { return t != 0 }) || ctx.Err() == nil {
		in.settle(Sites{Alpha: it.alpha, Precision: tau}, it.mean, it.variance)
	}
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	if !factorised {
		if err := in.factorise(ctx, tau); err != nil {
			return 0, err
		}
	}
	copy(dLikelihood, it.dLikelihood)
	return it.evidence, in.factor.gradient(ctx, in.scratch, it.alpha, in.options)
}

// start returns the first iterate: the latest sites, less any negative
// precision that the new K cannot bear.
func (in *Inference) start(ctx context.Context) (*iterate, error) {
	if in.variance == nil && in.likelihood.Family().Targets == lik.Counts {
		return in.evaluate(ctx, in.sitesAtCounts())
	}
	noise, isNoise := in.likelihood.(lik.Noise)
	if in.variance == nil && isNoise { // Gaussian noise is the better first guess
		return in.evaluate(ctx, in.sitesOfNoise(noise.NoiseVariance()))
	}
	tau := in.sites.Precision
	if it, err := in.evaluate(ctx, slices.Concat(tau, in.shifts(tau))); err == nil {
		return it, nil
	}
	tau = positivePart(tau)
	return in.evaluate(ctx, slices.Concat(tau, in.shifts(tau)))
}

// sitesOfNoise returns the sites of Gaussian noise with the given variance.
func (in *Inference) sitesOfNoise(variance float64) []float64 {
	n := len(in.y)
	sites := make([]float64, 2*n)
	for i, y := range in.y {
		precision := 1 / in.Rows.Variance(i, variance)
		sites[i], sites[n+i] = precision, precision*y
	}
	return sites
}

// sitesAtCounts returns the sites that match each row's likelihood near its own count.
// Under the prior alone, the expected count can be astronomical.
func (in *Inference) sitesAtCounts() []float64 {
	n := len(in.y)
	sites := make([]float64, 2*n)
	for i, y := range in.y {
		f := in.likelihood.Family().LatentNear(y)
		_, d1, d2, _ := in.likelihood.Derivatives(y, f)
		weight := in.Rows.WeightOf(i)
		sites[i], sites[n+i] = -weight*d2, weight*(d1-d2*f)
	}
	return sites
}

// acceptable reports whether to move from one iterate to the next. VI must
// raise its bound. EP has none, and only distrusts an extrapolation.
func (in *Inference) acceptable(from, to *iterate, extrapolated bool) bool {
	if in.method == VI {
		return to.evidence > from.evidence-1e-10*(1+math.Abs(from.evidence))
	}
	return !extrapolated || floats.Norm(to.residual, 2) < 2*floats.Norm(from.residual, 2)
}
