package lik

import (
	"iter"
	"math"
	"sync"

	"gonum.org/v1/gonum/floats"
)

// Gauss-Hermite quadrature fails once the latent Gaussian is much wider than
// the likelihood. But Student-t and logistic noise are both normal noise of a
// random variance, so the integral over f has a closed form, and the one that
// remains, over the log of that variance, is smooth whatever the widths. The
// trapezoid rule converges geometrically on it.

// LogPredictive returns log E p(y | f) for f ~ N(mean, variance).
func (l Likelihood) LogPredictive(y, mean, variance float64) float64 {
	switch l.Kind {
	case StudentT:
		return l.studentLogPredictive(y-mean, variance)
	default:
		logZ, _, _ := l.Tilted(y, mean, variance)
		return logZ
	}
}

func (l Likelihood) studentLogPredictive(r, variance float64) float64 {
	top, sum := math.Inf(-1), 0.0 // the total is sum·exp(top)
	for logWeight, noise := range l.studentMixture(r) {
		term := logWeight + logNormal(r, variance+noise)
		if term > top {
			top, sum = term, sum*math.Exp(top-term)
		}
		sum += math.Exp(term - top)
	}
	return top + math.Log(sum)
}

func logNormal(r, variance float64) float64 {
	return -(LogTwoPi + math.Log(variance) + r*r/variance) / 2
}

// studentMixture yields the log weights and variances of normal distributions
// that mix to the Student-t, far enough into the tail for a residual r.
func (l Likelihood) studentMixture(r float64) iter.Seq2[float64, float64] {
	return func(yield func(logWeight, variance float64) bool) {
		// The relative precision is exp(u) ~ Gamma(a, a).
		const negligible = 30 // in nats
		a := l.nu / 2
		step := min(0.35, 0.5/math.Sqrt(a))
		reach := math.Sqrt(2 * negligible / a)
		lo := -math.Log1p(r*r/(l.nu*l.scale2)) - reach - negligible/a
		hi := math.Log1p(reach + negligible/a)
		constant := a*math.Log(a) - logGamma(a) + math.Log(step)
		for u := hi; u > max(lo, -600); u -= step {
			precision := math.Exp(u)
			if !yield(constant+a*(u-precision), l.scale2/precision) {
				return
			}
		}
	}
}

// HalfWidth95 returns the distance from the mean to the 97.5% quantile of y,
// when f is normal with the given variance. It is for noise, not classes.
func (l Likelihood) HalfWidth95(variance float64) float64 {
	switch l.Kind {
	case Gaussian:
		return normal975 * math.Sqrt(variance+l.scale2)
	case StudentT:
		return l.studentHalfWidth95(variance)
	default:
		panic("lik: " + l.Kind.String() + " has no interval")
	}
}

// normal975 is the 97.5% quantile of the standard normal distribution.
const normal975 = 1.959963984540054

func (l Likelihood) studentHalfWidth95(variance float64) float64 {
	// The distribution function is concave above the mean, so Newton's method
	// rises to the quantile from any point below it.
	q := normal975 * math.Sqrt(max(variance, l.scale2))
	for range 50 {
		var tail, density float64
		for logWeight, noise := range l.studentMixture(0) {
			tail += math.Exp(logWeight) * normalCDF(-q/math.Sqrt(variance+noise))
			density += math.Exp(logWeight + logNormal(q, variance+noise))
		}
		step := (tail - 0.025) / density
		if q += step; step < 1e-6*q {
			break
		}
	}
	return q
}

// Tilted returns log Z = log E p(y | f) for f ~ N(mean, variance), and its
// first two derivatives by the mean. The derivative by the variance is
// (d1² + d2)/2. It is for Gaussian, Probit and Logit.
func (l Likelihood) Tilted(y, mean, variance float64) (logZ, d1, d2 float64) {
	switch l.Kind {
	case Gaussian:
		v := variance + l.scale2
		return logNormal(y-mean, v), (y - mean) / v, -1 / v
	case Probit:
		logZ, d1, d2 = tiltedProbit(y*mean, 1+variance)
	case Logit:
		logZ, d1, d2 = tiltedLogit(y*mean, variance)
	default:
		panic("lik: " + l.Kind.String() + " has no tilted moments")
	}
	return logZ, y * d1, d2
}

// tiltedProbit returns log Φ(m/√v) and its derivatives by m.
func tiltedProbit(m, v float64) (logZ, d1, d2 float64) {
	sd := math.Sqrt(v)
	logZ, ratio, gap := normalTail(m / sd)
	return logZ, ratio / sd, -ratio * gap / v
}

func tiltedLogit(m, v float64) (logZ, d1, d2 float64) {
	if m < -v/2 {
		// σ(f) = exp(f)·σ(−f) leads out of the tail, where the mixture is poor.
		logZ, d1, d2 = mixProbits(-m-v, v)
		return logZ + m + v/2, 1 - d1, d2
	}
	return mixProbits(m, v)
}

func mixProbits(m, v float64) (logZ, d1, d2 float64) {
	mixture := logisticMixture()
	var logs, slopes, curvatures [logisticTerms]float64
	for i, c := range mixture {
		logs[i], slopes[i], curvatures[i] = tiltedProbit(m, v+c.variance)
		logs[i] += c.logWeight
	}
	logZ = floats.LogSumExp(logs[:])
	for i := range logs {
		logs[i] = math.Exp(logs[i] - logZ)
		d1 += logs[i] * slopes[i]
	}
	for i, share := range logs {
		d2 += share * (curvatures[i] + (slopes[i]-d1)*(slopes[i]-d1))
	}
	return logZ, d1, d2
}

const logisticTerms = 24

type component struct{ logWeight, variance float64 }

// logisticMixture returns normal distributions that mix to the logistic one.
// Half their standard deviation follows Kolmogorov's distribution.
var logisticMixture = sync.OnceValue(func() *[logisticTerms]component {
	const first, step = 0.21, 0.135
	var mixture [logisticTerms]component
	for i := range mixture {
		k := first * math.Exp(step*float64(i))
		var density float64 // of log k; each series is the quick one on its side
		for j := 1.0; j <= 6; j++ {
			if k < 1 {
				e := (2*j - 1) * (2*j - 1) * math.Pi * math.Pi / (8 * k * k)
				density += math.Sqrt2 * math.SqrtPi / k * (2*e - 1) * math.Exp(-e)
			} else {
				e := 2 * j * j * k * k
				density -= 4 * math.Pow(-1, j) * e * math.Exp(-e)
			}
		}
		mixture[i] = component{math.Log(step * density), 4 * k * k}
	}
	return &mixture
})
