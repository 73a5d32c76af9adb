package linalg

import (
	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/num/microkernel"
	"github.com/arcgp/arcgp/internal/num/pool"
	"github.com/arcgp/arcgp/internal/num/simd"
)

// tuning returns the sizes of the instruction set in use.
func tuning[T blas.Float]() *microkernel.TriangleTuning { return &simd.Kernels[T]().Tuning.Triangles }

// blockOrder returns the order of the largest block that goes straight to the
// micro-kernels. Anything larger is halved, with blas.Gemm between the halves.
func blockOrder[T blas.Float]() int { return tuning[T]().BlockOrder }

// threads returns how many threads to use for so many multiply-adds.
func threads[T blas.Float](o *blas.Options, work float64) int {
	switch {
	case work < simd.Kernels[T]().Tuning.MinShare:
		return 1
	case o == nil:
		return pool.Workers(0)
	}
	return pool.Workers(o.Threads)
}

// half returns where to split n > SplitUnit rows: near the middle, at a
// multiple of that unit.
func half[T blas.Float](n int) int {
	unit := tuning[T]().SplitUnit
	return (n + unit) / (2 * unit) * unit
}

// A scratch is room for two blocks, kept between calls.
type scratch[T blas.Float] struct{ first, second []T }

// scratchStride is an odd number of cache lines in either type, so that the
// rows of a block do not compete for a cache set.
func scratchStride[T blas.Float]() int { return blockOrder[T]() + 64/microkernel.Size[T]() }

// scratchBlock returns a matrix of at most blockOrder rows and columns in one
// of a scratch's slices. Its elements may have any value.
func scratchBlock[T blas.Float](data []T, rows, cols int) blas.Matrix[T] {
	return blas.Matrix[T]{Rows: rows, Cols: cols, Data: data, Stride: scratchStride[T]()}
}

var (
	scratch32 pool.Free[scratch[float32]]
	scratch64 pool.Free[scratch[float64]]
)

func scratches[T blas.Float]() *pool.Free[scratch[T]] {
	if free, ok := any(&scratch32).(*pool.Free[scratch[T]]); ok {
		return free
	}
	return any(&scratch64).(*pool.Free[scratch[T]])
}

// borrow returns a scratch, which the caller releases.
func borrow[T blas.Float]() *scratch[T] {
	s := scratches[T]().Get()
	if s.first == nil {
		n := blockOrder[T]() * scratchStride[T]()
		s.first, s.second = microkernel.Aligned[T](n), microkernel.Aligned[T](n)
	}
	return s
}

func (s *scratch[T]) release() { scratches[T]().Put(s) }
