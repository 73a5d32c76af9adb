package lik

import (
	"math"

	"gonum.org/v1/gonum/mathext"

	"github.com/arcgp/arcgp/internal/num/microkernel"
)

// NegativeBinomial is a Poisson count whose rate has gamma noise. With a mean μ of
// exp(f + offset) its variance is μ + φμ², and its parameter is φ.
var NegativeBinomial = &Family{
	name:       "negative-binomial",
	Targets:    Counts,
	LogConcave: true,
	params: []param{{
		name: "relative sd of the rate", initial: 0.3, lo: 1e-6, hi: 100, minLog: -20, maxLog: 8, headInitial: -1,
	}},
	new:    newNegativeBinomial,
	head32: newNegativeBinomialHead[float32],
	head64: newNegativeBinomialHead[float64],
}

type negativeBinomial struct {
	counts
	gammaShape
}

func newNegativeBinomial(v values) Likelihood {
	l := &negativeBinomial{counts: counts{values: v}}
	l.given = l
	return l
}

// gammaShape holds what follows from the shape r = 1/φ of the rate's noise.
type gammaShape struct{ r, logR, logGammaR, digammaR float64 }

func newGammaShape(logDispersion float64) gammaShape {
	r := math.Exp(-logDispersion)
	return gammaShape{r: r, logR: -logDispersion, logGammaR: logGamma(r), digammaR: mathext.Digamma(r)}
}

// odds returns μ/(μ + r), its complement, and log(1 + μ/r).
func (g gammaShape) odds(logMean float64) (p, q, logTotal float64) {
	z := logMean - g.logR
	small := math.Exp(-math.Abs(z))
	p, q = small/(1+small), 1/(1+small)
	if z > 0 {
		p, q = q, p
	}
	return p, q, max(z, 0) + math.Log1p(small)
}

// logDensity is given the logTotal of odds.
func (g gammaShape) logDensity(y, logMean, logTotal float64) float64 {
	value := y*(logMean-g.logR) - (y+g.r)*logTotal
	if y != 0 {
		value += logGamma(y+g.r) - g.logGammaR - logFactorial(y)
	}
	return value
}

// byDispersion returns the derivative of logDensity by log φ.
func (g gammaShape) byDispersion(y, p, q, logTotal float64) float64 {
	byShape := -logTotal
	if y != 0 {
		byShape += mathext.Digamma(y+g.r) - g.digammaR
	}
	return y*q - g.r*p - g.r*byShape
}

func (l *negativeBinomial) Set(params []float64) {
	l.values.Set(params)
	l.gammaShape = newGammaShape(params[0])
}

func (l *negativeBinomial) Derivatives(y, f float64) (value, d1, d2, d3 float64) {
	logMean := f + l.family.offset
	p, q, logTotal := l.odds(logMean)
	d2 = -(y + l.r) * p * q
	return l.logDensity(y, logMean, logTotal), y*q - l.r*p, d2, d2 * (q - p)
}

func (l *negativeBinomial) ParamDerivatives(y, f float64) (value, d1, d2 [maxParams]float64) {
	// log φ moves the odds as f does, and r the other way.
	p, q, logTotal := l.odds(f + l.family.offset)
	curvature := -(y + l.r) * p * q
	value[0] = l.byDispersion(y, p, q, logTotal)
	d1[0] = curvature + l.r*p
	d2[0] = curvature*(q-p) + l.r*p*q
	return value, d1, d2
}

func (l *negativeBinomial) dispersion() float64 { return 1 / l.r }

func (l *negativeBinomial) atMost(k, mean float64) float64 {
	if min(k, l.r) > 1000 { // Paulson's cube root for a ratio of gamma variables
		a, b := 1/(9*(k+1)), 1/(9*l.r)
		root := math.Cbrt(mean / (k + 1))
		return normalCDF((1 - a - (1-b)*root) / math.Sqrt(a+b*root*root))
	}
	return mathext.RegIncBeta(l.r, k+1, l.r/(l.r+mean))
}

type negativeBinomialHead[T microkernel.Float] struct {
	offsets []float64
	shapes  []gammaShape
	weight  float64
}

func newNegativeBinomialHead[T microkernel.Float](c HeadConfig[T]) Head[T] {
	return &negativeBinomialHead[T]{offsets: c.offsets(), shapes: make([]gammaShape, c.Targets)}
}

func (h *negativeBinomialHead[T]) Begin(params []T, weight float64) {
	h.weight = weight
	for j := range h.shapes {
		h.shapes[j] = newGammaShape(float64(params[j]))
	}
}

func (h *negativeBinomialHead[T]) Sampled(dF, f []T, t Tile[T]) (loss float64) {
	for j, shape := range h.shapes {
		latents, gradient := t.plane(f, j), t.plane(dF, j)
		for i, count := range t.plane(t.Y, j)[:t.Live] {
			y := float64(count)
			if math.IsNaN(y) { // the row lacks this target
				gradient[i] = 0
				continue
			}
			logMean := float64(latents[i]) + h.offsets[j]
			p, q, logTotal := shape.odds(logMean)
			loss -= shape.logDensity(y, logMean, logTotal)
			gradient[i] = T(h.weight * (shape.r*p - y*q))
			t.DParams[j] -= h.weight * shape.byDispersion(y, p, q, logTotal)
		}
		clear(gradient[t.Live:])
	}
	return h.weight * loss
}
