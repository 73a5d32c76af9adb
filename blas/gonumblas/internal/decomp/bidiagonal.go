package decomp

import (
	"math"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/num/linalg"
)

// A bidiagonalisation is the state of bidiagonalise. Step i takes the reflection
// u from column i and v from row i, and subtracts u·yᵀ + x·vᵀ from the matrix.
type bidiagonalisation struct {
	*delayed
	padded     matrix // a, with zero rows up to a multiple of line
	u, y, x, v []float64
	factors    [line]float64 // scratch
}

// bidiagonalise reduces a square matrix to Uᵀ·A·V, with the diagonal d and the
// superdiagonal e, where U is left and V is diag(1, right). It overwrites a, which
// holds A and then zero rows up to a multiple of line.
func bidiagonalise(a matrix, d, e []float64) (left, right Reflections) {
	k := kernels()
	n := len(d)
	left = Reflections{Vectors: newMatrix(n, n), Tau: make([]float64, n), inRows: true}
	right = Reflections{Vectors: linalg.View(a, 0, 1, n-1, n-1), Tau: make([]float64, n-1), inRows: true}
	vectors := newMatrix(4, a.Rows)
	b := bidiagonalisation{delayed: newDelayed(linalg.Rows(a, 0, n)), padded: a}
	b.u, b.y, b.x, b.v = vectors.Row(0), vectors.Row(1), vectors.Row(2), vectors.Row(3)
	b.sweep(0, 0)
	for i := range n {
		next := i + 1
		d[i], left.Tau[i] = b.reflectColumn(i)
		copy(left.Vectors.Row(i)[i:], b.u[i:])
		if next == n {
			break
		}
		b.correctProduct(b.y, b.u, b.p, b.q, i)
		k.Scale(b.y[next:n], b.y[next:], left.Tau[i])
		b.add(b.u, b.y)

		row := a.Row(i)
		b.correctLine(row, b.p, b.q, i, next)
		e[i], right.Tau[i] = householder(row[next:])
		b.v[i] = 0
		copy(b.v[next:], row[next:])
		if b.full() {
			blas.Gemm(blas.Trans, blas.NoTrans, -1, from(b.p, 0, next), from(b.q, 0, next), 1, from(b.a, next, next), nil)
			b.forget()
		}
		b.sweep(next, right.Tau[i])
		b.add(b.x, b.v)
	}
	return left, right
}

// sweep reads the rows from first on once, for two products. It finishes the
// reflection v, of weight tau, by setting x. That gives column first, which it
// leaves in u; and it sets y to the sum of a's later rows with those weights.
func (b *bidiagonalisation) sweep(first int, tau float64) {
	k := kernels()
	a, ld := b.padded.Data, b.padded.Stride
	start := first - first%line
	width := b.a.Cols - start
	clear(b.x[start:])
	clear(b.u[start:])
	clear(b.y[start:])
	b.correctProduct(b.x, b.v, b.q, b.p, first)
	b.correctLine(b.u, b.q, b.p, first, first)
	for top := start; top < b.padded.Rows; top += line {
		rows := a[top*ld+start:]
		k.GemmDots(line, 1, width, tau, rows, ld, b.v[start:], 0, tau, b.x[top:], 1)
		for i := max(top, first); i < top+line; i++ {
			b.u[i] += a[i*ld+first] - b.x[i]
		}
		copy(b.factors[:], b.u[top:])
		if top == start {
			b.factors[first-top] = 0
		}
		k.Gemm(1, width, line, 1, b.factors[:], 0, 1, rows, ld, k.NR, 1, b.y[start:], 0, false)
	}
}

// reflectColumn turns what sweep left into the reflection u, and y into aᵀ·u.
func (b *bidiagonalisation) reflectColumn(i int) (beta, tau float64) {
	n := b.a.Rows
	u, y := b.u[i:n], b.y[i:n]
	alpha := u[0]
	beta, tau = householder(u)
	if divisor := alpha - beta; math.Abs(divisor) >= 0x1p-500 {
		k := kernels()
		k.Scale(y, y, 1/divisor)
		k.Axpy(y, b.a.Row(i)[i:], 1)
	} else if tau != 0 { // the sum may have underflowed
		linalg.Gemv(blas.Trans, 1, from(b.a, i, i), u, 0, y, nil)
	}
	return beta, tau
}
