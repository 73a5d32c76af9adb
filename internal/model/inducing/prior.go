package inducing

import (
	"fmt"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/num/linalg"
)

// A Prior is the factorised covariance of the inducing variables, and the way
// back from it to the parameters. It is not safe for concurrent use.
type Prior struct {
	// Root holds the diagonal blocks of L, one under another.
	Root Matrix

	// Jitter is what the last call to Factor had to add to the diagonal.
	Jitter float64

	features Features
	cov      covariances
	params   []float64
	kuu      Matrix
	options  *blas.Options
}

// NewPrior returns a prior that awaits a call to Factor.
func NewPrior(f Features, threads int) *Prior {
	groups, size := f.Shape()
	p := sharedPrior(f, nil, blas.NewMatrix[float64](groups*size, size, nil), threads)
	p.kuu = blas.NewMatrix[float64](size, size, nil)
	return p
}

// sharedPrior returns a prior that is factorised already. It only reads params and root.
func sharedPrior(f Features, params []float64, root Matrix, threads int) *Prior {
	return &Prior{
		Root: root, features: f, cov: f.covariances(threads), params: params,
		options: &blas.Options{Threads: threads},
	}
}

// Size returns the number of inducing variables.
func (p *Prior) Size() int { return p.Root.Rows }

func (p *Prior) groups() int { return p.Root.Rows / p.Root.Cols }

// group returns the rows of a that belong to group g.
func (p *Prior) group(a Matrix, g int) Matrix {
	return linalg.Rows(a, g*p.Root.Cols, p.Root.Cols)
}

// Factor computes Root. It keeps params, which must stay as they are until the next call.
func (p *Prior) Factor(params []float64) error {
	p.params = params
	p.Jitter = 0
	for g := range p.groups() {
		p.cov.gram(p.kuu, params, g)
		jitter, err := linalg.CholeskyJitter(p.group(p.Root, g), p.kuu, p.options)
		if err != nil {
			return fmt.Errorf("covariance of the inducing variables: %w", err)
		}
		p.Jitter = max(p.Jitter, jitter)
	}
	return nil
}

// Solve sets b to op(L)⁻¹·b.
func (p *Prior) Solve(t blas.Transpose, b Matrix) {
	for g := range p.groups() {
		linalg.Trsm(linalg.Left, t, 1, linalg.Lower(p.group(p.Root, g)), p.group(b, g), p.options)
	}
}

// Sandwich sets the square matrix b to op(L)⁻¹·b·op(L)⁻ᵀ.
func (p *Prior) Sandwich(t blas.Transpose, b Matrix) {
	p.Solve(t, b)
	size := p.Root.Cols
	for g := range p.groups() {
		linalg.Trsm(linalg.Right, !t, 1, linalg.Lower(p.group(p.Root, g)), linalg.Columns(b, g*size, size), p.options)
	}
}

// Project resizes a and sets it to L⁻¹·Kuf at the rows of x.
func (p *Prior) Project(a *Matrix, x Matrix) {
	linalg.Resize(a, p.Size(), x.Rows)
	p.cov.cross(*a, p.params, x)
	p.Solve(blas.NoTrans, *a)
}

// FoldRoot adds to grad what a loss owes to the parameters through L. If the loss
// reads L by way of A = L⁻¹·K alone and has the derivative dA, then w is dA·Aᵀ.
// w is laid out as Root is. Only its lower triangles are read, and it is overwritten.
func (p *Prior) FoldRoot(grad []float64, w Matrix) {
	for g := range p.groups() {
		l := linalg.Lower(p.group(p.Root, g))
		dk := p.group(w, g)
		linalg.Symmetrize(dk)
		linalg.Trsm(linalg.Left, blas.Trans, -0.5, l, dk, p.options)
		linalg.Trsm(linalg.Right, blas.NoTrans, 1, l, dk, p.options)
		p.cov.foldGram(grad, dk, p.params, g)
	}
}
