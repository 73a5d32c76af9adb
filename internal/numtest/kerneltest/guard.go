package kerneltest

import (
	"os"
	"testing"
	"unsafe"

	"github.com/arcgp/arcgp/internal/num/microkernel"
)

// An Arena is memory between two pages that fault when touched.
type Arena[T microkernel.Float | int32] struct{ all []T }

// NewArena returns room for n elements, which lasts until the test ends.
func NewArena[T microkernel.Float | int32](tb testing.TB, n int) Arena[T] {
	tb.Helper()
	size := int(unsafe.Sizeof(T(0)))
	bytes := guarded(tb, microkernel.RoundUp(n*size+1, os.Getpagesize()))
	return Arena[T]{unsafe.Slice((*T)(unsafe.Pointer(&bytes[0])), len(bytes)/size)}
}

// Place returns a copy of x that lies against the upper or the lower guard.
func (a Arena[T]) Place(x []T, upper bool) []T {
	start := 0
	if upper {
		start = len(a.all) - len(x)
	}
	return append(a.all[start:start:start+len(x)], x...)
}
