package linalg

import (
	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/num/microkernel"
	"github.com/arcgp/arcgp/internal/num/pool"
	"github.com/arcgp/arcgp/internal/num/simd"
)

// A Triangle is one half of a square matrix, diagonal included. The other half
// is never written, and affects no result.
type Triangle[T blas.Float] struct {
	blas.Matrix[T]
	Upper bool
	Unit  bool // Trsm and Trmm take the diagonal to be 1 and do not read it
}

// Lower returns the lower triangle of a.
func Lower[T blas.Float](a blas.Matrix[T]) Triangle[T] { return Triangle[T]{Matrix: a} }

// block returns the triangle of order n that starts at element i of the diagonal.
func (a Triangle[T]) block(i, n int) Triangle[T] {
	a.Matrix = View(a.Matrix, i, i, n, n)
	return a
}

// row returns the part of row i that is in the triangle.
func (a Triangle[T]) row(i int) []T {
	if a.Upper {
		return a.Data[i*a.Stride:][i:a.Cols]
	}
	return a.Data[i*a.Stride:][:i+1]
}

// quarters halves a into two triangles and the block between them. That block
// is stored transposed, as trans says, if a is an upper triangle.
func (a Triangle[T]) quarters() (first, second Triangle[T], corner blas.Matrix[T], trans blas.Transpose) {
	n := a.Rows
	h := half[T](n)
	trans = blas.Transpose(a.Upper)
	return a.block(0, h), a.block(h, n-h), opView(trans, a.Matrix, h, 0, n-h, h), trans
}

// copyFrom sets a to the same triangle of src.
func (a Triangle[T]) copyFrom(src blas.Matrix[T]) {
	from := Triangle[T]{Matrix: src, Upper: a.Upper}
	for i := range a.Rows {
		copy(a.row(i), from.row(i))
	}
}

// A Side says on which side of a product the triangle stands.
type Side bool

// The two sides.
const (
	Left  Side = false
	Right Side = true
)

// Trsm sets b to alpha·op(a)⁻¹·b on the Left, or alpha·b·op(a)⁻¹ on the Right.
//
// It substitutes and never inverts a block, so it is backward stable however
// ill-conditioned a is. If alpha is 0, neither a nor b is read.
func Trsm[T blas.Float](side Side, tA blas.Transpose, alpha T, a Triangle[T], b blas.Matrix[T], o *blas.Options) {
	triangular[T]{a: a, b: b, trans: tA, side: side, solve: true}.start(alpha, o)
}

// Trmm sets b to alpha·op(a)·b on the Left, or alpha·b·op(a) on the Right.
// If alpha is 0, neither a nor b is read.
func Trmm[T blas.Float](side Side, tA blas.Transpose, alpha T, a Triangle[T], b blas.Matrix[T], o *blas.Options) {
	triangular[T]{a: a, b: b, trans: tA, side: side}.start(alpha, o)
}

// A triangular is a product with a triangle, or with its inverse.
type triangular[T blas.Float] struct {
	a     Triangle[T]
	b     blas.Matrix[T]
	trans blas.Transpose
	side  Side
	solve bool
}

func (p triangular[T]) start(alpha T, o *blas.Options) {
	n := order(p.a.Matrix)
	if p.side == Left {
		mustBe(p.b, n, p.b.Cols)
	} else {
		mustBe(p.b, p.b.Rows, n)
	}
	Scale(p.b, alpha)
	if alpha != 0 && p.b.Rows > 0 && p.b.Cols > 0 {
		p.run(o)
	}
}

// sides returns the number of right-hand sides.
func (p triangular[T]) sides() int {
	if p.side == Left {
		return p.b.Cols
	}
	return p.b.Rows
}

// part returns the problem of the diagonal block of order n at i.
func (p triangular[T]) part(i, n int) triangular[T] {
	p.a = p.a.block(i, n)
	p.b = opView(p.side == Right, p.b, i, 0, n, p.sides())
	return p
}

// forward reports whether later unknowns depend on earlier ones.
func (p triangular[T]) forward() bool {
	return (p.a.Upper == bool(p.trans)) == (p.side == Left)
}

// split halves the triangle. It returns the half that stands alone and the
// half that depends on it, in the order in which to apply them.
func (p triangular[T]) split() (first, second triangular[T]) {
	n := p.a.Rows
	h := half[T](n)
	if p.forward() == p.solve {
		return p.part(0, h), p.part(h, n-h)
	}
	return p.part(h, n-h), p.part(0, h)
}

