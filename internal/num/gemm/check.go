package gemm

import (
	"fmt"
	"math/bits"
)

// Check panics unless a slice of the given length holds a row-major matrix of
// this shape. The message starts with name.
func Check(name string, rows, cols, stride, length int) {
	switch {
	case rows < 0 || cols < 0:
		panic(fmt.Sprintf("%s has the negative shape %d×%d", name, rows, cols))
	case rows == 0 || cols == 0:
	case stride < cols:
		panic(fmt.Sprintf("%s has stride %d, less than its %d columns", name, stride, cols))
	case !Spans(length, rows, stride, cols):
		panic(fmt.Sprintf("%s has %d elements, too few for %d×%d with stride %d", name, length, rows, cols, stride))
	}
}

// Spans reports whether length ≥ (rows−1)·stride + cols, for positive sizes. It
// neither overflows nor divides, which small calls would feel.
func Spans(length, rows, stride, cols int) bool {
	high, low := bits.Mul(uint(rows-1), uint(stride))
	return length >= cols && high == 0 && low <= uint(length-cols)
}
