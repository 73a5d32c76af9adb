// Package microkernel describes the SIMD routines that arcgp is built on.
//
// Package asm fills in one [Set] for each instruction set and element type.
// The routines check nothing: the caller vouches for every length and stride.
package microkernel

// Float is an element type that the routines exist for.
type Float interface{ float32 | float64 }

// RowGroup divides the row count given to Transpose, Gather, Dots, GemmDots and Moments.
const RowGroup = 4

// A Set is the routines of one instruction set for one element type. None is
// nil: where the instruction set has no routine of its own, it has the Go twin.
type Set[T Float] struct {
	Name      string // as in ARCGP_ISA
	Supported bool   // whether this CPU can run the routines
	Lanes     int    // elements in a vector
	MR, NR    int    // rows and columns of Gemm's register tile
	Tuning    Tuning

	Products[T]
	Sparse[T]
	Linear[T]
	Elementwise[T]
	Variational[T]
}

// Build holds the instruction sets of this build, from the slowest to the
// fastest. Package asm sets it as it starts, and package simd reads it.
var Build struct {
	Float32 []*Set[float32]
	Float64 []*Set[float64]
	Chosen  int
}

// Products are the routines on matrices. Sizes are positive.
// An element of a result does not depend on its place in the matrix, so a
// caller may cut the work up along rows or columns without changing a bit.
type Products[T Float] struct {
	// Gemm computes the m×n matrix c = alpha·a·b + beta·c, or with relu its
	// positive part, in which NaN stays NaN. With beta = 0 it does not read c.
	//
	// Element (i, p) of a is a[i*rsa+p*csa]. The columns of b come in strips
	// of NR, and element (p, j) is b[j/NR*psb+p*ldb+j%NR]: a row-major matrix
	// has psb = NR, and a packed one has ldb = NR.
	Gemm func(m, n, k int, alpha T, a []T, rsa, csa int, b []T, ldb, psb int, beta T, c []T, ldc int, relu bool)

	// GemmCosSin sets the m×n matrices cos and sin to scale times the cosine and
	// the sine of a·b, where b is row-major. The bits are those of Gemm followed
	// by SinCosRows.
	GemmCosSin func(m, n, k int, a []T, rsa, csa int, b []T, ldb int, scale T, cos, sin []T, ldc int)

	// GemmDots computes the m×n matrix c = alpha·a·bᵀ + beta·c by dot products,
	// for a row-major a and b. With beta = 0 it does not read c. RowGroup divides
	// m; with lda = ldc = 0 one group stands for a single row.
	GemmDots func(m, n, k int, alpha T, a []T, lda int, b []T, ldb int, beta T, c []T, ldc int)

	// Pack copies the k×n matrix src into dst as Gemm's packed b, with
	// psb = k·NR. It may overwrite the unused columns of the last strip.
	Pack func(k, n int, src []T, lds int, dst []T)

	// Transpose sets dst[j*ldd+i] = src[i*lds+j] for the m×n matrix src.
	// RowGroup divides m.
	Transpose func(m, n int, src []T, lds int, dst []T, ldd int)

	// Gather is Transpose of the first m rows of src that rows lists. It starts
	// to fetch the next m, which rows must list too.
	Gather func(m, n int, rows []int32, src []T, lds int, dst []T, ldd int)

	// Dots sets c[j*ldc+i] to the dot product of row i of the m×k matrix a
	// with row j of the n×k matrix b. RowGroup divides m.
	Dots func(m, n, k int, a []T, lda int, b []T, ldb int, c []T, ldc int)

	// Moments is Dots of phi with wMean and of phi² with wVar, in one pass
	// over phi. RowGroup divides m and Lanes divides k.
	Moments func(m, n, k int, phi []T, ldp int, wMean, wVar []T, ldw int, mean, variance []T, ldo int)

	// MomentsBackward is the reverse of Moments. Given a loss's gradient gMean
	// for the means and twice its gradient gVar for the variances, it adds
	// gMean·phi to dMean and gVar·phi² to dVar, which are shaped like wMean,
	// and overwrites dPhi, which is shaped like phi, with the gradient for
	// phi. Lanes divides k.
	MomentsBackward BackwardFunc[T]

	// MomentsBackwardReLU goes on through phi = max(0, z): it is
	// MomentsBackward with dPhi zero wherever phi is.
	MomentsBackwardReLU BackwardFunc[T]
}

