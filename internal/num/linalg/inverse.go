package linalg

import "github.com/arcgp/arcgp/blas"

// CholInverse overwrites l with both triangles of (L·Lᵀ)⁻¹.
func CholInverse[T blas.Float](l blas.Matrix[T], o *blas.Options) {
	Invert(Lower(l), o)
	gramLower(l, o)
	Symmetrize(l)
}

// Invert overwrites a triangle with its inverse. It must not be a Unit one.
func Invert[T blas.Float](a Triangle[T], o *blas.Options) {
	n := order(a.Matrix)
	if n > tuning[T]().DenseOrder {
		first, second, corner, _ := a.quarters()
		Trsm(Side(!a.Upper), blas.NoTrans, -1, first, corner, o)
		Trsm(Side(a.Upper), blas.NoTrans, 1, second, corner, o)
		Invert(first, o)
		Invert(second, o)
		return
	}
	s := borrow[T]()
	defer s.release()
	inverse := scratchBlock(s.first, n, n)
	Identity(inverse)
	Trsm(Left, blas.NoTrans, 1, a, inverse, o)
	a.copyFrom(inverse)
}

// gramLower overwrites the lower triangle L of l with that of Lᵀ·L.
func gramLower[T blas.Float](l blas.Matrix[T], o *blas.Options) {
	n := l.Rows
	if n > tuning[T]().DenseOrder {
		first, second, corner, _ := Lower(l).quarters()
		gramLower(first.Matrix, o)
		Syrk(blas.Trans, 1, corner, 1, first, o)
		Trmm(Left, blas.Trans, 1, second, corner, o)
		gramLower(second.Matrix, o)
		return
	}
	s := borrow[T]()
	defer s.release()
	full := scratchBlock(s.first, n, n)
	Lower(full).copyFrom(l)
	clearUpper(full)
	Syrk(blas.Trans, 1, full, 0, Lower(l), o)
}
