package decomp

import (
	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/num/linalg"
)

// delayedSteps is how many steps of a reduction share one update of the matrix.
const delayedSteps = 16

// A delayed is the matrix a − pᵀ·q, where p and q have a few rows. A reduction
// adds two at each step, and subtracts their product only now and then.
type delayed struct {
	a, p, q matrix
	weights []float64 // scratch, one for each row of p
}

func newDelayed(a matrix) *delayed {
	rows := 2 * min(delayedSteps, a.Rows)
	d := &delayed{a: a, p: newMatrix(rows, a.Rows), q: newMatrix(rows, a.Cols), weights: make([]float64, rows)}
	d.forget()
	return d
}

func (d *delayed) forget() { d.p.Rows, d.q.Rows = 0, 0 }

// full reports whether there is no room for another step.
func (d *delayed) full() bool { return d.p.Rows+2 > len(d.weights) }

// add appends x to p and y to q.
func (d *delayed) add(x, y []float64) {
	d.p.Rows++
	d.q.Rows++
	copy(d.p.Row(d.p.Rows-1), x)
	copy(d.q.Row(d.q.Rows-1), y)
}

// correctLine subtracts from dst row i of pᵀ·q, from column first on. With p and
// q exchanged, it does so for a column.
func (d *delayed) correctLine(dst []float64, p, q matrix, i, first int) {
	if p.Rows > 0 {
		k := kernels()
		k.Gemm(1, q.Cols-first, p.Rows, -1, p.Data[i:], 0, p.Stride, q.Data[first:], q.Stride, k.NR, 1, dst[first:], 0, false)
	}
}

// correctProduct subtracts xᵀ·pᵀ·q from dst, from element first on. Before that
// element x is zero.
func (d *delayed) correctProduct(dst, x []float64, p, q matrix, first int) {
	if p.Rows > 0 {
		weights := d.weights[:p.Rows]
		linalg.Gemv(blas.NoTrans, 1, from(p, 0, first), x[first:p.Cols], 0, weights, nil)
		d.correctLine(dst, linalg.Column(weights), q, 0, first)
	}
}