// BackwardFunc is the type of MomentsBackward.
type BackwardFunc[T Float] = func(m, n, k int, phi []T, ldp int, wMean, wVar []T, ldw int,
	gMean, gVar []T, ldg int, dMean, dVar, dPhi []T)

// Elementwise are the general routines on vectors. The first slice sets the
// length, which may be zero. An output may be the very slice of an input.
// Package asm states the accuracy of Exp, Log and SinCos.
type Elementwise[T Float] struct {
	Exp    func(dst, x []T)
	Log    func(dst, x []T)
	Sqrt   func(dst, x []T)
	Step   func(dst, x []T) // 1 where x > 0, NaN where x is NaN, and otherwise 0
	SinCos func(sin, cos, x []T)
	Mul    func(dst, x, y []T)
	MulAdd func(dst, x, y []T)   // dst += x·y
	Scale  func(dst, x []T, a T) // dst = a·x
	Axpy   func(y, x []T, a T)   // y += a·x
	Dot    func(x, y []T) T
	Sum    func(x []T) T

	// SinCosRows is SinCos on m×n matrices of stride ld, where m is positive.
	// It multiplies the results by scale.
	SinCosRows func(sin, cos, x []T, m, n, ld int, scale T)

	// SinCosBackward sets dz = cos·dSin − sin·dCos, on such matrices.
	SinCosBackward func(dz, sin, cos, dSin, dCos []T, m, n, ld int)

	// ReLUBackward sets dz to dPhi where phi > 0, and to zero elsewhere.
	ReLUBackward func(dz, phi, dPhi []T)

	// SquareBackward sets dz = 2·√phi·dPhi, the reverse of phi = max(0, z)².
	SquareBackward func(dz, phi, dPhi []T)

	// Normal fills x and y with standard normal draws. The pair at an index
	// follows from the index and the key, and is the same up to rounding for
	// every instruction set and type. No draw exceeds 6.7 in size.
	Normal func(x, y []T, key0, key1 uint32)

	// NormalMixture returns the sums of the distribution functions and of the
	// densities at t of normals with the given means and reciprocal standard
	// deviations. Each distribution function is good to 4e-7.
	NormalMixture func(mean, invSD []T, t T) (cdf, pdf T)

	// Adam takes one step of size rate, which includes the bias correction.
	// Gradients and first moments below Tiny in size count as zero, as do
	// second moments below Tiny², so that nothing decays into subnormals.
	Adam func(params, m, v, grad []T, rate, beta1, beta2, eps T)
}

// Tiny is the size below which Adam takes a gradient for zero.
const Tiny = 1e-15

// Variational are the element-wise routines for factorised Gaussians, each
// held as a mean and a log variance. Slices are as for [Elementwise].
//
// The backward routines include the gradient of kl·KL(q ‖ N(0, 1/precision)).
// They return Σ(mean² + variance) and Σ logVar, from which that divergence
// follows, and the loss's derivative with respect to log scale.
type Variational[T Float] struct {
	// Sample sets f = mean + √variance·eps, and slope to twice its derivative
	// with respect to the variance, or to zero where the variance is zero.
	Sample func(f, slope, mean, variance, eps []T)

	// Perturb sets dst = scale·(mean + exp(logVar/2)·eps).
	Perturb func(dst, mean, logVar, eps []T, scale T)

	// PerturbBackward is the reverse of Perturb, given the gradient d for dst.
	PerturbBackward func(gMean, gLogVar, d, mean, logVar, eps []T, scale, kl, precision T) (squares, logVars, dScale T)

	// Weights sets wMean = scale·mean and wVar = scale²·exp(logVar).
	Weights func(wMean, wVar, mean, logVar []T, scale T)

	// WeightsBackward is the reverse of Weights, given dMean and dVar as
	// MomentsBackward leaves them. The precision is one.
	WeightsBackward func(gMean, gLogVar, dMean, dVar, mean, logVar []T, scale, kl T) (squares, logVars, dScale T)
}
