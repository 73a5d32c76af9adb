// Package lik holds the likelihoods p(y | f), one to a file.
//
// A [Family] says what a likelihood is for and which parameters it has. With
// values for those it makes a [Likelihood], and what that can do is the
// interfaces that it implements. Solvers ask for traits and interfaces, never
// for a particular family.
package lik

import "github.com/arcgp/arcgp/blas"

// A Likelihood is a Family with values for its parameters. Its other methods
// may be called concurrently, but not with Set.
type Likelihood interface {
	Family() *Family

	// Params returns the parameters, which the caller must not change.
	Params() []float64

	// Set copies as many of params as the family has.
	Set(params []float64)
}

// A Scalar likelihood reads one latent value f. It inherits [Expected] by
// quadrature. The labels of two classes are −1 and +1.
type Scalar interface {
	Likelihood

	// Derivatives returns log p(y | f) and its first three derivatives by f.
	Derivatives(y, f float64) (value, d1, d2, d3 float64)

	// ParamDerivatives returns the derivatives by each parameter of log p(y | f),
	// and of its first and second derivatives by f.
	ParamDerivatives(y, f float64) (value, d1, d2 [maxParams]float64)

	// LogPredictive returns log E p(y | f) for f ~ N(mean, variance).
	LogPredictive(y, mean, variance float64) float64
}

// A Numeric likelihood has a number for its target. Its methods describe that number
// when f is normal with the given mean and variance.
type Numeric interface {
	Scalar

	// CDF returns the probability that the target is at most y.
	CDF(y, mean, variance float64) float64

	// Quantile returns the least y at which the CDF reaches p, for 0 < p < 1.
	Quantile(p, mean, variance float64) float64
}

// A Counting likelihood has a count for its target, and f is the log of its mean, less
// an offset.
type Counting interface {
	Numeric

	// Moments returns the count's mean, the variance of its mean given f, and its variance.
	Moments(mean, variance float64) (count, latentVariance, totalVariance float64)
}

// Noise is a likelihood that adds symmetric noise to f.
type Noise interface {
	Numeric

	// NoiseVariance returns the variance of y given f.
	NoiseVariance() float64

	// HalfWidth95 returns the distance from the mean to the 97.5% quantile of y,
	// when f is normal with the given variance.
	HalfWidth95(variance float64) float64
}

// A Tilter gives the moments that expectation propagation matches.
type Tilter interface {
	Scalar

	// Tilted returns log Z = log E p(y | f) for f ~ N(mean, variance), and its
	// first two derivatives by the mean. That by the variance is (d1² + d2)/2.
	Tilted(y, mean, variance float64) (logZ, d1, d2 float64)
}

// A Joint likelihood reads one latent value for each class, and those are
// independent Gaussians.
type Joint interface {
	Likelihood

	// Probabilities sets p to each class's expected probability. None is 0.
	Probabilities(p, mean, variance []float64)

	// NewSampler returns a Sampler that takes an even number of draws for each row.
	NewSampler(draws int) Sampler
}

// A Sampler averages a Joint likelihood by Monte Carlo, for training. It is not
// safe for concurrent use.
//
// Its matrices have a row for each class and a column for each data row, with no
// gaps between rows. y holds class indices, and variances are positive.
type Sampler interface {
	// Expected returns the sum of E[log p(y | f)] over the rows, and fills in
	// its derivatives. Those for the variances are never positive.
	Expected(dMean, dVariance matrix, y []float64, mean, variance matrix, seed uint64) float64

	// LogPredictive returns the sum of log E[p(y | f)] over the rows, and fills
	// in the derivatives of that estimate.
	LogPredictive(dMean, dVariance matrix, y []float64, mean, variance matrix, seed uint64) float64
}

type matrix = blas.Matrix[float64]

// Is reports whether the likelihoods of a family implement the interface I.
func Is[I Likelihood](f *Family) bool {
	_, ok := f.New(f.Initial()).(I)
	return ok
}

// values is the part of a Likelihood that all have.
type values struct {
	family *Family
	params [maxParams]float64
}

func (v *values) Family() *Family      { return v.family }
func (v *values) Params() []float64    { return v.params[:v.family.NumParams()] }
func (v *values) Set(params []float64) { copy(v.Params(), params) }

// parameterless completes a Scalar that has no parameters.
type parameterless struct{ values }

func (*parameterless) ParamDerivatives(_, _ float64) (value, d1, d2 [maxParams]float64) {
	return value, d1, d2
}
