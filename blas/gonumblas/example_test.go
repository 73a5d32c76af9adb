package gonumblas_test

import (
	"fmt"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/blas/gonumblas"
)

func Example() {
	blas64.Use(gonumblas.Float64())

	a := mat.NewDense(2, 3, []float64{1, 2, 3, 4, 5, 6})
	var c mat.Dense
	c.Mul(a, a.T())
	fmt.Println(mat.Formatted(&c))
	// Output:
	// ⎡14  32⎤
	// ⎣32  77⎦
}

func ExampleFloat32() {
	blas32.Use(gonumblas.Float32())

	a := blas32.General{Rows: 1, Cols: 3, Stride: 3, Data: []float32{1, 2, 3}}
	c := blas32.General{Rows: 1, Cols: 1, Stride: 1, Data: make([]float32, 1)}
	blas32.Gemm(blas.NoTrans, blas.Trans, 1, a, a, 0, c)
	fmt.Println(c.Data)
	// Output: [14]
}

func ExampleLAPACK() {
	blas64.Use(gonumblas.Float64())
	lapack64.Use(gonumblas.LAPACK())

	var eigen mat.EigenSym
	if eigen.Factorize(mat.NewSymDense(2, []float64{2, 1, 1, 2}), true) {
		fmt.Printf("%.3f\n", eigen.Values(nil))
	}
	// Output: [1.000 3.000]
}
