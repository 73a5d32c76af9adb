package inducing

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/num/linalg"
)

// An Expansion is a Posterior of one function at [Points], as a model.Expansion.
type Expansion struct {
	z       Matrix
	q       Gaussians
	root    linalg.Triangle[float64] // L
	spread  Matrix                   // the Cholesky factor of Σ
	weights []float64                // L⁻ᵀμ
}

var oneThread = &blas.Options{Threads: 1}

// Expansion returns the first function of a posterior whose features are [Points].
func (p *Posterior) Expansion() (*Expansion, error) {
	_, z := p.Features.(Points).Split(p.Params)
	e := &Expansion{
		z: z, q: p.Q, root: linalg.Lower(p.root),
		spread: blas.NewMatrix[float64](z.Rows, z.Rows, nil), weights: slices.Clone(p.Q.Mean.Row(0)),
	}
	linalg.Trsm(linalg.Left, blas.Trans, 1, e.root, linalg.Column(e.weights), oneThread)
	covariance := linalg.Clone(p.Q.Excess[0])
	linalg.AddDiagonal(covariance, 1+1e-14) // Σ − I holds Σ only to within rounding
	if _, err := linalg.CholeskyJitter(e.spread, covariance, oneThread); err != nil {
		return nil, fmt.Errorf("the posterior covariance of the inducing variables: %w", err)
	}
	return e, nil
}

// Terms returns the inducing points and their weights in the mean.
func (e *Expansion) Terms() (z Matrix, weights []float64) { return e.z, e.weights }

// Explain sets b to L⁻ᵀ·(I − Σ)·L⁻¹·b.
func (e *Expansion) Explain(b Matrix) {
	a := linalg.Clone(b)
	linalg.Trsm(linalg.Left, blas.NoTrans, 1, e.root, a, oneThread)
	blas.Gemm(blas.NoTrans, blas.NoTrans, -1, e.q.Excess[0], a, 0, b, oneThread)
	linalg.Trsm(linalg.Left, blas.Trans, 1, e.root, b, oneThread)
}

// Correct returns L⁻ᵀ·(v − L⁻¹·prior), for a draw v from q.
func (e *Expansion) Correct(prior []float64, random *rand.Rand) []float64 {
	noise := make([]float64, len(prior))
	for i := range noise {
		noise[i] = random.NormFloat64()
	}
	v := slices.Clone(prior)
	linalg.Trsm(linalg.Left, blas.NoTrans, -1, e.root, linalg.Column(v), oneThread)
	linalg.Gemv(blas.NoTrans, 1, e.spread, noise, 1, v, oneThread)
	vector.Axpy(v, e.q.Mean.Row(0), 1)
	linalg.Trsm(linalg.Left, blas.Trans, 1, e.root, linalg.Column(v), oneThread)
	return v
}
