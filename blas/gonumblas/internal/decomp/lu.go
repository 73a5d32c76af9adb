package decomp

import (
	"math"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/num/linalg"
	"github.com/arcgp/arcgp/internal/num/microkernel"
)

// luPanel is the most columns that are eliminated one at a time.
const luPanel = 16

// LU overwrites a with L and U, by elimination with partial pivoting. Step i
// exchanged rows i and pivots[i]. LU reports whether no pivot is zero.
func LU(a matrix, pivots []int) (ok bool) {
	n := min(a.Rows, a.Cols)
	e := elimination{a: a, pivots: pivots, panel: newMatrix(min(n, luPanel), a.Rows), spare: make([]float64, a.Cols)}
	e.factorise(0, n)
	if a.Cols > n {
		e.update(0, n, a.Cols-n)
	}
	return !e.singular
}

// An elimination is a call of LU. It exchanges whole rows as soon as it knows a
// pivot, since those are contiguous.
type elimination struct {
	a        matrix
	pivots   []int
	singular bool
	panel    matrix    // a few columns, as rows
	spare    []float64 // a row
}

// factorise eliminates n columns from first on, by halves.
func (e *elimination) factorise(first, n int) {
	if n <= luPanel {
		e.factorisePanel(first, n)
		return
	}
	h := microkernel.RoundUp(n/2, luPanel)
	e.factorise(first, h)
	e.update(first, h, n-h)
	e.factorise(first+h, n-h)
}

// update applies the n eliminated columns from first on to the next cols.
func (e *elimination) update(first, n, cols int) {
	a := from(e.a, first, first)
	below := a.Rows - n
	u := linalg.View(a, 0, n, n, cols)
	linalg.Trsm(linalg.Left, blas.NoTrans, 1, unitLower(linalg.View(a, 0, 0, n, n)), u, nil)
	blas.Gemm(blas.NoTrans, blas.NoTrans, -1, linalg.View(a, n, 0, below, n), u, 1, linalg.View(a, n, n, below, cols), nil)
}

func unitLower(a matrix) linalg.Triangle[float64] {
	return linalg.Triangle[float64]{Matrix: a, Unit: true}
}

// factorisePanel brings each column up to date just before it is needed.
func (e *elimination) factorisePanel(first, n int) {
	k := kernels()
	m := e.a.Rows - first
	stored := linalg.View(e.a, first, first, m, n)
	panel := linalg.View(e.panel, 0, 0, n, m)
	linalg.Transpose(panel, stored)
	l, ld := panel.Data, panel.Stride
	for j := range n {
		column := panel.Row(j)
		for p := range j {
			for i := p + 1; i < j; i++ {
				column[i] -= column[p] * l[p*ld+i]
			}
		}
		if j > 0 {
			k.Gemm(1, m-j, j, -1, column, 0, 1, l[j:], ld, k.NR, 1, column[j:], 0, false)
		}
		pivot := j + largest(column[j:])
		e.pivots[first+j] = first + pivot
		if column[pivot] == 0 {
			e.singular = true
			continue
		}
		for c := range n {
			l[c*ld+j], l[c*ld+pivot] = l[c*ld+pivot], l[c*ld+j]
		}
		e.exchange(first+j, first+pivot)
		linalg.Divide(column[j+1:], column[j])
	}
	linalg.Transpose(stored, panel)
}

func (e *elimination) exchange(i, j int) {
	if i != j {
		copy(e.spare, e.a.Row(i))
		copy(e.a.Row(i), e.a.Row(j))
		copy(e.a.Row(j), e.spare)
	}
}

// largest returns the index of the first element of the greatest size.
func largest(x []float64) (index int) {
	size := math.Abs(x[0])
	for i, v := range x {
		if math.Abs(v) > size {
			index, size = i, math.Abs(v)
		}
	}
	return index
}

// InvertLU overwrites what LU left in the square matrix a with the inverse of
// the original. If a pivot is zero, it returns false and changes nothing.
func InvertLU(a matrix, pivots []int) (ok bool) {
	n := a.Rows
	for i := range n {
		if a.Row(i)[i] == 0 {
			return false
		}
	}
	l := newMatrix(n, n)
	for i := range n {
		copy(l.Row(i), a.Row(i)[:i])
		clear(a.Row(i)[:i])
	}
	linalg.Invert(linalg.Triangle[float64]{Matrix: a, Upper: true}, nil)
	linalg.Trsm(linalg.Right, blas.NoTrans, 1, unitLower(l), a, nil)
	for i := range n {
		row := a.Row(i)
		for j := n - 1; j >= 0; j-- {
			row[j], row[pivots[j]] = row[pivots[j]], row[j]
		}
	}
	return true
}
