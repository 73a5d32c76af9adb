// Package vecmath computes exp, log, sin and cos of whole slices, and draws normal
// numbers, on arcgp's SIMD micro-kernels.
//
// The slices of one call must have the same length, or it panics before anything
// is written. An output may be the very slice of the input, but may not overlap
// another argument in any other way. The functions do not allocate, use the
// caller's goroutine alone, and may be called concurrently.
//
// # Accuracy
//
// With ε = 2⁻²³ for float32 and 2⁻⁵² for float64:
//
//	        error          valid range, float32   valid range, float64
//	Exp     2ε, relative   −86.9 ≤ x ≤ 88.7       −708 ≤ x ≤ 709.7
//	Log     2ε, relative   every x > 0            every x > 0
//	SinCos  2ε, absolute   |x| ≤ 1e5              |x| ≤ 1e9
//
// NaN always gives NaN. A result of these three depends only on its own element
// and on the instruction set, between which the last bits may differ.
package vecmath

import (
	"fmt"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/num/rng"
	"github.com/arcgp/arcgp/internal/num/simd"
)

// block is the most elements for one call of assembly, which cannot be preempted.
const block = 1 << 14

// Exp sets dst[i] to the exponential of x[i].
//
// Below its valid range the result goes to zero without passing through subnormal
// numbers, and above it to +Inf.
func Exp[T blas.Float](dst, x []T) { apply(simd.Kernels[T]().Exp, dst, x) }

// Log sets dst[i] to the natural logarithm of x[i].
//
// That of zero is −Inf, of +Inf is +Inf, and of a negative number NaN.
func Log[T blas.Float](dst, x []T) { apply(simd.Kernels[T]().Log, dst, x) }

// SinCos sets sin[i] and cos[i] to the sine and the cosine of x[i], in radians.
//
// The error is absolute, so a result near zero may have few correct digits. Beyond
// the valid range results lose accuracy but stay within [−1, 1]. Those of an
// infinity are NaN.
func SinCos[T blas.Float](sin, cos, x []T) {
	checkLength(len(sin), len(x))
	checkLength(len(cos), len(x))
	k := simd.Kernels[T]()
	for i := 0; i < len(x); i += block {
		k.SinCos(sin[i:min(i+block, len(x))], cos[i:], x[i:])
	}
}

// Normal fills dst with independent draws from the standard normal distribution.
//
// They follow from the seed and from len(dst), and are the same up to rounding for
// both types and every instruction set. Use a new seed for each call; consecutive
// ones will do. Each pair of draws is made from 32 random bits, in float64 too,
// and none exceeds 6.7 in size. They are not fit for cryptography.
func Normal[T blas.Float](dst []T, seed uint64) { rng.Normal(dst, rng.Key(seed)) }

func apply[T blas.Float](f func(dst, x []T), dst, x []T) {
	checkLength(len(dst), len(x))
	for i := 0; i < len(x); i += block {
		f(dst[i:min(i+block, len(x))], x[i:])
	}
}

func checkLength(output, input int) {
	if output != input {
		panic(fmt.Sprintf("vecmath: an output has %d elements, and the input %d", output, input))
	}
}
