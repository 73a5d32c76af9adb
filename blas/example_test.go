package blas_test

import (
	"fmt"

	"github.com/arcgp/arcgp/blas"
)

func ExampleGemm() {
	a := blas.Matrix[float32]{Rows: 2, Cols: 3, Stride: 3, Data: []float32{
		1, 2, 3,
		4, 5, 6,
	}}
	c := blas.Matrix[float32]{Rows: 2, Cols: 2, Stride: 2, Data: make([]float32, 4)}
	blas.Gemm(blas.NoTrans, blas.Trans, 1, a, a, 0, c, nil) // c = a·aᵀ
	fmt.Println(c.Data)
	// Output: [14 32 32 77]
}
