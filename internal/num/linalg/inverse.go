package linalg

import "github.com/arcgp/arcgp/blas"

// CholInverse overwrites l with both triangles of (L·Lᵀ)⁻¹.
func CholInverse[T blas.Float](l blas.Matrix[T], o *blas.Options) {
	invertLower(l, o)
	gramLower(l, o)
	Symmetrize(l)
}

// invertLower overwrites the lower triangle of l with its inverse.
func invertLower[T blas.Float](l blas.Matrix[T], o *blas.Options) {
	n := order(l)
	if n > tuning[T]().DenseOrder {
		l11, l21, l22 := quarters(l)
		Trsm(Right, blas.NoTrans, -1, Lower(l11), l21, o)
		Trsm(Left, blas.NoTrans, 1, Lower(l22), l21, o)
		invertLower(l11, o)
		invertLower(l22, o)
		return
	}
	s := borrow[T]()
	defer s.release()
	inverse := scratchBlock(s.first, n, n)
	Identity(inverse)
	Trsm(Left, blas.NoTrans, 1, Lower(l), inverse, o)
	copyLower(l, inverse)
}

// gramLower overwrites the lower triangle L of l with that of Lᵀ·L.
func gramLower[T blas.Float](l blas.Matrix[T], o *blas.Options) {
	n := l.Rows
	if n > tuning[T]().DenseOrder {
		l11, l21, l22 := quarters(l)
		gramLower(l11, o)
		Syrk(blas.Trans, 1, l21, 1, Lower(l11), o)
		Trmm(Left, blas.Trans, 1, Lower(l22), l21, o)
		gramLower(l22, o)
		return
	}
	s := borrow[T]()
	defer s.release()
	full := scratchBlock(s.first, n, n)
	copyLower(full, l)
	clearUpper(full)
	Syrk(blas.Trans, 1, full, 0, Lower(l), o)
}
