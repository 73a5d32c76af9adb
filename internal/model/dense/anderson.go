package dense

import (
	"gonum.org/v1/gonum/floats"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/num/linalg"
)

// A history is the last few iterates. An iterate costs a factorisation, so it
// pays to learn from them all, as Anderson's method does.
type history []*iterate

func (h history) with(it *iterate) history {
	const depth = 6
	return append(h[max(0, len(h)+1-depth):], it)
}

// extrapolate returns the next sites: a damped step from the affine combination
// of it and the history whose residual is least.
func (h history) extrapolate(it *iterate, damping float64) []float64 {
	stepFrom := func(it *iterate) []float64 {
		return floats.AddScaledTo(make([]float64, len(it.sites)), it.sites, damping, it.update)
	}
	next := stepFrom(it)
	if len(h) == 0 {
		return next
	}
	differences := blas.NewMatrix[float64](len(h), len(next), nil)
	normal := blas.NewMatrix[float64](len(h), len(h), nil)
	weights := make([]float64, len(h))
	for i, old := range h {
		floats.SubTo(differences.Row(i), it.residual, old.residual)
	}
	linalg.Syrk(blas.NoTrans, 1, differences, 0, linalg.Lower(normal), oneThread)
	linalg.Gemv(blas.NoTrans, 1, differences, it.residual, 0, weights, oneThread)
	for i := range h {
		normal.Data[i*normal.Stride+i] *= 1 + 1e-8
	}
	if linalg.Cholesky(normal, oneThread) != nil {
		return next
	}
	linalg.CholSolve(normal, linalg.Column(weights), oneThread)
	floats.Scale(1-floats.Sum(weights), next)
	for i, old := range h {
		floats.AddScaled(next, weights[i], stepFrom(old))
	}
	return next
}
