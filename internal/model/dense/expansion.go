package dense

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/model/cov"
	"github.com/arcgp/arcgp/internal/num/linalg"
)

// This file makes a Posterior whose precisions are positive a model.Expansion.

// Terms returns the training rows and α.
func (p *Posterior) Terms() (z cov.Matrix, weights []float64) { return p.X, p.Alpha }

// Explain sets b to R·b.
func (p *Posterior) Explain(b cov.Matrix) {
	f := p.factor()
	v := blas.NewMatrix[float64](b.Rows, b.Cols, nil)
	f.whiten(v, b, oneThread)
	linalg.Trsm(linalg.Left, blas.Trans, 1, linalg.Lower(f.l), v, oneThread)
	for a, i := range f.order {
		floats.ScaleTo(b.Row(i), f.root[a], v.Row(a))
	}
}

// Correct returns α − R·(prior + noise), for a draw of the noise.
func (p *Posterior) Correct(prior []float64, random *rand.Rand) []float64 {
	v := make([]float64, len(prior))
	for i, w := range p.Precision {
		v[i] = prior[i] + random.NormFloat64()/math.Sqrt(w)
	}
	p.Explain(linalg.Column(v))
	return floats.SubTo(v, p.Alpha, v)
}
