package lik

import "github.com/arcgp/arcgp/internal/num/microkernel"

// Heteroscedastic is normal noise whose variance depends on the inputs:
// y ~ N(f, exp(param + g)). Its head reads every target's f, and after them
// every target's g. It has no other form.
var Heteroscedastic = &Family{
	name:    "heteroscedastic",
	Normal:  true,
	Varying: true,
	params:  []param{squaredScale("noise sd")},
	new:     func(v values) Likelihood { return &v },
	head32:  newVaryingHead[float32],
	head64:  newVaryingHead[float64],
}

type varyingHead[T microkernel.Float] struct {
	k                   *microkernel.Set[T]
	steady              float64
	params              []T
	noise               []normalNoise
	weight              float64
	exponent, precision []T
}

func newVaryingHead[T microkernel.Float](c HeadConfig[T]) Head[T] {
	return &varyingHead[T]{
		k: c.Kernels, steady: c.Steady, noise: make([]normalNoise, c.Targets),
		exponent: make([]T, c.Rows), precision: make([]T, c.Rows),
	}
}

func (h *varyingHead[T]) Begin(params []T, weight float64) {
	h.params = params
	h.weight = weight
	for j := range h.noise {
		h.noise[j] = newNormalNoise(float64(params[j]))
	}
}

func (h *varyingHead[T]) Expected(q Marginals[T], t Tile[T]) (loss float64) {
	for j := range h.noise {
		loss += h.target(q, t, j)
	}
	return loss
}

// maxLogPrecision stops a row that is fitted exactly from overflowing the loss.
const maxLogPrecision = 25

// target handles target j. Given the features, f and g are independent
// Gaussians, so E exp(−g) = exp(variance/2 − mean).
func (h *varyingHead[T]) target(q Marginals[T], t Tile[T], j int) float64 {
	f, g := j*t.Rows, (len(h.noise)+j)*t.Rows // where their planes start
	exponent, precision := h.exponent[:t.Live], h.precision[:t.Live]
	for i := range exponent {
		exponent[i] = min(q.Variance[g+i]/2-q.Mean[g+i]-h.params[j], maxLogPrecision)
	}
	h.k.Exp(precision, exponent)

	varyingWeight := T(h.weight * (1 - h.steady))
	steadyPrecision := h.weight * h.steady * h.noise[j].precision
	var fit, dParam, squares T
	for i, r := range t.residuals(h.k, q.GMean, q.Mean, j) {
		p := varyingWeight * precision[i]
		square := (r*r + q.Variance[f+i]) / 2
		pull := p * square
		fit = fit + pull + varyingWeight*q.Mean[g+i]/2
		squares += square
		if exponent[i] == maxLogPrecision {
			pull = 0
		}
		p += T(steadyPrecision)
		q.GMean[f+i] = p * r
		q.GVar[f+i] = p
		q.GMean[g+i] = varyingWeight/2 - pull
		q.GVar[g+i] = pull
		dParam -= pull
	}
	clear(q.GVar[f+t.Live : f+t.Rows])
	clear(q.GMean[g+t.Live : g+t.Rows])
	clear(q.GVar[g+t.Live : g+t.Rows])

	steadyFit := steadyPrecision * float64(squares)
	total := h.weight * float64(t.Live)
	t.DParams[j] += float64(dParam) - steadyFit + total/2
	return float64(fit) + steadyFit + total*h.noise[j].constant
}
