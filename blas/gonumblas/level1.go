package gonumblas

import (
	"github.com/arcgp/arcgp/internal/num/linalg"
	"github.com/arcgp/arcgp/internal/num/simd"
)

// dense reports whether a vector of n elements is contiguous, lies within a slice
// of the given length, and is long enough to repay the call of a micro-kernel.
func dense(n, length, inc int) bool { return n >= least.length && inc == 1 && length >= n }

func (i implementation) Sdot(n int, x []float32, incX int, y []float32, incY int) float32 {
	if dense(n, len(x), incX) && dense(n, len(y), incY) {
		return simd.Kernels[float32]().Dot(x[:n], y)
	}
	return i.Implementation.Sdot(n, x, incX, y, incY)
}

func (i implementation) Ddot(n int, x []float64, incX int, y []float64, incY int) float64 {
	if dense(n, len(x), incX) && dense(n, len(y), incY) {
		return simd.Kernels[float64]().Dot(x[:n], y)
	}
	return i.Implementation.Ddot(n, x, incX, y, incY)
}

func (i implementation) Snrm2(n int, x []float32, incX int) float32 {
	if n > 1 && incX == 1 && len(x) >= n {
		return linalg.Norm(x[:n])
	}
	return i.Implementation.Snrm2(n, x, incX)
}

func (i implementation) Dnrm2(n int, x []float64, incX int) float64 {
	if n > 1 && incX == 1 && len(x) >= n {
		return linalg.Norm(x[:n])
	}
	return i.Implementation.Dnrm2(n, x, incX)
}

func (i implementation) Sasum(n int, x []float32, incX int) float32 {
	if dense(n, len(x), incX) {
		return simd.Kernels[float32]().AbsSum(x[:n])
	}
	return i.Implementation.Sasum(n, x, incX)
}

func (i implementation) Dasum(n int, x []float64, incX int) float64 {
	if dense(n, len(x), incX) {
		return simd.Kernels[float64]().AbsSum(x[:n])
	}
	return i.Implementation.Dasum(n, x, incX)
}

func (i implementation) Saxpy(n int, alpha float32, x []float32, incX int, y []float32, incY int) {
	if dense(n, len(x), incX) && dense(n, len(y), incY) && alpha != 0 {
		simd.Kernels[float32]().Axpy(y[:n], x, alpha)
		return
	}
	i.Implementation.Saxpy(n, alpha, x, incX, y, incY)
}

func (i implementation) Daxpy(n int, alpha float64, x []float64, incX int, y []float64, incY int) {
	if dense(n, len(x), incX) && dense(n, len(y), incY) && alpha != 0 {
		simd.Kernels[float64]().Axpy(y[:n], x, alpha)
		return
	}
	i.Implementation.Daxpy(n, alpha, x, incX, y, incY)
}

func (i implementation) Sscal(n int, alpha float32, x []float32, incX int) {
	if dense(n, len(x), incX) && alpha != 0 {
		simd.Kernels[float32]().Scale(x[:n], x, alpha)
		return
	}
	i.Implementation.Sscal(n, alpha, x, incX)
}

func (i implementation) Dscal(n int, alpha float64, x []float64, incX int) {
	if dense(n, len(x), incX) && alpha != 0 {
		simd.Kernels[float64]().Scale(x[:n], x, alpha)
		return
	}
	i.Implementation.Dscal(n, alpha, x, incX)
}

func (i implementation) Srot(n int, x []float32, incX int, y []float32, incY int, c, s float32) {
	if dense(n, len(x), incX) && dense(n, len(y), incY) {
		simd.Kernels[float32]().Rotate(x[:n], y, c, s)
		return
	}
	i.Implementation.Srot(n, x, incX, y, incY, c, s)
}

func (i implementation) Drot(n int, x []float64, incX int, y []float64, incY int, c, s float64) {
	if dense(n, len(x), incX) && dense(n, len(y), incY) {
		simd.Kernels[float64]().Rotate(x[:n], y, c, s)
		return
	}
	i.Implementation.Drot(n, x, incX, y, incY, c, s)
}
