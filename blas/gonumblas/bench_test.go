package gonumblas

import (
	"testing"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/blas/gonum"
	"gonum.org/v1/gonum/mat"
)

func BenchmarkCholesky(b *testing.B) {
	const n = 2000
	defer blas64.Use(blas64.Implementation())
	a := mat.NewSymDense(n, random(n*n))
	for i := range n {
		a.SetSym(i, i, n)
	}
	run := func(name string, impl blas.Float64) {
		b.Run(name, func(b *testing.B) {
			blas64.Use(impl)
			var c mat.Cholesky
			for b.Loop() {
				if !c.Factorize(a) {
					b.Fatal("not positive definite")
				}
			}
		})
	}
	run("impl=gonum", gonum.Implementation{})
	run("impl=arcgp", Float64())
}
