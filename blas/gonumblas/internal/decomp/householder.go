package decomp

import (
	"math"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/num/linalg"
)

// householder overwrites x with the v, starting with 1, for which I − tau·v·vᵀ
// takes x to (beta, 0, …, 0). Signs are LAPACK's, and tau is 0 if x is so already.
func householder(x []float64) (beta, tau float64) {
	alpha, tail := x[0], x[1:]
	length := linalg.Norm(tail)
	if length == 0 {
		x[0] = 1
		return alpha, 0
	}
	beta = -math.Copysign(math.Hypot(alpha, length), alpha)
	scale := 1.0
	switch size := math.Abs(beta); {
	case size < 0x1p-960: // a subnormal beta has too few digits to keep v's length
		scale = 0x1p200
	case size > 0x1p1020 && size <= math.MaxFloat64: // alpha − beta could overflow
		scale = 0x1p-8
	}
	if scale != 1 {
		kernels().Scale(x, x, scale)
		beta, tau = householder(x)
		return beta / scale, tau
	}
	x[0] = 1
	linalg.Divide(tail, alpha-beta)
	return beta, (beta - alpha) / beta
}

// A block is a product of reflections, H₀·H₁·… = I − vᵀ·t·v. Row i of v is the
// vector of Hᵢ, written out with its i zeros and its 1, and t is upper triangular.
type block struct {
	v, t          matrix
	first, second matrix // scratch
}

// newBlock returns room for n reflections of the given length.
func newBlock(n, length int) *block { return &block{v: newMatrix(n, length), t: newMatrix(n, n)} }

// start drops all reflections, and sets the length of the next ones.
func (b *block) start(length int) {
	b.v.Rows, b.v.Cols = 0, length
	b.t.Rows, b.t.Cols = 0, 0
}

// next returns the room for the vectors of n more reflections.
func (b *block) next(n int) matrix {
	v := b.v
	v.Rows += n
	return linalg.Rows(v, b.v.Rows, n)
}

// extend takes in the reflections that were written to next.
func (b *block) extend(tau []float64) {
	added := b.next(len(tau))
	old := b.v.Rows
	n := old + len(tau)
	b.v.Rows, b.t.Rows, b.t.Cols = n, n, n
	products := linalg.Resize(&b.first, n, len(tau))
	blas.Gemm(blas.NoTrans, blas.Trans, 1, b.v, added, 0, products, nil)
	columns := linalg.Resize(&b.second, len(tau), n)
	linalg.Transpose(columns, products)
	k := kernels()
	for j := old; j < n; j++ {
		column := columns.Row(j - old)
		for i := range j {
			row := b.t.Row(i)
			row[j] = -tau[j-old] * k.Dot(row[i:j], column[i:j])
		}
		b.t.Row(j)[j] = tau[j-old]
	}
}

// apply multiplies c by the block or its transpose, from the given side.
func (b *block) apply(side linalg.Side, trans blas.Transpose, c matrix) {
	n := b.v.Rows
	if side == linalg.Left {
		w, tw := linalg.Resize(&b.first, n, c.Cols), linalg.Resize(&b.second, n, c.Cols)
		blas.Gemm(blas.NoTrans, blas.NoTrans, 1, b.v, c, 0, w, nil)
		blas.Gemm(trans, blas.NoTrans, 1, b.t, w, 0, tw, nil)
		blas.Gemm(blas.Trans, blas.NoTrans, -1, b.v, tw, 1, c, nil)
		return
	}
	w, tw := linalg.Resize(&b.first, n, c.Rows), linalg.Resize(&b.second, n, c.Rows)
	blas.Gemm(blas.NoTrans, blas.Trans, 1, b.v, c, 0, w, nil)
	blas.Gemm(!trans, blas.NoTrans, 1, b.t, w, 0, tw, nil)
	blas.Gemm(blas.Trans, blas.NoTrans, -1, tw, b.v, 1, c, nil)
}
