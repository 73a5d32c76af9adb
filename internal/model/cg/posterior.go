package cg

import (
	"math"
	"slices"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/model/cov"
	"github.com/arcgp/arcgp/internal/num/linalg"
	"github.com/arcgp/arcgp/internal/num/pool"
)

// The exact variance would take a solve for every row predicted. Instead it is
// conditioned on a few training rows: those that say most about this one, and
// some anchors that span the data. Leaving rows out can only raise a variance.
const (
	conditioningRows = 256
	MaxAnchors       = 64 // how many of the first pivots serve as anchors
)

// A Posterior predicts from a solution. Its means use all the training rows.
// Its variances are upper bounds, which are exact for up to 256 training rows.
// It never changes, and is safe for concurrent use.
type Posterior struct {
	Theta   []float64
	X       cov.Matrix
	Alpha   []float64
	Anchors []int // rows of X

	fn     *cov.Function
	noise  []float64 // the variance at each row of X
	weight []float64 // 1/(k(x, x) + noise) for each row of X

	scratch pool.Free[latentScratch]
}

// NewPosterior returns the posterior with mean K·alpha. It keeps its arguments.
func NewPosterior(fn *cov.Function, theta, noise []float64, x cov.Matrix, alpha []float64, pivots []int) *Posterior {
	p := &Posterior{
		Theta: theta, X: x, Alpha: alpha, Anchors: pivots[:min(len(pivots), MaxAnchors)],
		fn: fn, noise: noise, weight: make([]float64, x.Rows),
	}
	fn.Evaluator(1).Diag(p.weight, theta, x)
	for i, v := range p.weight {
		p.weight[i] = 1 / (v + noise[i])
	}
	return p
}

// latentScratch is the memory of one call of Latent.
type latentScratch struct {
	kernel *cov.Evaluator
	cross  cov.Matrix // of a strip of rows with the training rows

	// These are for one row, and the training rows that it is conditioned on.
	candidates []candidate
	chosen     cov.Matrix // their inputs
	a, l       cov.Matrix // their covariance with noise, and its factor
	v          cov.Matrix // their covariance with the row
}

var oneThread = &blas.Options{Threads: 1}

// Latent sets the one column of mean and variance for the rows x.
func (p *Posterior) Latent(mean, variance, x cov.Matrix) {
	s := p.scratch.Get()
	defer p.scratch.Put(s)
	if s.kernel == nil {
		s.kernel = p.fn.Evaluator(1)
	}
	s.kernel.Diag(variance.Data, p.Theta, x)
	const strip = 32 // rows at a time, which bounds the memory
	for first := 0; first < x.Rows; first += strip {
		n := min(strip, x.Rows-first)
		linalg.Resize(&s.cross, n, p.X.Rows)
		s.kernel.Cross(s.cross, p.Theta, linalg.Rows(x, first, n), p.X)
		linalg.Gemv(blas.NoTrans, 1, s.cross, p.Alpha, 0, mean.Data[first:first+n], oneThread)
		for i := range n {
			variance.Data[first+i] = p.condition(s, variance.Data[first+i], s.cross.Row(i))
		}
	}
}

// condition returns what is left of a point's prior variance, given its covariances k
// with the training rows.
func (p *Posterior) condition(s *latentScratch, variance float64, k []float64) float64 {
	m := min(p.X.Rows, conditioningRows)
	linalg.Resize(&s.chosen, m, p.X.Cols)
	linalg.Resize(&s.a, m, m)
	linalg.Resize(&s.l, m, m)
	linalg.Resize(&s.v, m, 1)

	s.candidates = p.choose(s.candidates[:0], k, m)
	for j, c := range s.candidates {
		copy(s.chosen.Row(j), p.X.Row(c.row))
		s.v.Data[j] = k[c.row]
	}
	s.kernel.Gram(s.a, p.Theta, s.chosen)
	for j, c := range s.candidates {
		s.a.Row(j)[j] += p.noise[c.row]
	}
	if _, err := linalg.CholeskyJitter(s.l, s.a, oneThread); err != nil {
		return variance // the prior's is an upper bound too
	}
	linalg.Trsm(linalg.Left, blas.NoTrans, 1, linalg.Lower(s.l), s.v, oneThread)
	for _, explained := range s.v.Data {
		variance -= explained * explained
	}
	return variance
}

// A candidate is a training row, and the variance that it alone would explain.
type candidate struct {
	row  int
	gain float64
}

// bestFirst orders candidates by falling gain, and then by row.
func bestFirst(a, b candidate) int {
	switch {
	case a.gain > b.gain:
		return -1
	case a.gain < b.gain:
		return 1
	}
	return a.row - b.row
}

// choose fills the empty best with the anchors and the best other candidates, m in all,
// for a point whose covariances with the training rows are k.
func (p *Posterior) choose(best []candidate, k []float64, m int) []candidate {
	for _, i := range p.Anchors {
		best = append(best, candidate{i, math.Inf(1)})
	}
	toBeat := -1.0
	for i, v := range k {
		gain := v * v * p.weight[i]
		if gain <= toBeat || slices.Contains(p.Anchors, i) {
			continue
		}
		best = append(best, candidate{i, gain})
		if len(best) == 2*m {
			slices.SortFunc(best, bestFirst)
			best = best[:m]
			toBeat = best[m-1].gain
		}
	}
	slices.SortFunc(best, bestFirst)
	return best[:min(m, len(best))]
}
