package linalg

import (
	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/num/gemm"
	"github.com/arcgp/arcgp/internal/num/microkernel"
	"github.com/arcgp/arcgp/internal/num/pool"
	"github.com/arcgp/arcgp/internal/num/simd"
)

// Syrk sets the triangle c to that of alpha·op(a)·op(a)ᵀ + beta·c.
func Syrk[T blas.Float](tA blas.Transpose, alpha T, a blas.Matrix[T], beta T, c Triangle[T], o *blas.Options) {
	Gemmt(tA, !tA, alpha, a, a, beta, c, o)
}

// Gemmt sets the triangle c to that of alpha·op(a)·op(b) + beta·c.
// If alpha is 0, a and b are not read; if beta is 0, c is not.
func Gemmt[T blas.Float](tA, tB blas.Transpose, alpha T, a, b blas.Matrix[T], beta T, c Triangle[T], o *blas.Options) {
	n := order(c.Matrix)
	_, k := dims(tA, a)
	rows, cols := dims(tA, blas.Matrix[T]{Rows: n, Cols: k})
	mustBe(a, rows, cols)
	rows, cols = dims(tB, blas.Matrix[T]{Rows: k, Cols: n})
	mustBe(b, rows, cols)
	if n == 0 {
		return
	}
	size := microkernel.Even(n, blockOrder[T](), 16)
	p := halfProduct[T]{tA: tA, tB: tB, alpha: alpha, beta: beta, a: a, b: b, c: c, k: k, size: size}
	blocks := microkernel.CeilDiv(n, p.size)
	t := threads[T](o, float64(n*p.size/2)*float64(k))
	if t != 1 && blocks > 1 {
		p.diagonalsParallel(t, blocks)
	} else {
		for i := range blocks {
			p.diagonal(i)
		}
	}
	p.corners(0, n, o)
}

// A halfProduct is a call of Gemmt, with c cut into square blocks.
type halfProduct[T blas.Float] struct {
	tA, tB      blas.Transpose
	alpha, beta T
	a, b        blas.Matrix[T]
	c           Triangle[T]
	k, size     int
}

// corners computes the blocks off the diagonal in rows and columns [lo, hi).
func (p *halfProduct[T]) corners(lo, hi int, o *blas.Options) {
	if hi-lo <= p.size {
		return
	}
	mid := lo + microkernel.CeilDiv(hi-lo, p.size)/2*p.size
	i, j := mid, lo
	m, n := hi-mid, mid-lo
	if p.c.Upper {
		i, j = j, i
		m, n = n, m
	}
	blas.Gemm(p.tA, p.tB, p.alpha, opView(p.tA, p.a, i, 0, m, p.k), opView(p.tB, p.b, 0, j, p.k, n),
		p.beta, View(p.c.Matrix, i, j, m, n), o)
	p.corners(lo, mid, o)
	p.corners(mid, hi, o)
}

// diagonalsParallel takes p by value, so that only this path moves it to the heap.
func (p halfProduct[T]) diagonalsParallel(threads, blocks int) {
	pool.For(threads, blocks, func(i, _ int) { p.diagonal(i) })
}

// diagonal computes one block on the diagonal. Register tiles overhang the
// triangle, so they are summed in scratch.
func (p *halfProduct[T]) diagonal(block int) {
	first := block * p.size
	n := min(p.size, p.c.Rows-first)
	c := p.c.block(first, n)
	if p.alpha == 0 || p.k == 0 {
		for i := range n {
			scale(c.row(i), p.beta)
		}
		return
	}
	s := borrow[T]()
	defer s.release()
	k := simd.Kernels[T]()
	sums := Triangle[T]{Matrix: scratchBlock(s.first, n, n), Upper: c.Upper}
	down, across := strides(p.tA, p.a)
	b := gemm.Operand[T]{Data: p.b.Data}
	b.RowStride, b.ColStride = strides(p.tB, p.b)
	step := microkernel.Even(p.k, len(s.second)/microkernel.RoundUp(n, k.NR), 1)
	var beta T
	for l := 0; l < p.k; l += step {
		depth := min(step, p.k-l)
		gemm.Pack(k, s.second, b, l, first, depth, n)
		for i := 0; i < n; i += k.MR {
			m := min(k.MR, n-i)
			lo, hi := 0, min(n, microkernel.RoundUp(i+m, k.Lanes))
			if c.Upper {
				lo, hi = i-i%k.NR, n
			}
			k.Gemm(m, hi-lo, depth, p.alpha, p.a.Data[(first+i)*down+l*across:], down, across,
				s.second[lo*depth:], k.NR, depth*k.NR, beta, sums.Data[i*sums.Stride+lo:], sums.Stride, false)
		}
		beta = 1
	}
	for i := range n {
		row := c.row(i)
		if p.beta == 0 {
			copy(row, sums.row(i))
		} else {
			scale(row, p.beta)
			k.Axpy(row, sums.row(i), 1)
		}
	}
}
