package lik

import (
	"math"

	"github.com/arcgp/arcgp/internal/num/microkernel"
)

// Gaussian is normal noise with one variance.
var Gaussian = &Family{
	name:       "gaussian",
	Conjugate:  true,
	LogConcave: true,
	Analytic:   true,
	Normal:     true,
	params:     []param{squaredScale("noise sd")},
	new:        func(v values) Likelihood { return &gaussian{values: v} },
	head32:     newGaussianHead[float32],
	head64:     newGaussianHead[float64],
}

type gaussian struct {
	values
	variance float64
	constant float64 // the log density at y = f
}

func (l *gaussian) Set(params []float64) {
	l.values.Set(params)
	l.variance = math.Exp(params[0])
	l.constant = -(LogTwoPi + params[0]) / 2
}

func (l *gaussian) Derivatives(y, f float64) (value, d1, d2, d3 float64) {
	r := y - f
	return l.constant - r*r/(2*l.variance), r / l.variance, -1 / l.variance, 0
}

func (l *gaussian) ParamDerivatives(y, f float64) (value, d1, d2 [maxParams]float64) {
	r := y - f
	value[0] = (r*r/l.variance - 1) / 2
	d1[0] = -r / l.variance
	d2[0] = 1 / l.variance
	return value, d1, d2
}

func (l *gaussian) expected(y, mean, variance float64, dParams []float64) (value, dMean, dVariance float64) {
	r := y - mean
	misfit := (r*r + variance) / l.variance
	if len(dParams) > 0 {
		dParams[0] += (misfit - 1) / 2
	}
	return l.constant - misfit/2, r / l.variance, -0.5 / l.variance
}

func (l *gaussian) Tilted(y, mean, variance float64) (logZ, d1, d2 float64) {
	total := variance + l.variance
	return logNormal(y-mean, total), (y - mean) / total, -1 / total
}

func (l *gaussian) LogPredictive(y, mean, variance float64) float64 {
	return logNormal(y-mean, variance+l.variance)
}

func (l *gaussian) NoiseVariance() float64 { return l.variance }

func (l *gaussian) HalfWidth95(variance float64) float64 {
	return normal975 * math.Sqrt(variance+l.variance)
}

func (l *gaussian) CDF(y, mean, variance float64) float64 {
	return normalCDF((y - mean) / math.Sqrt(variance+l.variance))
}

func (l *gaussian) Quantile(p, mean, variance float64) float64 {
	return mean + normalQuantile(p)*math.Sqrt(variance+l.variance)
}

type gaussianHead[T microkernel.Float] struct {
	k      *microkernel.Set[T]
	noise  []normalNoise
	weight float64
}

func newGaussianHead[T microkernel.Float](c HeadConfig[T]) Head[T] {
	return &gaussianHead[T]{k: c.Kernels, noise: make([]normalNoise, c.Targets)}
}

func (h *gaussianHead[T]) Begin(params []T, weight float64) {
	h.weight = weight
	for j := range h.noise {
		h.noise[j] = newNormalNoise(float64(params[j]))
	}
}

func (h *gaussianHead[T]) Sampled(dF, f []T, t Tile[T]) (loss float64) {
	for j := range h.noise {
		loss += h.target(dF, f, 0, t, j)
	}
	return loss
}

func (h *gaussianHead[T]) Expected(q Marginals[T], t Tile[T]) (loss float64) {
	for j, noise := range h.noise {
		gVar := t.plane(q.GVar, j)
		for i := range t.Live {
			gVar[i] = T(h.weight * noise.precision)
		}
		clear(gVar[t.Live:])
		variances := h.k.Sum(t.plane(q.Variance, j)[:t.Live])
		loss += h.target(q.GMean, q.Mean, variances, t, j)
	}
	return loss
}

// target handles target j, given the means f and the sum of their variances.
func (h *gaussianHead[T]) target(dF, f []T, variances T, t Tile[T], j int) float64 {
	noise, n := h.noise[j], float64(t.Live)
	r := t.residuals(h.k, dF, f, j)
	squares := noise.precision * float64(h.k.Dot(r, r)+variances)
	h.k.Scale(r, r, T(h.weight*noise.precision))
	t.DParams[j] += h.weight * (n - squares) / 2
	return h.weight * (n*noise.constant + squares/2)
}
