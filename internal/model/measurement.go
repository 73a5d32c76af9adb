package model

import (
	"math"

	"github.com/arcgp/arcgp/internal/data/scale"
	"github.com/arcgp/arcgp/internal/model/lik"
)

// A measurement is the [Distribution] of a number whose latent value is normal. That is
// the standardised number, or its standardised logarithm, less the noise.
type measurement struct {
	noise    lik.Noise
	latent   normal
	variance float64 // the latent value's, plus any known noise
	units    *scale.Columns
	target   int
	log      bool
}

func (m measurement) encode(y float64) float64 {
	if m.log {
		y = math.Log(y)
	}
	return m.units.Standard(m.target, y)
}

func (m measurement) decode(z float64) float64 {
	y := m.units.Restore(m.target, z)
	if m.log {
		return scale.Finite(math.Exp(y))
	}
	return y
}

func (m measurement) CDF(y float64) float64 {
	if m.log && y <= 0 {
		return 0
	}
	return m.noise.CDF(m.encode(y), m.latent.mean, m.variance)
}

func (m measurement) Quantile(p float64) float64 {
	return m.decode(m.noise.Quantile(p, m.latent.mean, m.variance))
}

func (m measurement) logDensity(y float64) float64 {
	density := m.noise.LogPredictive(m.encode(y), m.latent.mean, m.variance) - math.Log(m.units.Unit(m.target))
	if m.log {
		density -= math.Log(y)
	}
	return density
}

func (m measurement) summarise(y float64) summary {
	unit := m.units.Unit(m.target)
	half := m.noise.HalfWidth95(m.variance)
	s := summary{
		mean:       m.units.Restore(m.target, m.latent.mean),
		latent:     Scaled(m.latent.variance, unit),
		observed:   Scaled(m.variance+m.noise.NoiseVariance(), unit),
		lower95:    m.decode(m.latent.mean - half),
		upper95:    m.decode(m.latent.mean + half),
		logDensity: math.NaN(),
	}
	if m.log { // the moments so far are those of the logarithm, whose noise is normal
		s.mean = scale.Finite(math.Exp(s.mean + s.observed.Variance/2))
		s.latent = lognormalSpread(s.mean, s.latent)
		s.observed = lognormalSpread(s.mean, s.observed)
	}
	if !math.IsNaN(y) {
		s.logDensity = m.logDensity(y)
	}
	return s
}

// lognormalSpread returns that of a number with the given mean, whose logarithm is normal.
func lognormalSpread(mean float64, ofLog Spread) Spread {
	return Scaled(scale.Finite(math.Expm1(ofLog.Variance)), mean)
}
