package linalg

import (
	"errors"
	"fmt"
	"math"

	"github.com/arcgp/arcgp/blas"
)

// ErrNotPositiveDefinite is wrapped by the errors of Cholesky and CholeskyJitter.
var ErrNotPositiveDefinite = errors.New("matrix is not positive definite")

// scalarOrder is the largest matrix that is factorised or inverted element by element.
const scalarOrder = 12

// Cholesky overwrites the symmetric matrix a with the lower triangular L for
// which a = L·Lᵀ. It reads only the lower triangle, and clears the upper.
// After an error, the contents of a are of no use.
func Cholesky[T blas.Float](a blas.Matrix[T], o *blas.Options) error {
	if n, done := order(a), factorise(a, o); done < n {
		return fmt.Errorf("%w (row %d of %d)", ErrNotPositiveDefinite, done+1, n)
	}
	ClearUpper(a)
	return nil
}

// factorise returns the number of rows before the first pivot that is not
// positive and finite.
func factorise[T blas.Float](a blas.Matrix[T], o *blas.Options) int {
	n := a.Rows
	if n <= scalarOrder {
		return factoriseScalar(a)
	}
	a11, a21, a22 := quarters(a)
	if done := factorise(a11, o); done < a11.Rows {
		return done
	}
	Trsm(Right, blas.Trans, 1, Lower(a11), a21, o)
	Syrk(blas.NoTrans, -1, a21, 1, Lower(a22), o)
	return a11.Rows + factorise(a22, o)
}

func factoriseScalar[T blas.Float](a blas.Matrix[T]) int {
	for j := range a.Rows {
		pivotRow := Row(a, j)[:j]
		pivot := a.Data[j*a.Stride+j]
		for _, v := range pivotRow {
			pivot -= v * v
		}
		if !(pivot > 0) || math.IsInf(float64(pivot), 1) {
			return j
		}
		pivot = T(math.Sqrt(float64(pivot)))
		a.Data[j*a.Stride+j] = pivot
		for i := j + 1; i < a.Rows; i++ {
			row := a.Data[i*a.Stride:][:j+1]
			sum := row[j]
			for k, v := range pivotRow {
				sum -= row[k] * v
			}
			row[j] = sum / pivot
		}
	}
	return a.Rows
}

// quarters returns the three blocks of a that hold its lower triangle.
func quarters[T blas.Float](a blas.Matrix[T]) (a11, a21, a22 blas.Matrix[T]) {
	n := a.Rows
	h := half(n)
	return View(a, 0, 0, h, h), View(a, h, 0, n-h, h), View(a, h, h, n-h, n-h)
}

// CholeskyJitter sets l to the Cholesky factor of a + jitter·I, and leaves a alone.
//
// The jitter is the first that works of 0 and the mean diagonal times 1e-10,
// 1e-9, ... 1e-2 (from 1e-6 in float32). A pivot no larger than its own rounding
// error does not count as working, since solves would amplify only noise.
func CholeskyJitter[T blas.Float](l, a blas.Matrix[T], o *blas.Options) (jitter T, err error) {
	n := order(a)
	mustBe(l, n, n)
	var mean float64
	for i := range n {
		mean += float64(a.Data[i*a.Stride+i]) / float64(n)
	}
	epsilon, exponent := 0x1p-52, -10
	if _, ok := any(jitter).(float32); ok {
		epsilon, exponent = 0x1p-23, -6
	}
	for ; ; exponent++ {
		for i := range n {
			copy(Row(l, i), Row(a, i)[:i+1])
		}
		AddDiagonal(l, jitter)
		if factorise(l, o) == n && pivotsExceed(l, a, 4*math.Sqrt(float64(n))*epsilon) {
			ClearUpper(l)
			return jitter, nil
		}
		if !(mean > 0) || math.IsInf(mean, 1) {
			return 0, fmt.Errorf("%w: its mean diagonal is %g", ErrNotPositiveDefinite, mean)
		}
		if exponent > -2 {
			return 0, fmt.Errorf("%w, even with %.3g added to its diagonal", ErrNotPositiveDefinite, jitter)
		}
		jitter = T(mean * math.Pow10(exponent))
	}
}

// pivotsExceed reports whether every pivot of l is above a share of a's diagonal.
func pivotsExceed[T blas.Float](l, a blas.Matrix[T], share float64) bool {
	for i := range l.Rows {
		if root := float64(l.Data[i*l.Stride+i]); root*root <= share*float64(a.Data[i*a.Stride+i]) {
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

// CholInverse overwrites l with both triangles of (L·Lᵀ)⁻¹.
func CholInverse[T blas.Float](l blas.Matrix[T], o *blas.Options) {
	InvertLower(l, o)
	gramLower(l, o)
	Symmetrize(l)
}

// InvertLower overwrites the lower triangle of l with its inverse.
func InvertLower[T blas.Float](l blas.Matrix[T], o *blas.Options) {
	n := order(l)
	if n > scalarOrder {
		l11, l21, l22 := quarters(l)
		Trsm(Right, blas.NoTrans, -1, Lower(l11), l21, o)
		Trsm(Left, blas.NoTrans, 1, Lower(l22), l21, o)
		InvertLower(l11, o)
		InvertLower(l22, o)
		return
	}
	for i := range n {
		row := Row(l, i)
		row[i] = 1 / row[i]
		for j := range i {
			var sum T
			for k := j; k < i; k++ {
				sum -= row[k] * l.Data[k*l.Stride+j]
			}
			row[j] = sum * row[i]
		}
	}
}

// gramLower overwrites the lower triangle L of l with that of Lᵀ·L.
func gramLower[T blas.Float](l blas.Matrix[T], o *blas.Options) {
	n := l.Rows
	if n > scalarOrder {
		l11, l21, l22 := quarters(l)
		gramLower(l11, o)
		Syrk(blas.Trans, 1, l21, 1, Lower(l11), o)
		Trmm(Left, blas.Trans, 1, Lower(l22), l21, o)
		gramLower(l22, o)
		return
	}
	for i := range n {
		for j := range i + 1 {
			var sum T
			for k := i; k < n; k++ {
				sum += l.Data[k*l.Stride+i] * l.Data[k*l.Stride+j]
			}
			l.Data[i*l.Stride+j] = sum
		}
	}
}
