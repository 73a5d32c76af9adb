package lik

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// Rows says how some rows differ in their likelihoods. Row i has p(y | f) to the power
// of its weight, and Gaussian noise there has a known variance beside the learned one.
// The zero value makes all rows alike.
type Rows struct {
	Weight []float64 // nil for ones
	Known  []float64 // nil for zeros
}

// Alike reports whether the rows have neither weights nor known noise.
func (r Rows) Alike() bool { return r.Weight == nil && r.Known == nil }

// WeightOf returns the weight of row i.
func (r Rows) WeightOf(i int) float64 {
	if r.Weight == nil {
		return 1
	}
	return r.Weight[i]
}

// KnownOf returns the known variance of row i.
func (r Rows) KnownOf(i int) float64 {
	if r.Known == nil {
		return 0
	}
	return r.Known[i]
}

// Variance returns that of the one Gaussian observation that row i amounts to, given the
// learned noise variance. Its derivative by the log of that is noise/weight.
func (r Rows) Variance(i int, noise float64) float64 {
	return (noise + r.KnownOf(i)) / r.WeightOf(i)
}

// Surplus returns the rows' Gaussian log likelihood less that of the observations that they
// amount to, which does not depend on f, and its derivative by the log of noise.
func (r Rows) Surplus(noise float64) (value, slope float64) {
	for i, w := range r.Weight {
		variance := noise + r.KnownOf(i)
		value -= ((w-1)*(LogTwoPi+math.Log(variance)) + math.Log(w)) / 2
		slope -= (w - 1) * noise / variance / 2
	}
	return value, slope
}

// Slice returns the rows from..to-1.
func (r Rows) Slice(from, to int) Rows {
	if r.Weight != nil {
		r.Weight = r.Weight[from:to]
	}
	if r.Known != nil {
		r.Known = r.Known[from:to]
	}
	return r
}

// Discounted returns the rows with their weights scaled down to their effective number,
// (Σw)²/Σw², and whether that changes them. A row that agrees with itself many times would
// otherwise pass for proof that there is no noise.
func (r Rows) Discounted() (_ Rows, changed bool) {
	share := floats.Sum(r.Weight) / floats.Dot(r.Weight, r.Weight)
	if !(share < 1) {
		return r, false
	}
	r.Weight = floats.ScaleTo(make([]float64, len(r.Weight)), share, r.Weight)
	return r, true
}

// ExpectedNormal returns E log N(y; f, noise + known) for f ~ N(mean, variance), with its
// derivatives by the mean, the variance and the log of noise.
func ExpectedNormal(y, mean, variance, noise, known float64) (value, dMean, dVariance, dLogNoise float64) {
	r := y - mean
	total := noise + known
	misfit := (r*r + variance) / total
	value = -(LogTwoPi + math.Log(total) + misfit) / 2
	dLogNoise = (misfit - 1) / 2 * noise / total
	return value, r / total, -0.5 / total, dLogNoise
}
