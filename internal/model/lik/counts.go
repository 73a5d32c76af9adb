package lik

import (
	"iter"
	"math"
)

// counts is what the likelihoods of counts share. The log of a count's mean is f plus
// the family's offset.
type counts struct {
	values
	given countModel
}

// A countModel is the distribution of a count given f, which is log-concave in f.
type countModel interface {
	Derivatives(y, f float64) (value, d1, d2, d3 float64)

	// atMost returns the probability of a count of k or less, given its mean.
	atMost(k, mean float64) float64

	// dispersion returns φ, where the variance is mean + φ·mean².
	dispersion() float64
}

// mostCounted is the count at which every distribution ends, while a float64 still tells
// it from the next.
const mostCounted = 1e15

// maxLogMean keeps a count's mean and its square finite.
const maxLogMean = 300

// mean returns the mean count given f, and its logarithm.
func (c *counts) mean(f float64) (mean, logMean float64) {
	logMean = min(f+c.family.offset, maxLogMean)
	return math.Exp(logMean), logMean
}

// logProbability returns log p(y | f).
func (c *counts) logProbability(y, f float64) float64 {
	value, _, _, _ := c.given.Derivatives(y, f)
	return value
}

func (c *counts) Moments(mean, variance float64) (count, latentVariance, totalVariance float64) {
	count, _ = c.mean(mean + variance/2)
	latentVariance = min(count*count*math.Expm1(min(variance, maxLogMean)), math.MaxFloat64)
	totalVariance = latentVariance + count + c.given.dispersion()*(count*count+latentVariance)
	return count, latentVariance, min(totalVariance, math.MaxFloat64)
}

// LogPredictive takes the trapezoid rule outward from the mode of the integrand.
func (c *counts) LogPredictive(y, mean, variance float64) float64 {
	if variance < 1e-20 {
		return c.logProbability(y, mean)
	}
	mode, curvature := c.mode(y, mean, variance)
	step := min(0.6/math.Sqrt(curvature), max(0.4, math.Sqrt(variance)/1000))
	logTerm := func(f float64) float64 { return c.logProbability(y, f) + logNormal(f-mean, variance) }
	sum := 0.0
	for _, term := range outward(logTerm, mode, step) {
		sum += term
	}
	return logTerm(mode) + math.Log(sum*step)
}

// outward yields points on both sides of the mode of a log-concave function, with its
// values there over that at the mode, until they are negligible.
func outward(logTerm func(f float64) float64, mode, step float64) iter.Seq2[float64, float64] {
	const negligible, mostSteps = -30, 1 << 15
	return func(yield func(f, term float64) bool) {
		top := logTerm(mode)
		if !yield(mode, 1) {
			return
		}
		for _, step := range [...]float64{-step, step} {
			for i := 1.0; i < mostSteps; i++ {
				f := mode + i*step
				drop := logTerm(f) - top
				if !(drop > negligible) {
					break
				}
				if !yield(f, math.Exp(min(drop, 0))) {
					return
				}
			}
		}
	}
}

// mode returns the f at which p(y | f)·N(f; mean, variance) is greatest, and the negative
// second derivative of its logarithm there. Newton's method runs within a bracket.
func (c *counts) mode(y, mean, variance float64) (f, curvature float64) {
	atCount := math.Log(max(y, 1e-3/variance)) - c.family.offset
	aboveCount := math.Log(y+1) - c.family.offset
	lo := min(mean, atCount) - 1
	hi := max(mean, aboveCount)
	if y == 0 {
		lo = min(lo, -math.Log(variance)-c.family.offset-1)
	}
	f = min(mean, aboveCount)
	for range 200 {
		_, d1, d2, _ := c.given.Derivatives(y, f)
		slope := d1 - (f-mean)/variance
		curvature = 1/variance - d2
		if slope*slope < 1e-12*curvature {
			break
		}
		if slope > 0 {
			lo = f
		} else {
			hi = f
		}
		next := f + slope/curvature
		crawling := slope < 0 && f-next > 0.9 && f-next < 1.1 // down the side of an exponential
		if crawling || !(lo < next && next < hi) {
			next = (lo + hi) / 2
		}
		f = next
	}
	return f, curvature
}

// countRule averages over an f that is narrow beside the count's own spread.
var countRule = Hermite(12)

// CDF integrates over f if that is narrow. Otherwise it integrates by parts: the slope
// of P(count ≤ k | f) is −(k+1)·p(k+1 | f), which is then the narrow one.
func (c *counts) CDF(y, mean, variance float64) (p float64) {
	if y < 0 {
		return 0
	}
	k := math.Floor(y)
	if k > mostCounted {
		return 1
	}
	mode := math.Log(k+1) - c.family.offset
	_, _, d2, _ := c.given.Derivatives(k+1, mode)
	width := min(1/math.Sqrt(-d2), 0.8)
	sd := math.Sqrt(variance)
	if sd < 0.6*width {
		for i, node := range countRule.nodes {
			count, _ := c.mean(mean + sd*node)
			p += countRule.weights[i] * c.given.atMost(k, count)
		}
		return min(p, 1)
	}
	logTerm := func(f float64) float64 { return c.logProbability(k+1, f) }
	total := 0.0
	for f, term := range outward(logTerm, mode, width/2) {
		p += term * normalCDF((f-mean)/sd)
		total += term
	}
	return p / total
}

// Quantile brackets the count from a guess, by steps that double, and then bisects.
func (c *counts) Quantile(p, mean, variance float64) float64 {
	centre, _ := c.mean(mean)
	spread := math.Sqrt(variance + c.given.dispersion() + 1/(centre+1))
	guess := math.Floor(min(centre*math.Exp(min(normalQuantile(p)*spread, 2)), mostCounted))
	reaches := func(k float64) bool { return c.CDF(k, mean, variance) >= p }
	below, above := guess, guess
	step := max(1, math.Ceil(guess*min(spread*spread, 1)/4))
	if reaches(guess) {
		below--
		for reaches(below) {
			above = below
			below = max(below-step, -1)
			step *= 2
		}
	} else {
		above++
		for !reaches(above) {
			below = above
			above += step
			step *= 2
		}
	}
	for above-below > 1 {
		middle := math.Floor((below + above) / 2)
		if reaches(middle) {
			above = middle
		} else {
			below = middle
		}
	}
	return above
}
