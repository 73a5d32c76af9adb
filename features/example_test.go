package features_test

import (
	"fmt"
	"math"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/features"
)

// Inner products of random features approach the covariance function.
func Example() {
	const n = 50_000
	x := blas.Matrix[float32]{Rows: 2, Cols: 1, Stride: 1, Data: []float32{0, 1}}
	omega := features.Frequencies[float32](features.RBF, []float64{2}, n, 1)

	columns := features.RBF.Columns(n)
	phi := blas.Matrix[float32]{Rows: 2, Cols: columns, Stride: columns, Data: make([]float32, 2*columns)}
	features.Forward(phi, features.RBF, float32(features.RBF.Scale(1, n)), x, omega, nil)

	k := blas.Matrix[float32]{Rows: 2, Cols: 2, Stride: 2, Data: make([]float32, 4)}
	blas.Gemm(blas.NoTrans, blas.Trans, 1, phi, phi, 0, k, nil)
	fmt.Printf("features %.2f, exact %.2f\n", k.Data[1], math.Exp(-1.0/8))
	// Output: features 0.88, exact 0.88
}
