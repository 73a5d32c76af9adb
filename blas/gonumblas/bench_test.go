package gonumblas

import (
	"fmt"
	"testing"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"
	"gonum.org/v1/gonum/mat"
)

// BenchmarkRoutines times vectors of n elements and matrices of order n.
func BenchmarkRoutines(b *testing.B) {
	const ul, no, most = blas.Upper, blas.NoTrans, 128
	x, y, out := random(most), random(most+1), random(most*most)
	a, unit := random(most*most), make([]float64, most*most) // with blas.Unit, the identity
	routines := []struct {
		name string
		call func(impl blas.Float64, n int)
	}{
		{"dot", func(impl blas.Float64, n int) { impl.Ddot(n, x, 1, y, 1) }},
		{"nrm2", func(impl blas.Float64, n int) { impl.Dnrm2(n, x, 1) }},
		{"asum", func(impl blas.Float64, n int) { impl.Dasum(n, x, 1) }},
		{"axpy", func(impl blas.Float64, n int) { impl.Daxpy(n, 0.5, x, 1, out, 1) }},
		{"scal", func(impl blas.Float64, n int) { impl.Dscal(n, -1, out, 1) }},
		{"rot", func(impl blas.Float64, n int) { impl.Drot(n, x, 1, y, 1, 0.6, 0.8) }},
		{"gemv", func(impl blas.Float64, n int) { impl.Dgemv(no, n, n, 1, a, n, x, 1, 0, out, 1) }},
		{"symv", func(impl blas.Float64, n int) { impl.Dsymv(ul, n, 1, a, n, x, 1, 0, out, 1) }},
		{"trmv", func(impl blas.Float64, n int) { impl.Dtrmv(ul, no, blas.Unit, n, unit, n, x, 1) }},
		{"trsv", func(impl blas.Float64, n int) { impl.Dtrsv(ul, no, blas.Unit, n, unit, n, x, 1) }},
		{"ger", func(impl blas.Float64, n int) { impl.Dger(n, n, 0.5, x, 1, y, 1, out, n) }},
		{"syr", func(impl blas.Float64, n int) { impl.Dsyr(ul, n, 0.5, x, 1, out, n) }},
		{"syr2", func(impl blas.Float64, n int) { impl.Dsyr2(ul, n, 0.5, x, 1, y, 1, out, n) }},
		{"symm", func(impl blas.Float64, n int) { impl.Dsymm(blas.Left, ul, n, n, 1, a, n, a, n, 0, out, n) }},
		{"syr2k", func(impl blas.Float64, n int) { impl.Dsyr2k(ul, no, n, n, 1, a, n, a, n, 1, out, n) }},
	}
	for _, r := range routines {
		for _, n := range []int{4, 8, 16, 24, 32, 48, most} {
			run := func(name string, impl blas.Float64) {
				b.Run(fmt.Sprintf("%s/n=%d/impl=%s", r.name, n, name), func(b *testing.B) {
					for b.Loop() {
						r.call(impl, n)
					}
				})
			}
			run("gonum", gonum.Implementation{})
			run("arcgp", Float64())
		}
	}
}

func BenchmarkFactorisations(b *testing.B) {
	for _, n := range []int{4, 8, 16, 32, 64, 640} {
		a := mat.NewDense(n, n, random(n*n))
		var definite mat.SymDense
		definite.SymOuterK(1, a)
		run := func(name string, factorise func()) {
			for _, impl := range []string{"gonum", "arcgp"} {
				b.Run(fmt.Sprintf("%s/n=%d/impl=%s", name, n, impl), func(b *testing.B) {
					if impl == "arcgp" {
						useOurs(b)
					}
					for b.Loop() {
						factorise()
					}
				})
			}
		}
		run("Cholesky", func() { new(mat.Cholesky).Factorize(&definite) })
		run("LU", func() { new(mat.LU).Factorize(a) })
		run("QR", func() { new(mat.QR).Factorize(a) })
		run("EigenSym", func() { new(mat.EigenSym).Factorize(&definite, true) })
		run("SVD", func() { new(mat.SVD).Factorize(a, mat.SVDThin) })
	}
}
