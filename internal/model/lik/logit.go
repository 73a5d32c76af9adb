package lik

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/floats"
)

// Logit has two classes, with p(y | f) = 1/(1 + exp(−y·f)).
var Logit = &Family{
	name:       "logit",
	Targets:    TwoClasses,
	LogConcave: true,
	new:        func(v values) Likelihood { return &logit{parameterless{v}} },
}

type logit struct{ parameterless }

func (*logit) Derivatives(y, f float64) (value, d1, d2, d3 float64) {
	z := y * f
	e := math.Exp(-math.Abs(z))
	right, wrong := 1/(1+e), e/(1+e)
	if z < 0 {
		right, wrong = wrong, right
	}
	return min(z, 0) - math.Log1p(e), y * wrong, -right * wrong, y * right * wrong * (right - wrong)
}

// Tilted takes logistic noise for normal noise of a random variance. That makes
// the likelihood a mixture of probits, which is accurate however wide f is.
func (*logit) Tilted(y, mean, variance float64) (logZ, d1, d2 float64) {
	m := y * mean
	if m < -variance/2 {
		// σ(f) = exp(f)·σ(−f) leads out of the tail, where the mixture is poor.
		logZ, d1, d2 = mixProbits(-m-variance, variance)
		return logZ + m + variance/2, y * (1 - d1), d2
	}
	logZ, d1, d2 = mixProbits(m, variance)
	return logZ, y * d1, d2
}

func (l *logit) LogPredictive(y, mean, variance float64) float64 {
	logZ, _, _ := l.Tilted(y, mean, variance)
	return logZ
}

// mixProbits returns log E σ(f) for f ~ N(m, v), and its derivatives by m.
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
