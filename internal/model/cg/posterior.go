package cg

import (
	"math"
	"slices"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/model/cov"
	"github.com/arcgp/arcgp/internal/num/linalg"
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

// Latent sets the one column of mean and variance for the rows x.
func (p *Posterior) Latent(mean, variance, x cov.Matrix) {
	const strip = 32 // rows at a time, which bounds the memory
	n, m := p.X.Rows, min(p.X.Rows, conditioningRows)
	e, o := p.fn.Evaluator(1), &blas.Options{Threads: 1}
	cross, chosen := blas.NewMatrix[float64](min(strip, x.Rows), n, nil), blas.NewMatrix[float64](m, x.Cols, nil)
	a := blas.NewMatrix[float64](m, m, nil)
	l := blas.NewMatrix[float64](m, m, nil)
	v := make([]float64, m)
	e.Diag(variance.Data, p.Theta, x)
	for i := range x.Rows {
		if i%strip == 0 {
			cross.Rows = min(strip, x.Rows-i)
			e.Cross(cross, p.Theta, linalg.Rows(x, i, cross.Rows), p.X)
			linalg.Gemv(blas.NoTrans, 1, cross, p.Alpha, 0, mean.Data[i:i+cross.Rows], o)
		}
		k := cross.Row(i % strip)
		candidates := p.choose(k, m)
		for j, c := range candidates {
			copy(chosen.Row(j), p.X.Row(c.row))
			v[j] = k[c.row]
		}
		e.Gram(a, p.Theta, chosen)
		for j, c := range candidates {
			a.Row(j)[j] += p.noise[c.row]
		}
		if _, err := linalg.CholeskyJitter(l, a, o); err != nil {
			continue // the prior variance is an upper bound too
		}
		linalg.Trsm(linalg.Left, blas.NoTrans, 1, linalg.Lower(l), linalg.Column(v), o)
		for _, explained := range v {
			variance.Data[i] -= explained * explained
		}
	}
}

// A candidate is a training row, and the variance that it alone would explain.
type candidate struct {
	row  int
	gain float64
}

// choose returns the anchors and the best other candidates, m in all, for a
// point whose covariances with the training rows are k.
func (p *Posterior) choose(k []float64, m int) []candidate {
	best, bar := make([]candidate, 0, 2*m), -1.0
	prune := func() {
		slices.SortFunc(best, func(a, b candidate) int {
			switch {
			case a.gain > b.gain:
				return -1
			case a.gain < b.gain:
				return 1
			}
			return a.row - b.row
		})
		best = best[:min(m, len(best))]
		bar = best[len(best)-1].gain
	}
	for _, i := range p.Anchors {
		best = append(best, candidate{i, math.Inf(1)})
	}
	for i, v := range k {
		if gain := v * v * p.weight[i]; !(gain <= bar) && !slices.Contains(p.Anchors, i) {
			best = append(best, candidate{i, gain})
			if len(best) == 2*m {
				prune()
			}
		}
	}
	prune()
	return best
}
