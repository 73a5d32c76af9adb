package linalg

import (
	"sync"

	"github.com/arcgp/arcgp/blas"
)

// serial keeps a call on its goroutine.
var serial = &blas.Options{Threads: 1}

// minParallel is the number of multiply-adds below which waking a worker
// costs more than it saves.
const minParallel = 1 << 19

// threads returns how many threads o allows for so many multiply-adds, in the
// terms of pool.For.
func threads(o *blas.Options, work float64) int {
	switch {
	case work < minParallel:
		return 1
	case o == nil:
		return 0
	}
	return o.Threads
}

// half returns where to split n > 1 rows: near the middle, and where possible
// at a multiple of the micro-kernels' tile sizes.
func half(n int) int {
	for _, unit := range [...]int{48, 24, 12, 6} {
		if n > unit+unit/2 {
			return (n + unit) / (2 * unit) * unit
		}
	}
	return n / 2
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// A scratch is temporary storage that is kept between calls.
type scratch[T blas.Float] struct{ data []T }

var scratch32, scratch64 sync.Pool

func scratchPool[T blas.Float]() *sync.Pool {
	if _, ok := any(T(0)).(float32); ok {
		return &scratch32
	}
	return &scratch64
}

// borrow returns at least n elements of any value. The caller releases them.
func borrow[T blas.Float](n int) *scratch[T] {
	s, ok := scratchPool[T]().Get().(*scratch[T])
	if !ok {
		s = new(scratch[T])
	}
	if len(s.data) < n {
		s.data = make([]T, n)
	}
	return s
}

func (s *scratch[T]) release() { scratchPool[T]().Put(s) }
