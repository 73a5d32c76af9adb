package inducing

import (
	"fmt"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/num/linalg"
)

// Gaussians are the distributions of the whitened inducing variables of some
// latent functions, or the derivatives with respect to them.
type Gaussians struct {
	Mean   Matrix   // a row for each function
	Excess []Matrix // Σ − I, both triangles
}

// NewGaussians returns the prior of some functions with size variables each.
func NewGaussians(functions, size int) Gaussians {
	q := Gaussians{Mean: blas.NewMatrix[float64](functions, size, nil)}
	for range functions {
		q.Excess = append(q.Excess, blas.NewMatrix[float64](size, size, nil))
	}
	return q
}

// SecondMoment sets dst to Σ − I + μμᵀ, by which function f's E[v·vᵀ] exceeds the prior's.
func (q Gaussians) SecondMoment(dst Matrix, f int) {
	mean := q.Mean.Row(f)
	linalg.Copy(dst, q.Excess[f])
	linalg.AddOuter(dst, 1, mean, mean)
}

// fromNatural turns Σ⁻¹μ and the lower triangle of Σ⁻¹ into μ and Σ − I, in
// place. It returns log|Σ⁻¹|.
func fromNatural(mean []float64, excess Matrix, o *blas.Options) (logDet float64, err error) {
	if err := linalg.Cholesky(excess, o); err != nil {
		return 0, fmt.Errorf("precision of the inducing variables: %w", err)
	}
	logDet = linalg.LogDet(excess)
	linalg.CholSolve(excess, linalg.Column(mean), o)
	linalg.CholInverse(excess, o)
	linalg.AddDiagonal(excess, -1)
	return logDet, nil
}
