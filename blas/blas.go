// Package blas multiplies matrices on arcgp's SIMD micro-kernels.
//
// Matrices are row-major with a stride, as in gonum, whose blas32.General and
// blas64.General convert to [Matrix]. To put an existing gonum program on these
// kernels, see package [github.com/arcgp/arcgp/blas/gonumblas].
//
// On one instruction set a result has the same bits for any number of threads.
// A wrong shape is a bug in the caller, and panics before anything is written.
package blas

import (
	"fmt"

	"github.com/arcgp/arcgp/internal/num/gemm"
	"github.com/arcgp/arcgp/internal/num/simd"
)

// Transpose says whether an operand is used as it is or transposed.
type Transpose bool

// The two ways to use an operand.
const (
	NoTrans Transpose = false
	Trans   Transpose = true
)

// Options adjust one call. A nil *Options is the same as the zero value.
type Options struct {
	_ [0]func()

	// Threads is the most goroutines to use; zero means GOMAXPROCS. Work that
	// is too small to share stays on the caller's goroutine.
	Threads int
}

// Gemm computes c = alpha·op(a)·op(b) + beta·c, where op transposes or not as
// tA and tB say, op(a) is m×k, op(b) is k×n and c is m×n.
//
// If beta is zero, c is overwritten without being read. If alpha or k is zero,
// a and b are not read. They may overlap each other, but neither may overlap c.
// Gemm panics if the shapes disagree or a slice is too short. Calls with
// separate c may run concurrently.
func Gemm[T Float](tA, tB Transpose, alpha T, a, b Matrix[T], beta T, c Matrix[T], o *Options) {
	gemm.Check("blas: a", a.Rows, a.Cols, a.Stride, len(a.Data))
	gemm.Check("blas: b", b.Rows, b.Cols, b.Stride, len(b.Data))
	gemm.Check("blas: c", c.Rows, c.Cols, c.Stride, len(c.Data))
	opA, m, k := operand(tA, a)
	opB, kb, n := operand(tB, b)
	if k != kb || m != c.Rows || n != c.Cols {
		panic(fmt.Sprintf("blas: cannot multiply %d×%d by %d×%d into %d×%d", m, k, kb, n, c.Rows, c.Cols))
	}
	var threads int
	if o != nil {
		threads = o.Threads
	}
	p := gemm.Product[T]{M: m, N: n, K: k, Alpha: alpha, Beta: beta, A: opA, B: opB, C: c.Data, LDC: c.Stride}
	gemm.Run(simd.Kernels[T](), &p, threads)
}

// operand returns op(m) and its shape.
func operand[T Float](t Transpose, m Matrix[T]) (op gemm.Operand[T], rows, cols int) {
	if t == Trans {
		return gemm.Operand[T]{Data: m.Data, RowStride: 1, ColStride: m.Stride}, m.Cols, m.Rows
	}
	return gemm.Operand[T]{Data: m.Data, RowStride: m.Stride, ColStride: 1}, m.Rows, m.Cols
}
