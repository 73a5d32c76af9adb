package gemm

import "github.com/arcgp/arcgp/internal/num/microkernel"

// narrow reports whether C has so few columns, and A such long rows, that dot
// products beat tiles with idle lanes. It ignores M, so that a row of C has the
// same bits whatever rows come with it.
func (p *Product[T]) narrow(k *microkernel.Set[T]) bool {
	tuning := &k.Tuning.Dots
	if p.A.ColStride != 1 || p.N >= tuning.Vectors*k.Lanes {
		return false
	}
	depth := min(p.K, tuning.Depth)
	tiles := depth * max(tuning.LatencyCost, tuning.TileCost*microkernel.CeilDiv(p.N, k.Lanes))
	return p.N*dotCost(k, depth) < tiles
}

// ragged returns how many of C's last columns go through dot products, because
// they would leave most of a vector idle. Like narrow, it ignores M.
func (p *Product[T]) ragged(k *microkernel.Set[T], depth int) int {
	const margin = 2 // for reading A again
	cols := p.N % k.Lanes
	if p.A.ColStride != 1 || cols == p.N || margin*cols*dotCost(k, depth) >= depth*k.Tuning.Dots.TileCost {
		return 0
	}
	return cols
}

// dotCost returns the cost of one dot product, in the unit of the tuning.
func dotCost[T microkernel.Float](k *microkernel.Set[T], depth int) int {
	return k.Tuning.Dots.SumCost + k.Tuning.Dots.VectorCost*depth/k.Lanes
}

// byDots computes part of C as dot products of A's rows with B's columns, in
// blocks kc deep.
func (p *Product[T]) byDots(k *microkernel.Set[T], row, col, rows, cols, kc int) {
	tuning := &k.Tuning.Dots
	free := &storeOf[T]().scratch
	s := free.Get()
	defer free.Put(s)
	for l := 0; l < p.K; l += kc {
		b := p.columns(k, s, l, col, min(kc, p.K-l), cols)
		for i := row; i < row+rows; i += tuning.Rows {
			p.dots(k, &b, i, min(tuning.Rows, row+rows-i))
		}
	}
}

// A columnBlock is the depth×cols block of B at (l, col), column by column.
type columnBlock[T microkernel.Float] struct {
	l, col, depth, cols int
	data                []T
	stride              int
}

// columns returns a block of B, which it copies into s unless B is transposed.
func (p *Product[T]) columns(k *microkernel.Set[T], s *scratch[T], l, col, depth, cols int) columnBlock[T] {
	b := columnBlock[T]{l, col, depth, cols, p.B.from(l, col), p.B.ColStride}
	if p.B.RowStride != 1 {
		b.stride = microkernel.RoundUp(depth, k.Lanes)
		b.data = microkernel.Room(&s.columns, cols*b.stride)
		Transpose(k, depth, cols, p.B.from(l, col), p.B.RowStride, b.data, b.stride)
	}
	return b
}

// dots adds what b contributes to m rows of C, from the given one on.
func (p *Product[T]) dots(k *microkernel.Set[T], b *columnBlock[T], row, m int) {
	beta := p.Beta
	if b.l > 0 {
		beta = 1
	}
	c := p.C[row*p.LDC+b.col:]
	DotRows(k, m, b.cols, b.depth, p.Alpha, p.A.from(row, b.l), p.A.RowStride, b.data, b.stride, beta, c, p.LDC)
}

// DotRows is the micro-kernel GemmDots for any number of rows.
func DotRows[T microkernel.Float](k *microkernel.Set[T], m, n, depth int, alpha T, a []T, lda int, b []T, ldb int, beta T, c []T, ldc int) {
	whole := m - m%microkernel.RowGroup
	if whole > 0 {
		k.GemmDots(whole, n, depth, alpha, a, lda, b, ldb, beta, c, ldc)
	}
	for i := whole; i < m; i++ {
		k.GemmDots(microkernel.RowGroup, n, depth, alpha, a[i*lda:], 0, b, ldb, beta, c[i*ldc:], 0)
	}
}
