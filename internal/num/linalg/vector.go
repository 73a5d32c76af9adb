package linalg

import (
	"math"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/num/microkernel"
	"github.com/arcgp/arcgp/internal/num/simd"
)

// moderate reports whether multiplying by 1/d may stand for dividing by d. Far
// from 1, the reciprocal or a partial result could overflow when the quotient
// does not.
func moderate[T blas.Float](d T) bool {
	size := math.Abs(float64(d))
	return size >= 0x1p-32 && size <= 0x1p32
}

// Divide divides x by d, which may be of any size.
func Divide[T blas.Float](x []T, d T) {
	if moderate(d) {
		simd.Kernels[T]().Scale(x, x, 1/d)
		return
	}
	for i := range x {
		x[i] /= d
	}
}

// Norm returns the Euclidean length of x. It overflows only if the length does,
// and loses nothing to underflow.
func Norm[T blas.Float](x []T) T {
	least := 0x1p-900 // in a sum this large, the squares that underflow do not count
	if microkernel.Size[T]() == 4 {
		least = 0x1p-70
	}
	sum := float64(simd.Kernels[T]().Dot(x, x))
	if sum >= least && sum <= math.MaxFloat64 || math.IsNaN(sum) {
		return T(math.Sqrt(sum))
	}
	scale := 0x1p-600 // which loses no square that counts, in a sum that overflowed
	switch {
	case microkernel.Size[T]() == 4:
		scale = 1 // float64 has the range
	case sum < least:
		scale = 0x1p600
	}
	sum = 0
	for _, v := range x {
		scaled := float64(v) * scale
		sum += scaled * scaled
	}
	return T(math.Sqrt(sum) / scale)
}
