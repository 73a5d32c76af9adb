package lik

import (
	"math"
	"slices"

	"github.com/arcgp/arcgp/internal/num/microkernel"
	"github.com/arcgp/arcgp/internal/num/rng"
	"github.com/arcgp/arcgp/internal/num/simd"
)

// Softmax has any number of classes, with p(k | f) proportional to exp(f[k]).
var Softmax = &Family{
	name:       "softmax",
	Targets:    ManyClasses,
	LogConcave: true,
	new:        func(v values) Likelihood { return &softmax{v} },
	head32:     newSoftmaxHead[float32],
	head64:     newSoftmaxHead[float64],
}

type softmax struct{ values }

// LowerLogits is the first half of a softmax across planes, one for each class and
// as long as top. It sets top to each position's greatest logit, and subtracts that.
func LowerLogits[T microkernel.Float](k *microkernel.Set[T], planes, top []T) {
	copy(top, planes)
	for logits := range slices.Chunk(planes[len(top):], len(top)) {
		for i, v := range logits {
			top[i] = max(top[i], v)
		}
	}
	for logits := range slices.Chunk(planes, len(top)) {
		k.Axpy(logits, top, -1)
	}
}

// Exponentiate is the second half. It replaces the logits by their exponentials,
// and sets total to what those must be divided by.
func Exponentiate[T microkernel.Float](k *microkernel.Set[T], planes, total []T) {
	k.Exp(planes, planes)
	clear(total)
	for weights := range slices.Chunk(planes, len(total)) {
		k.Axpy(total, weights, 1)
	}
}

// softmaxPoints is the size of the rule in Probabilities. It is prime, so every
// multiplier below it permutes the quantiles.
const softmaxPoints = 509

var softmaxQuantiles = func() (q [softmaxPoints]float64) {
	for i := range q {
		q[i] = math.Sqrt2 * math.Erfinv(float64(2*i+1)/softmaxPoints-1)
	}
	return q
}()

// Probabilities averages over a fixed Korobov lattice, so it needs no seed, and
// is good to about 0.01.
func (*softmax) Probabilities(p, mean, variance []float64) {
	const generator = 118
	k := simd.Kernels[float64]()
	planes := make([]float64, len(p)*softmaxPoints)
	stride := 1 // a power of the generator
	for class := range p {
		sd := math.Sqrt(variance[class])
		for i := range softmaxPoints {
			z := softmaxQuantiles[(i*stride+softmaxPoints/2)%softmaxPoints]
			planes[class*softmaxPoints+i] = mean[class] + sd*z
		}
		stride = stride * generator % softmaxPoints
	}
	var total [softmaxPoints]float64
	LowerLogits(k, planes, total[:])
	Exponentiate(k, planes, total[:])
	for i, sum := range total {
		total[i] = 1 / (sum * softmaxPoints)
	}
	for class := range p {
		p[class] = 1e-300 + k.Dot(total[:], planes[class*softmaxPoints:])
	}
}

type softmaxHead[T microkernel.Float] struct {
	k          *microkernel.Set[T]
	classes    int
	weight     float64
	top, total []T
}

func newSoftmaxHead[T microkernel.Float](c HeadConfig[T]) Head[T] {
	return &softmaxHead[T]{k: c.Kernels, classes: c.Targets, top: make([]T, c.Rows), total: make([]T, c.Rows)}
}

func (h *softmaxHead[T]) Begin(_ []T, weight float64) { h.weight = weight }

// leastLogit bounds a logit's distance below the greatest. What it cuts off is
// under 1e-13 of a probability, and would breed subnormal gradients.
const leastLogit = -30

func (h *softmaxHead[T]) Sampled(dF, f []T, t Tile[T]) float64 {
	top, total := h.top[:t.Rows], h.total[:t.Rows]
	dF = dF[:h.classes*t.Rows]
	copy(dF, f)
	LowerLogits(h.k, dF, top)
	var loss T
	for i, class := range t.Y[:t.Live] {
		loss -= dF[int(class)*t.Rows+i]
	}
	for i, v := range dF {
		if v < leastLogit {
			dF[i] = leastLogit
		}
	}
	Exponentiate(h.k, dF, total)

	factor := top // takes an exponential to a weighted probability
	for i, sum := range total[:t.Live] {
		factor[i] = T(h.weight) / sum
	}
	clear(factor[t.Live:])
	for d := range slices.Chunk(dF, t.Rows) {
		h.k.Mul(d, d, factor)
	}
	for i, class := range t.Y[:t.Live] {
		dF[int(class)*t.Rows+i] -= T(h.weight)
	}
	h.k.Log(total[:t.Live], total)
	return h.weight * float64(loss+h.k.Sum(total[:t.Live]))
}

