package lik

import (
	"iter"
	"math"

	"gonum.org/v1/gonum/mathext"

	"github.com/arcgp/arcgp/internal/num/microkernel"
)

// StudentT is heavy-tailed noise with a scale and ν degrees of freedom.
var StudentT = &Family{
	name:        "student-t",
	HeavyTailed: true,
	params: []param{squaredScale("noise scale"), {
		name: "degrees of freedom", initial: 4, lo: minDegrees, hi: 200, minLog: 0, maxLog: 10,
		headInitial: 1, // ν starts near 5
		fromHead:    func(param float64) float64 { return headDegrees(min(param, 7)) },
	}},
	new:    func(v values) Likelihood { return &studentT{values: v} },
	head32: newStudentHead[float32],
	head64: newStudentHead[float64],
}

// minDegrees bounds ν from below, so that the noise has a variance.
const minDegrees = 2.1

type studentT struct {
	values
	scale2, nu float64
	constant   float64 // the log density at y = f
	dConstant  float64 // its derivative by log ν
}

func (l *studentT) Set(params []float64) {
	l.values.Set(params)
	l.scale2 = math.Exp(params[0])
	l.nu = math.Exp(params[1])
	a := l.nu / 2
	l.constant = -(LogTwoPi + params[0]) / 2
	l.constant += logGamma(a+0.5) - logGamma(a) - math.Log(a)/2
	l.dConstant = a*(mathext.Digamma(a+0.5)-mathext.Digamma(a)) - 0.5
}

func (l *studentT) Derivatives(y, f float64) (value, d1, d2, d3 float64) {
	r := y - f
	s := l.nu * l.scale2
	inv := 1 / (s + r*r)
	c := (l.nu + 1) * inv
	value = l.constant - (l.nu+1)/2*math.Log1p(r*r/s)
	d1 = c * r
	d2 = c * inv * (r*r - s)
	d3 = 2 * c * inv * inv * r * (r*r - 3*s)
	return value, d1, d2, d3
}

func (l *studentT) ParamDerivatives(y, f float64) (value, d1, d2 [maxParams]float64) {
	// Both parameters act through s = ν·scale², and ν through ν + 1 too.
	r := y - f
	s := l.nu * l.scale2
	inv := 1 / (s + r*r)
	c := (l.nu + 1) * inv
	value[0] = (c*r*r - 1) / 2
	d1[0] = -c * inv * s * r
	d2[0] = c * inv * inv * s * (s - 3*r*r)
	value[1] = l.dConstant + (c*r*r-l.nu*math.Log1p(r*r/s))/2
	d1[1] = d1[0] + l.nu*inv*r
	d2[1] = d2[0] + l.nu*inv*inv*(r*r-s)
	return value, d1, d2
}

// NoiseVariance gives a large multiple of the scale for ν ≤ 2, which has none.
func (l *studentT) NoiseVariance() float64 { return l.scale2 * l.nu / max(l.nu-2, 0.01) }

