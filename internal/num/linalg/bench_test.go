package linalg

import (
	"fmt"
	"testing"

	"github.com/arcgp/arcgp/blas"
)

// BenchmarkRoutines includes the copy that restores the operand. Use -cpu for threads.
func BenchmarkRoutines(b *testing.B) {
	for _, n := range []int{100, 500, 3000} {
		a := Clone(covariance[float64](n, 1, 1))
		l := blas.NewMatrix[float64](n, n, nil)
		c := blas.NewMatrix[float64](n, n, nil)
		if _, err := CholeskyJitter(l, a, nil); err != nil {
			b.Fatal(err)
		}
		for _, r := range []struct {
			name  string
			cubes float64 // flops over n³
			run   func()
		}{
			{"Cholesky", 1.0 / 3, func() { Lower(c).copyFrom(a); _ = Cholesky(c, nil) }},
			{"CholInverse", 2.0 / 3, func() { Lower(c).copyFrom(l); CholInverse(c, nil) }},
			{"TrsmLeft", 1, func() { Copy(c, a); Trsm(Left, blas.NoTrans, 1, Lower(l), c, nil) }},
			{"TrsmRight", 1, func() { Copy(c, a); Trsm(Right, blas.Trans, 1, Lower(l), c, nil) }},
			{"Trmm", 1, func() { Copy(c, a); Trmm(Left, blas.Trans, 1, Lower(l), c, nil) }},
			{"Syrk", 1, func() { Syrk(blas.NoTrans, 1, a, 0, Lower(c), nil) }},
			{"Gemv", 2 / float64(n), func() { Gemv(blas.NoTrans, 1, a, a.Row(0), 0, c.Row(0), nil) }},
			{"GemvTrans", 2 / float64(n), func() { Gemv(blas.Trans, 1, a, a.Row(0), 0, c.Row(0), nil) }},
			{"CholSolve", 2 / float64(n), func() { copy(c.Row(0), a.Data); CholSolve(l, Column(c.Row(0)), nil) }},
		} {
			b.Run(fmt.Sprintf("%s/%d", r.name, n), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					r.run()
				}
				b.ReportMetric(r.cubes*float64(n)*float64(n)*float64(n*b.N)/float64(b.Elapsed().Nanoseconds()), "GFLOP/s")
			})
		}
	}
}
