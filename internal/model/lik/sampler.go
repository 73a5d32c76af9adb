package lik

import (
	"math"
	"slices"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/num/rng"
	"github.com/arcgp/arcgp/internal/num/simd"
)

// A Sampler averages the softmax likelihood over independent Gaussians by Monte
// Carlo, for training. It is not safe for concurrent use.
//
// Its matrices have a row for each class and a column for each data row, with no
// gaps between rows. y holds class indices, and variances are positive.
type Sampler struct {
	// Draws is the number for each data row. They come in opposite pairs, so it must be even.
	Draws int

	sd, noise, prob []float64 // shaped like the matrices
	top, total      []float64 // for each data row
	logProb, weight []float64
}

// Expected returns the sum of E[log p(y|f)] over the rows, and fills in its derivatives.
//
// That for a variance is half the expected curvature (Price's theorem). It is
// less noisy than the derivative of the estimate, and never positive.
func (s *Sampler) Expected(dMean, dVariance blas.Matrix[float64], y []float64, mean, variance blas.Matrix[float64], seed uint64) (sum float64) {
	k := simd.Kernels[float64]()
	s.start(dMean, dVariance, variance)
	share := 1 / float64(s.Draws)
	for draw := range s.Draws {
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

// LogPredictive returns the sum of log E[p(y|f)] over the rows, and fills in the
// derivatives of that estimate.
func (s *Sampler) LogPredictive(dMean, dVariance blas.Matrix[float64], y []float64, mean, variance blas.Matrix[float64], seed uint64) (sum float64) {
	k := simd.Kernels[float64]()
	s.start(dMean, dVariance, variance)
	clear(s.weight)
	for draw := range s.Draws {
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
		sum += math.Log(weight / float64(s.Draws))
		for at := i; at < len(s.sd); at += len(y) {
			dMean.Data[at] /= weight
			dVariance.Data[at] = -dVariance.Data[at] / weight / (2 * s.sd[at])
		}
	}
	return sum
}

func (s *Sampler) start(dMean, dVariance, variance blas.Matrix[float64]) {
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
func (s *Sampler) draw(draw int, y []float64, mean blas.Matrix[float64], seed uint64) {
	k := simd.Kernels[float64]()
	if draw%2 == 0 {
		rng.Normal(s.noise, rng.Key(seed, uint64(draw)))
	} else {
		k.Scale(s.noise, s.noise, -1)
	}
	copy(s.prob, mean.Data)
	k.MulAdd(s.prob, s.sd, s.noise)

	copy(s.top, s.prob)
	for f := range slices.Chunk(s.prob[len(y):], len(y)) {
		for i, v := range f {
			if v > s.top[i] {
				s.top[i] = v
			}
		}
	}
	for i, class := range y {
		s.logProb[i] = s.prob[int(class)*len(y)+i] - s.top[i]
	}
	clear(s.total)
	for f := range slices.Chunk(s.prob, len(y)) {
		k.Axpy(f, s.top, -1)
		k.Exp(f, f)
		k.Axpy(s.total, f, 1)
	}
	k.Log(s.top, s.total)
	k.Axpy(s.logProb, s.top, -1)
	for i, total := range s.total {
		s.total[i] = 1 / total
	}
	for p := range slices.Chunk(s.prob, len(y)) {
		k.Mul(p, p, s.total)
	}
}