// couple applies the off-diagonal block between the halves of split.
func (p triangular[T]) couple(first, second blas.Matrix[T], o *blas.Options) {
	_, _, corner, _ := p.a.quarters()
	sign := T(1)
	from, to := second, first
	if p.solve {
		sign = -1
		from, to = first, second
	}
	switch {
	case p.side == Left && p.b.Stride == 1:
		Gemv(p.trans, sign, corner, from.Data, 1, to.Data, o)
	case p.side == Left:
		blas.Gemm(p.trans, blas.NoTrans, sign, corner, from, 1, to, o)
	default:
		blas.Gemm(blas.NoTrans, p.trans, sign, from, corner, 1, to, o)
	}
}

func (p triangular[T]) run(o *blas.Options) {
	n := p.a.Rows
	block := blockOrder[T]()
	if n > block {
		first, second := p.split()
		first.run(o)
		p.couple(first.b, second.b, o)
		second.run(o)
		return
	}
	strips := microkernel.CeilDiv(p.sides(), block)
	t := threads[T](o, float64(n*n/2)*float64(p.sides()))
	if t != 1 && strips > 1 {
		p.runParallel(t, strips)
		return
	}
	for i := range strips {
		p.strip(i)
	}
}

func (p triangular[T]) runParallel(threads, strips int) {
	pool.For(threads, strips, func(i, _ int) { p.strip(i) })
}

// strip applies the triangle to the i'th group of right-hand sides. Those of
// the Right side are transposed first, so that they too lie across the lanes.
func (p triangular[T]) strip(i int) {
	n := p.a.Rows
	block := blockOrder[T]()
	width := min(block, p.sides()-i*block)
	b := opView(p.side == Right, p.b, 0, i*block, n, width)
	if p.side == Left && b.Stride == 1 {
		p.a.applyToVector(p.trans, p.b.Data[:n], p.solve)
		return
	}
	if p.side == Left && b.Stride <= 4*block {
		p.b = b
		p.sweep()
		return
	}
	s := borrow[T]()
	defer s.release()
	p.b = scratchBlock(s.first, n, width)
	if p.side == Left {
		Copy(p.b, b)
		p.sweep()
		Copy(b, p.b)
		return
	}
	p.side = Left
	p.trans = !p.trans
	Transpose(p.b, b)
	p.sweep()
	Transpose(b, p.b)
}

// sweep does the work of the Left side, a register tile's height at a time.
// Rows outside the tile contribute in one call; those inside, row by row.
func (p triangular[T]) sweep() {
	k := simd.Kernels[T]()
	a, n := p.a.Data, p.a.Rows
	b, ldb := p.b.Data, p.b.Stride
	width := p.b.Cols
	down, across := strides(p.trans, p.a.Matrix)
	forward := p.forward()
	downwards := forward == p.solve

	// update sets the m rows at i to beta times themselves plus alpha times
	// what they owe to the other rows of [lo, hi).
	update := func(i, m, lo, hi int, alpha, beta T) {
		if forward {
			hi = i
		} else {
			lo = i + m
		}
		if lo < hi {
			k.Gemm(m, width, hi-lo, alpha, a[i*down+lo*across:], down, across, b[lo*ldb:], ldb, k.NR, beta, b[i*ldb:], ldb, false)
		} else if beta != 1 {
			row := b[i*ldb:][:width]
			k.Scale(row, row, beta)
		}
	}
	for done := 0; done < n; done += k.MR {
		m := min(k.MR, n-done)
		top := done
		if !downwards {
			top = n - done - m
		}
		if p.solve {
			update(top, m, 0, n, -1, 1)
		}
		for step := range m {
			i := top + step
			if !downwards {
				i = top + m - 1 - step
			}
			diagonal := T(1)
			if !p.a.Unit {
				diagonal = a[i*(down+across)]
			}
			switch {
			case !p.solve:
				update(i, 1, top, top+m, 1, diagonal)
			case moderate(diagonal):
				update(i, 1, top, top+m, -1/diagonal, 1/diagonal)
			default:
				update(i, 1, top, top+m, -1, 1)
				Divide(b[i*ldb:][:width], diagonal)
			}
		}
		if !p.solve {
			update(top, m, 0, n, 1, 1)
		}
	}
}
