package inducing

import (
	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/num/simd"
)

var vector = simd.Kernels[float64]()

func fill(x []float64, v float64) {
	for i := range x {
		x[i] = v
	}
}

// The two forms of an operand, for short.
const (
	plain      = blas.NoTrans
	transposed = blas.Trans
)
