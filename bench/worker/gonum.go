package main

import (
	"log"

	"gonum.org/v1/gonum/mat"
)

// gonumCall returns a call of package mat on a rows×cols matrix, or nil.
func gonumCall(name string, rows, cols int) func() {
	must := func(ok bool) {
		if !ok {
			log.Fatalf("worker: %s failed", name)
		}
	}
	a := mat.NewDense(rows, cols, uniform[float64](rows, cols, 1).Data)
	b := mat.NewDense(cols, cols, uniform[float64](cols, cols, 1).Data)
	symmetric := mat.NewSymDense(cols, b.RawMatrix().Data)
	definite := mat.NewSymDense(cols, dominant[float64](cols).Data)
	target := mat.NewVecDense(rows, nil)
	for i := range rows {
		target.SetVec(i, 1)
	}
	var (
		result   mat.Dense
		cholesky mat.Cholesky
		lu       mat.LU
		eigen    mat.EigenSym
		svd      mat.SVD
	)
	return map[string]func(){
		"mul":           func() { result.Mul(a, b) },
		"mul-symmetric": func() { result.Mul(symmetric, a) },
		"cholesky":      func() { must(cholesky.Factorize(definite)) },
		"lu":            func() { lu.Factorize(a) },
		"inverse":       func() { must(result.Inverse(a) == nil) },
		"least-squares": func() { must(result.Solve(a, target) == nil) },
		"eigen":         func() { must(eigen.Factorize(symmetric, true)) },
		"svd":           func() { must(svd.Factorize(a, mat.SVDThin)) },
	}[name]
}
