package lik

import (
	"math"

	"gonum.org/v1/gonum/mathext"
)

// LogTwoPi is log 2π.
const LogTwoPi = 1.8378770664093454835606594728112

// normal975 is the 97.5% quantile of the standard normal distribution.
const normal975 = 1.959963984540054

// logNormal returns the log density of a centred normal distribution at r.
func logNormal(r, variance float64) float64 {
	return -(LogTwoPi + math.Log(variance) + r*r/variance) / 2
}

// normalTail returns log Φ(z), the ratio φ(z)/Φ(z), and z plus that ratio.
func normalTail(z float64) (logCDF, ratio, gap float64) {
	logPDF := -(z*z + LogTwoPi) / 2
	if z > -8 {
		cdf := normalCDF(z)
		ratio = math.Exp(logPDF) / cdf
		return math.Log(cdf), ratio, z + ratio
	}
	// Laplace's continued fraction gives the gap without cancellation.
	for k := 20.0; k > 0; k-- {
		gap = k / (gap - z)
	}
	ratio = gap - z
	return logPDF - math.Log(ratio), ratio, gap
}

func normalCDF(z float64) float64 { return math.Erfc(-z/math.Sqrt2) / 2 }

func normalQuantile(p float64) float64 { return mathext.NormalQuantile(p) }

// tiltedProbit returns log Φ(m/√v) and its derivatives by m.
func tiltedProbit(m, v float64) (logZ, d1, d2 float64) {
	sd := math.Sqrt(v)
	logZ, ratio, gap := normalTail(m / sd)
	return logZ, ratio / sd, -ratio * gap / v
}

// normalNoise is what a head keeps of each target's noise variance.
type normalNoise struct {
	precision float64
	constant  float64 // −log of the normaliser
}

func newNormalNoise(logVariance float64) normalNoise {
	return normalNoise{precision: math.Exp(-logVariance), constant: (LogTwoPi + logVariance) / 2}
}
