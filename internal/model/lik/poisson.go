package lik

import (
	"math"

	"gonum.org/v1/gonum/mathext"

	"github.com/arcgp/arcgp/internal/num/microkernel"
)

// Poisson is a count whose variance is its mean, exp(f + offset).
var Poisson = &Family{
	name:       "poisson",
	Targets:    Counts,
	LogConcave: true,
	new:        newPoisson,
	head32:     newPoissonHead[float32],
	head64:     newPoissonHead[float64],
}

type poisson struct{ counts }

func newPoisson(v values) Likelihood {
	l := &poisson{counts{values: v}}
	l.given = l
	return l
}

func (l *poisson) Derivatives(y, f float64) (value, d1, d2, d3 float64) {
	mean, logMean := l.mean(f)
	return y*logMean - mean - logGamma(y+1), y - mean, -mean, -mean
}

func (*poisson) ParamDerivatives(_, _ float64) (value, d1, d2 [maxParams]float64) {
	return value, d1, d2
}

func (l *poisson) expected(y, mean, variance float64, _ []float64) (value, dMean, dVariance float64) {
	count, _ := l.mean(mean + variance/2)
	return y*(mean+l.family.offset) - count - logGamma(y+1), y - count, -count / 2
}

func (*poisson) dispersion() float64 { return 0 }

func (*poisson) atMost(k, mean float64) float64 {
	if k > 1000 { // the cube root of Wilson and Hilferty is good to 1e-5, and far quicker
		a := k + 1
		return normalCDF((1 - 1/(9*a) - math.Cbrt(mean/a)) * 3 * math.Sqrt(a))
	}
	return mathext.GammaIncRegComp(k+1, mean)
}

// steepest is the latent value beyond which a head's exponential goes on along its
// tangent, so that one wild row cannot overflow a step.
const steepest = 10

type poissonHead[T microkernel.Float] struct {
	k       *microkernel.Set[T]
	offsets []float64
	weight  float64
	rates   []T
}

func newPoissonHead[T microkernel.Float](c HeadConfig[T]) Head[T] {
	return &poissonHead[T]{k: c.Kernels, offsets: c.offsets(), rates: make([]T, c.Rows)}
}

func (h *poissonHead[T]) Begin(_ []T, weight float64) { h.weight = weight }

func (h *poissonHead[T]) Sampled(dF, f []T, t Tile[T]) (loss float64) {
	for j := range h.offsets {
		loss += h.target(Marginals[T]{Mean: f, GMean: dF}, t, j)
	}
	return loss
}

func (h *poissonHead[T]) Expected(q Marginals[T], t Tile[T]) (loss float64) {
	for j := range h.offsets {
		loss += h.target(q, t, j)
	}
	return loss
}

// target handles target j. q may lack the variances.
func (h *poissonHead[T]) target(q Marginals[T], t Tile[T], j int) (loss float64) {
	f, y, gMean := t.plane(q.Mean, j), t.plane(t.Y, j), t.plane(q.GMean, j)
	exponents, rates := gMean[:t.Live], h.rates[:t.Live]
	copy(exponents, f)
	if q.Variance != nil {
		h.k.Axpy(exponents, t.plane(q.Variance, j), 0.5)
	}
	for i, v := range exponents {
		rates[i] = min(v, steepest)
	}
	h.k.Exp(rates, rates)
	h.k.Scale(rates, rates, T(math.Exp(h.offsets[j])))
	for i, rate := range rates {
		count := float64(y[i])
		if math.IsNaN(count) { // the row lacks this target
			gMean[i], rates[i] = 0, 0
			continue
		}
		mean := float64(rate) * float64(1+max(exponents[i]-steepest, 0))
		loss += mean - count*(float64(f[i])+h.offsets[j]) + logFactorial(count)
		gMean[i] = T(h.weight) * (rate - y[i])
	}
	clear(gMean[t.Live:])
	if q.Variance != nil {
		gVar := t.plane(q.GVar, j)
		h.k.Scale(gVar[:t.Live], rates, T(h.weight))
		clear(gVar[t.Live:])
	}
	return h.weight * loss
}