// mixture yields the log weights and variances of normal distributions that mix
// to the noise, far enough into the tail for a residual r.
//
// Gauss-Hermite quadrature fails once the latent Gaussian is much wider than the
// noise. But given the noise's variance the integral over f has a closed form, and
// the one that remains, over the log of that variance, is smooth whatever the
// widths. The trapezoid rule converges geometrically on it.
func (l *studentT) mixture(r float64) iter.Seq2[float64, float64] {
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

func (l *studentT) LogPredictive(y, mean, variance float64) float64 {
	r := y - mean
	top, sum := math.Inf(-1), 0.0 // the total is sum·exp(top)
	for logWeight, noise := range l.mixture(r) {
		term := logWeight + logNormal(r, variance+noise)
		if term > top {
			sum *= math.Exp(top - term)
			top = term
		}
		sum += math.Exp(term - top)
	}
	return top + math.Log(sum)
}

// tail returns the probability that a residual exceeds q, and its density there. The
// mixture reaches as far as a residual r.
func (l *studentT) tail(q, r, variance float64) (tail, density float64) {
	for logWeight, noise := range l.mixture(r) {
		tail += math.Exp(logWeight) * normalCDF(-q/math.Sqrt(variance+noise))
		density += math.Exp(logWeight + logNormal(q, variance+noise))
	}
	return tail, density
}

func (l *studentT) CDF(y, mean, variance float64) float64 {
	tail, _ := l.tail(mean-y, y-mean, variance)
	return min(tail, 1)
}

func (l *studentT) Quantile(p, mean, variance float64) float64 {
	tail := min(p, 1-p)
	return mean + math.Copysign(l.halfWidth(tail, -normalQuantile(tail), variance), p-0.5)
}

func (l *studentT) HalfWidth95(variance float64) float64 {
	return l.halfWidth(0.025, normal975, variance)
}

// halfWidth returns the residual that is exceeded with probability p, as z is by a
// standard normal one.
func (l *studentT) halfWidth(p, z, variance float64) float64 {
	// The distribution function is concave above the mean, so Newton's method
	// rises to the quantile from any point below it.
	q := z * math.Sqrt(max(variance, l.scale2))
	for range 100 {
		tail, density := l.tail(q, 0, variance)
		if density == 0 {
			break
		}
		step := (tail - p) / density
		q += step
		if step <= 1e-6*q {
			break
		}
	}
	return q
}

// headDegrees returns ν from the head's parameter, which is log(ν − minDegrees).
func headDegrees(param float64) float64 { return minDegrees + math.Exp(param) }

type studentHead[T microkernel.Float] struct {
	k      *microkernel.Set[T]
	noise  []studentNoise
	weight float64
	ratios []T // 1 + r²/(ν·scale²) for each row
}

// studentNoise holds what follows from one target's parameters.
type studentNoise struct {
	precision, nu       float64
	constant, dConstant float64 // −log of the normaliser, and its derivative by ν
}

func newStudentHead[T microkernel.Float](c HeadConfig[T]) Head[T] {
	return &studentHead[T]{k: c.Kernels, noise: make([]studentNoise, c.Targets), ratios: make([]T, c.Rows)}
}

func (h *studentHead[T]) Begin(params []T, weight float64) {
	h.weight = weight
	for j := range h.noise {
		logScale2 := float64(params[j])
		nu := headDegrees(float64(params[len(h.noise)+j]))
		h.noise[j] = studentNoise{
			precision: math.Exp(-logScale2),
			nu:        nu,
			constant:  logGamma(nu/2) - logGamma((nu+1)/2) + (math.Log(nu*math.Pi)+logScale2)/2,
			dConstant: (mathext.Digamma(nu/2) - mathext.Digamma((nu+1)/2) + 1/nu) / 2,
		}
	}
}

func (h *studentHead[T]) Sampled(dF, f []T, t Tile[T]) (loss float64) {
	n, ratios := float64(t.Live), h.ratios[:t.Live]
	for j, noise := range h.noise {
		nu := noise.nu
		c := T(noise.precision / nu)
		slope := T(h.weight * (nu + 1) * noise.precision / nu)
		residuals := t.residuals(h.k, dF, f, j)
		var shares T // Σ (ratio − 1)/ratio
		for i, r := range residuals {
			u := c * r * r
			ratios[i] = 1 + u
			residuals[i] = slope * r / ratios[i]
			shares += u / ratios[i]
		}
		h.k.Log(ratios, ratios)
		logs := float64(h.k.Sum(ratios))
		dNu := n*noise.dConstant + (logs-(nu+1)/nu*float64(shares))/2
		t.DParams[j] += h.weight * (n - (nu+1)*float64(shares)) / 2
		t.DParams[len(h.noise)+j] += h.weight * (nu - minDegrees) * dNu
		loss += h.weight * (n*noise.constant + (nu+1)/2*logs)
	}
	return loss
}
