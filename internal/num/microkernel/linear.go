package microkernel

// Linear are the routines that only BLAS and LAPACK need. Slices are as for
// [Elementwise], but none may overlap one that is written.
type Linear[T Float] struct {
	AbsSum func(x []T) T

	// Rotate replaces x by cos·x + sin·y, and y by cos·y − sin·x.
	Rotate func(x, y []T, cos, sin T)

	// RotateRows applies Rotate with cos[i] and sin[i] to rows i and i+1, for
	// each i < m in turn. Row i is the n elements at a[first+i*step], and step
	// may be negative. Lanes divides n, and m is positive.
	RotateRows func(m, n int, cos, sin, a []T, first, step int)

	// DotAxpy adds s0·a0 + … + s3·a3 to y, and returns the dot product of each
	// of those four rows with x. That is one pass over a symmetric matrix.
	DotAxpy func(y, x, a0, a1, a2, a3 []T, s0, s1, s2, s3 T) (d0, d1, d2, d3 T)
}
