package inducing

import (
	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/num/simd"
)

// Matrix is the only kind that this package computes with.
type Matrix = blas.Matrix[float64]

var vector = simd.Kernels[float64]()

func fill(x []float64, v float64) {
	for i := range x {
		x[i] = v
	}
}