type softmaxSampler struct {
	draws           int       // in opposite pairs
	sd, noise, prob []float64 // shaped like the matrices
	top, total      []float64 // for each data row
	logProb, weight []float64
}

func (*softmax) NewSampler(draws int) Sampler { return &softmaxSampler{draws: draws} }

// Expected takes half the expected curvature as the derivative for a variance
// (Price's theorem), which is less noisy than the derivative of the estimate.
func (s *softmaxSampler) Expected(dMean, dVariance matrix, y []float64, mean, variance matrix, seed uint64) (sum float64) {
	k := simd.Kernels[float64]()
	s.start(dMean, dVariance, variance)
	share := 1 / float64(s.draws)
	for draw := range s.draws {
		s.draw(draw, y, mean, seed)
		sum += share * k.Sum(s.logProb)
		k.Axpy(dMean.Data, s.prob, -share)
		k.MulAdd(dVariance.Data, s.prob, s.prob)
	}
	k.Scale(dVariance.Data, dVariance.Data, share/2)
	k.Axpy(dVariance.Data, dMean.Data, 0.5)
	for i, class := range y {
		dMean.Data[int(class)*len(y)+i]++
	}
	return sum
}

func (s *softmaxSampler) LogPredictive(dMean, dVariance matrix, y []float64, mean, variance matrix, seed uint64) (sum float64) {
	k := simd.Kernels[float64]()
	s.start(dMean, dVariance, variance)
	clear(s.weight)
	for draw := range s.draws {
		s.draw(draw, y, mean, seed)
		observed := s.logProb
		for i, class := range y {
			at := int(class)*len(y) + i
			observed[i] = max(s.prob[at], 1e-300)
			s.prob[at]--
		}
		k.Axpy(s.weight, observed, 1)
		for slope := range slices.Chunk(s.prob, len(y)) {
			k.Mul(slope, slope, observed)
		}
		k.Axpy(dMean.Data, s.prob, -1)
		k.MulAdd(dVariance.Data, s.prob, s.noise)
	}
	for i, weight := range s.weight {
		sum += math.Log(weight / float64(s.draws))
		for at := i; at < len(s.sd); at += len(y) {
			dMean.Data[at] /= weight
			dVariance.Data[at] = -dVariance.Data[at] / weight / (2 * s.sd[at])
		}
	}
	return sum
}

func (s *softmaxSampler) start(dMean, dVariance, variance matrix) {
	if len(s.sd) != len(variance.Data) || len(s.top) != variance.Cols {
		for _, v := range []*[]float64{&s.sd, &s.noise, &s.prob} {
			*v = make([]float64, len(variance.Data))
		}
		for _, v := range []*[]float64{&s.top, &s.total, &s.logProb, &s.weight} {
			*v = make([]float64, variance.Cols)
		}
	}
	simd.Kernels[float64]().Sqrt(s.sd, variance.Data)
	clear(dMean.Data)
	clear(dVariance.Data)
}

// draw sets noise to the given draw, prob to the classes' probabilities under
// it, and logProb to the log probabilities of y. Draws must be taken in order.
func (s *softmaxSampler) draw(draw int, y []float64, mean matrix, seed uint64) {
	k := simd.Kernels[float64]()
	if draw%2 == 0 {
		rng.Normal(s.noise, rng.Key(seed, uint64(draw)))
	} else {
		k.Scale(s.noise, s.noise, -1)
	}
	copy(s.prob, mean.Data)
	k.MulAdd(s.prob, s.sd, s.noise)

	LowerLogits(k, s.prob, s.top)
	for i, class := range y {
		s.logProb[i] = s.prob[int(class)*len(y)+i]
	}
	Exponentiate(k, s.prob, s.total)
	k.Log(s.top, s.total)
	k.Axpy(s.logProb, s.top, -1)
	for i, total := range s.total {
		s.total[i] = 1 / total
	}
	for p := range slices.Chunk(s.prob, len(y)) {
		k.Mul(p, p, s.total)
	}
}
