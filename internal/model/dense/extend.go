package dense

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/model/cov"
	"github.com/arcgp/arcgp/internal/num/linalg"
)

// This file serves regression, where every site's precision is that of a row's
// Gaussian noise, and so positive.

// Targets returns those of the training rows, which are (K + W⁻¹)·α.
func (p *Posterior) Targets(threads int) []float64 {
	n := p.X.Rows
	y := make([]float64, n)
	p.fn.Evaluator(threads).Multiply(linalg.Shaped(y, 1, n), p.Theta, p.X, linalg.Shaped(p.Alpha, 1, n))
	for i, a := range p.Alpha {
		y[i] += a / p.Precision[i]
	}
	return y
}

// Extend returns the posterior that has also seen the targets y at the rows x, with
// noise of the given precisions. It adds to the factorisation, at O(n²) for a row.
func (p *Posterior) Extend(x cov.Matrix, y, precision []float64, threads int) (*Posterior, error) {
	e := p.fn.Evaluator(threads)
	o := &blas.Options{Threads: threads}
	n, m := p.X.Rows, x.Rows
	cross, v := blas.NewMatrix[float64](n, m, nil), blas.NewMatrix[float64](n, m, nil)
	e.Cross(cross, p.Theta, p.X, x)
	p.factor().whiten(v, cross, o)

	// The new rows' weights β solve their own system, given the old rows.
	schur, root := blas.NewMatrix[float64](m, m, nil), blas.NewMatrix[float64](m, m, nil)
	e.Gram(schur, p.Theta, x)
	linalg.Syrk(blas.Trans, -1, v, 1, linalg.Lower(schur), o)
	for i, w := range precision {
		schur.Row(i)[i] += 1/w + p.Jitter
	}
	jitter, err := linalg.CholeskyJitter(root, schur, o)
	if err != nil {
		return nil, fmt.Errorf("the covariance of the new rows: %w", err)
	}
	beta := slices.Clone(y)
	linalg.Gemv(blas.Trans, -1, cross, p.Alpha, 1, beta, o)
	linalg.CholSolve(root, linalg.Column(beta), o)

	// The old rows' weights lose R·cross·β.
	shift := make([]float64, n)
	linalg.Gemv(blas.NoTrans, 1, cross, beta, 0, shift, o)
	p.Explain(linalg.Column(shift))

	next := &Posterior{
		Sites: Sites{Alpha: slices.Concat(p.Alpha, beta), Precision: slices.Clone(p.Precision)},
		Theta: p.Theta, Jitter: p.Jitter, fn: p.fn,
		X: blas.NewMatrix[float64](n+m, x.Cols, nil),
	}
	floats.Sub(next.Alpha[:n], shift)
	linalg.Copy(linalg.Rows(next.X, 0, n), p.X)
	linalg.Copy(linalg.Rows(next.X, n, m), x)
	for _, w := range precision {
		next.Precision = append(next.Precision, 1/(1/w+jitter))
	}
	extended := p.factor().extend(v, root, next.Precision[n:])
	next.factor = func() *factor { return extended }
	return next, nil
}

// extend returns the factor with further rows, of precisions w. v is their whitened
// covariance with the old rows, and root the factor of their own given those.
func (f *factor) extend(v, root cov.Matrix, w []float64) *factor {
	n, m := len(f.order), len(w)
	next := newFactor(n + m)
	next.positive = n + m
	copy(next.order, f.order)
	copy(next.root, f.root)
	linalg.Copy(linalg.View(next.l, 0, 0, n, n), f.l)
	linalg.Transpose(linalg.View(next.l, n, 0, m, n), v)
	linalg.Copy(linalg.View(next.l, n, n, m, m), root)
	for i, precision := range w {
		next.order[n+i] = n + i
		next.root[n+i] = math.Sqrt(precision)
		floats.Scale(next.root[n+i], next.l.Row(n+i))
	}
	return next
}
