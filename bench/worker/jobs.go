package main

import (
	"log"
	"math"
	"math/rand/v2"
	"strings"

	gonumapi "gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/blas/gonumblas"
	"github.com/arcgp/arcgp/blas/vecmath"
	"github.com/arcgp/arcgp/internal/num/linalg"
	"github.com/arcgp/arcgp/internal/num/microkernel"
)

// newJob returns the zero job if there is no such routine.
func newJob[T blas.Float](routine string, sizes []int) job {
	routine, adapted := strings.CutPrefix(routine, "adapted-")
	if adapted {
		blas64.Use(gonumblas.Float64())
		lapack64.Use(gonumblas.LAPACK())
	}
	switch n := sizes[0]; {
	case len(sizes) == 3 && strings.Contains(routine, "ward-"):
		return job{work: featureMap[T](routine, n, sizes[1], sizes[2])}
	case len(sizes) == 3:
		return job{work: product(routine, uniform[T](n, sizes[2], 1), uniform[T](sizes[2], sizes[1], 1), uniform[T](n, sizes[1], 1))}
	case len(sizes) == 2:
		return job{work: gonumCall(routine, n, sizes[1])}
	case routine == "cholesky":
		a := dominant[T](n)
		l := blas.NewMatrix[T](n, n, nil)
		return job{reset: func() { linalg.Copy(l, a) }, work: func() {
			if err := linalg.Cholesky(l, nil); err != nil {
				log.Fatal(err)
			}
		}}
	default:
		return job{work: elementWise(routine, uniform[T](1, n, 10).Data, make([]T, n), make([]T, n))}
	}
}

func product[T blas.Float](routine string, a, b, c blas.Matrix[T]) func() {
	if routine == "gemm" {
		return func() { blas.Gemm(blas.NoTrans, blas.NoTrans, 1, a, b, 0, c, nil) }
	}
	if routine != "gonum-gemm" {
		return nil
	}
	type gemm = func(tA, tB gonumapi.Transpose, m, n, k int, alpha T, a []T, lda int, b []T, ldb int, beta T, c []T, ldc int)
	f, ok := any(blas32.Implementation().Sgemm).(gemm)
	if !ok {
		f = any(blas64.Implementation().Dgemm).(gemm)
	}
	return func() {
		f(gonumapi.NoTrans, gonumapi.NoTrans, c.Rows, c.Cols, a.Cols, 1, a.Data, a.Stride, b.Data, b.Stride, 0, c.Data, c.Stride)
	}
}

func elementWise[T blas.Float](routine string, x, y, z []T) func() {
	return map[string]func(){
		"sincos": func() { vecmath.SinCos(y, z, x) },
		"exp":    func() { vecmath.Exp(y, x) },
		"math-sincos": func() {
			for i, v := range x {
				sin, cos := math.Sincos(float64(v))
				y[i], z[i] = T(sin), T(cos)
			}
		},
		"math-exp": func() {
			for i, v := range x {
				y[i] = T(math.Exp(float64(v)))
			}
		},
	}[routine]
}

// uniform returns a matrix with elements in [-limit, limit], aligned as the peers' are.
func uniform[T blas.Float](rows, cols int, limit float64) blas.Matrix[T] {
	a := blas.NewMatrix(rows, cols, microkernel.Aligned[T](rows*cols))
	r := rand.New(rand.NewPCG(1, 2))
	for i := range a.Data {
		a.Data[i] = T(limit * (2*r.Float64() - 1))
	}
	return a
}

// dominant returns a matrix either of whose triangles is that of a positive definite one.
func dominant[T blas.Float](n int) blas.Matrix[T] {
	a := uniform[T](n, n, 1)
	linalg.AddDiagonal(a, T(n+1))
	return a
}
