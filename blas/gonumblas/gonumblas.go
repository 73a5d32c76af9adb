// Package gonumblas puts a gonum program on arcgp's SIMD micro-kernels:
//
//	blas64.Use(gonumblas.Float64())
//	blas32.Use(gonumblas.Float32())
//	lapack64.Use(gonumblas.LAPACK())
//
// Packages mat and lapack then use them too. The choice is global, so it is
// for a main package to make; arcgp itself neither makes it nor depends on it.
//
// These routines run on arcgp's kernels, in both types:
//
//	GEMM, SYMM, SYRK, SYR2K, TRMM, TRSM
//	GEMV, SYMV, TRMV, TRSV, GER, SYR, SYR2
//	DOT, NRM2, ASUM, AXPY, SCAL, ROT, where the increments are 1
//
// They use up to GOMAXPROCS goroutines, with the same bits for any number of
// them. As in the reference BLAS, they read no operand that alpha = 0 or beta = 0
// multiplies, and a negative increment walks a vector from its far end, in GER as
// well. The other routines are gonum's, and so are the panics for bad arguments.
package gonumblas

import (
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"
)

// Float32 returns a complete single-precision BLAS. It is safe for concurrent use.
func Float32() blas.Float32 { return implementation{} }

// Float64 returns a complete double-precision BLAS. It is safe for concurrent use.
func Float64() blas.Float64 { return implementation{} }

// An implementation hands any call that it declines to gonum's, which then
// panics, has nothing to do, or is faster on so few elements.
type implementation struct{ gonum.Implementation }

// thresholds are sizes below which a call is left to gonum.
type thresholds struct {
	length           int // of a vector
	order            int // of a matrix that meets a vector
	elements         int // of a matrix that meets another
	factorOrder      int // for Cholesky, LU and the condition estimates
	qrElements       int
	spectrumElements int // for eigenvalues and singular values
}

// least is where our routines draw level with gonum's, by BenchmarkRoutines and
// BenchmarkFactorisations. Only tests change it.
var least = thresholds{length: 32, order: 24, elements: 100, factorOrder: 20, qrElements: 2048, spectrumElements: 1024}
