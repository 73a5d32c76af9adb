package linalg

import (
	"errors"
	"fmt"
	"math"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/num/simd"
)

var errNotPositiveDefinite = errors.New("matrix is not positive definite")

// Cholesky overwrites the symmetric matrix a with the lower triangular L for
// which a = L·Lᵀ. It reads only the lower triangle, and clears the upper.
// After an error, the contents of a are of no use.
func Cholesky[T blas.Float](a blas.Matrix[T], o *blas.Options) error {
	n := order(a)
	if done := CholeskyTriangle(Lower(a), o); done < n {
		return fmt.Errorf("%w (row %d of %d)", errNotPositiveDefinite, done+1, n)
	}
	clearUpper(a)
	return nil
}

// CholeskyTriangle overwrites one triangle of a symmetric matrix with L, or with
// Lᵀ if it is the upper. It returns the number of rows before the first pivot
// that is not positive and finite.
func CholeskyTriangle[T blas.Float](a Triangle[T], o *blas.Options) int {
	if order(a.Matrix) <= blockOrder[T]() {
		return factoriseBlock(a)
	}
	first, second, corner, trans := a.quarters()
	if done := CholeskyTriangle(first, o); done < first.Rows {
		return done
	}
	Trsm(Side(!a.Upper), blas.Trans, 1, first, corner, o)
	Syrk(trans, -1, corner, 1, second, o)
	return first.Rows + CholeskyTriangle(second, o)
}

// factoriseBlock works on Lᵀ, whose rows lie across the lanes. Each row takes
// what it owes to earlier tiles with the rest of its tile, and then what it owes
// to the earlier rows of that tile.
func factoriseBlock[T blas.Float](a Triangle[T]) int {
	s := borrow[T]()
	defer s.release()
	k := simd.Kernels[T]()
	n := a.Rows
	transposed := scratchBlock(s.first, n, n)
	if a.Upper {
		Copy(transposed, a.Matrix)
	} else {
		Transpose(transposed, a.Matrix)
	}
	u, ld := transposed.Data, transposed.Stride
	subtract := func(i, m, lo, hi int) {
		if lo < hi {
			k.Gemm(m, n-i, hi-lo, -1, u[lo*ld+i:], 1, ld, u[lo*ld+i:], ld, k.NR, 1, u[i*ld+i:], ld, false)
		}
	}
	for top := 0; top < n; top += k.MR {
		m := min(k.MR, n-top)
		subtract(top, m, 0, top)
		for i := top; i < top+m; i++ {
			subtract(i, 1, top, i)
			row := u[i*ld:][i:n]
			pivot := float64(row[0])
			if !(pivot > 0) || math.IsInf(pivot, 1) {
				return i
			}
			root := T(math.Sqrt(pivot))
			k.Scale(row, row, 1/root)
			row[0] = root
		}
	}
	result := transposed
	if !a.Upper {
		result = scratchBlock(s.second, n, n)
		Transpose(result, transposed)
	}
	a.copyFrom(result)
	return n
}

// CholeskyJitter sets l to the Cholesky factor of a + jitter·I, and leaves a alone.
//
// The jitter is the first that works of 0 and the mean diagonal times 1e-10,
// 1e-9, ... 1e-2 (from 1e-6 in float32). A pivot no larger than its own rounding
// error does not count as working, since solves would amplify only noise.
func CholeskyJitter[T blas.Float](l, a blas.Matrix[T], o *blas.Options) (jitter T, err error) {
	return SearchJitter(l, a, func(jitter T) (bool, error) {
		Lower(l).copyFrom(a)
		AddDiagonal(l, jitter)
		if CholeskyTriangle(Lower(l), o) < l.Rows {
			return false, nil
		}
		clearUpper(l)
		return true, nil
	})
}

// SearchJitter is [CholeskyJitter] for a caller that factorises in its own way. factorise
// sets l to the factor of a + jitter·I and reports whether there is one. Its error ends
// the search.
func SearchJitter[T blas.Float](l, a blas.Matrix[T], factorise func(jitter T) (bool, error)) (jitter T, err error) {
	n := order(a)
	mustBe(l, n, n)
	var mean float64
	for i := range n {
		mean += float64(a.Data[i*a.Stride+i]) / float64(n)
	}
	epsilon := 0x1p-52
	exponent := -10
	if _, ok := any(jitter).(float32); ok {
		epsilon = 0x1p-23
		exponent = -6
	}
	rounding := 4 * math.Sqrt(float64(n)) * epsilon
	for ; ; exponent++ {
		ok, err := factorise(jitter)
		if err != nil {
			return 0, err
		}
		if ok && pivotsExceed(l, a, rounding) {
			return jitter, nil
		}
		if !(mean > 0) || math.IsInf(mean, 1) {
			return 0, fmt.Errorf("%w: its mean diagonal is %g", errNotPositiveDefinite, mean)
		}
		if exponent > -2 {
			return 0, fmt.Errorf("%w, even with %.3g added to its diagonal", errNotPositiveDefinite, jitter)
		}
		jitter = T(mean * math.Pow10(exponent))
	}
}

// pivotsExceed reports whether every pivot of l is above a share of a's diagonal.
func pivotsExceed[T blas.Float](l, a blas.Matrix[T], share float64) bool {
	for i := range l.Rows {
		root := float64(l.Data[i*l.Stride+i])
		if root*root <= share*float64(a.Data[i*a.Stride+i]) {
			return false
		}
	}
	return true
}

// CholSolve sets b to (L·Lᵀ)⁻¹·b.
func CholSolve[T blas.Float](l, b blas.Matrix[T], o *blas.Options) {
	Trsm(Left, blas.NoTrans, 1, Lower(l), b, o)
	Trsm(Left, blas.Trans, 1, Lower(l), b, o)
}

// LogDet returns the logarithm of the determinant of L·Lᵀ.
func LogDet[T blas.Float](l blas.Matrix[T]) float64 {
	var sum float64
	for i := range order(l) {
		sum += math.Log(float64(l.Data[i*l.Stride+i]))
	}
	return 2 * sum
}
