package decomp

import (
	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/num/linalg"
	"github.com/arcgp/arcgp/internal/num/microkernel"
)

// tridiagonalise reduces a symmetric matrix to Qᵀ·A·Q, with the diagonal d and
// the off-diagonal e, where Q is diag(1, q). It overwrites a, which holds A's
// upper triangle and is zero elsewhere, and whose order is rounded up to a line.
func tridiagonalise(a matrix, d, e []float64) (q Reflections) {
	k := kernels()
	n := len(d)
	tau := make([]float64, n-1)
	rest := newDelayed(linalg.View(a, 0, 0, n, n))
	vectors := newMatrix(2, a.Cols)
	v, w := vectors.Row(0), vectors.Row(1)
	for i := range n {
		if rest.full() {
			trailing := linalg.Triangle[float64]{Matrix: from(rest.a, i, i), Upper: true}
			linalg.Gemmt(blas.Trans, blas.NoTrans, -1, from(rest.p, 0, i), from(rest.q, 0, i), 1, trailing, nil)
			rest.forget()
		}
		row := rest.a.Row(i)
		rest.correctLine(row, rest.p, rest.q, i, i)
		d[i] = row[i]
		if i == n-1 {
			break
		}
		next := i + 1
		e[i], tau[i] = householder(row[next:])
		v[i] = 0
		copy(v[next:], row[next:])
		symmetricProduct(w, a, v, next)
		rest.correctProduct(w, v, rest.p, rest.q, next)
		k.Scale(w[next:], w[next:], tau[i])
		k.Axpy(w[next:], v[next:], -tau[i]/2*k.Dot(w[next:], v[next:]))
		rest.add(v, w)
		rest.add(w, v)
	}
	return Reflections{Vectors: linalg.View(a, 0, 1, n-1, n-1), Tau: tau, inRows: true}
}

// symmetricProduct sets y to A·x from element first on, before which x is zero.
// The zeros that tridiagonalise asks for let every row start on a cache line.
func symmetricProduct(y []float64, a matrix, x []float64, first int) {
	const group = microkernel.RowGroup
	k := kernels()
	ld := a.Stride
	clear(y[first-first%line:])
	for i := first - first%group; i < a.Rows; i += group {
		j := i - i%line
		rows := a.Data[i*ld+j:]
		d0, d1, d2, d3 := k.DotAxpy(y[j:], x[j:], rows, rows[ld:], rows[2*ld:], rows[3*ld:], x[i], x[i+1], x[i+2], x[i+3])
		for r, dot := range [group]float64{d0, d1, d2, d3} {
			y[i+r] += dot - a.Data[(i+r)*(ld+1)]*x[i+r] // the diagonal came in twice
		}
	}
}
