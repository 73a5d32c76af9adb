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
	dots := p.N * (tuning.SumCost + tuning.VectorCost*depth/k.Lanes)
	tiles := depth * max(tuning.LatencyCost, tuning.TileCost*microkernel.CeilDiv(p.N, k.Lanes))
	return dots < tiles
}

// byDots computes part of C as dot products of A's rows with B's columns.
func (p *Product[T]) byDots(k *microkernel.Set[T], row, col, rows, cols int) {
	tuning := &k.Tuning.Dots
	ldt := tuning.Rows + microkernel.RowGroup
	free := &storeOf[T]().scratch
	s := free.Get()
	defer free.Put(s)
	kc := microkernel.Even(p.K, tuning.Depth, k.Lanes)
	sums := room(&s.a, cols*ldt)
	beta := p.Beta
	for l := 0; l < p.K; l += kc {
		depth := min(kc, p.K-l)
		last := l+depth == p.K
		b, ldb := p.B.from(l, col), p.B.ColStride
		if p.B.RowStride != 1 {
			columns := room(&s.b, cols*kc)
			Transpose(k, depth, cols, b, p.B.RowStride, columns, kc)
			b, ldb = columns, kc
		}
		for i := row; i < row+rows; i += tuning.Rows {
			m := min(tuning.Rows, row+rows-i)
			whole := m - m%microkernel.RowGroup
			if whole > 0 {
				k.Dots(whole, cols, depth, p.A.from(i, l), p.A.RowStride, b, ldb, sums, ldt)
			}
			for r := whole; r < m; r++ { // a stride of zero makes a group of one row
				k.Dots(microkernel.RowGroup, cols, depth, p.A.from(i+r, l), 0, b, ldb, sums[r:], ldt)
			}
			for j := range cols {
				update(p.C[i*p.LDC+col+j:], p.LDC, sums[j*ldt:][:m], p.Alpha, beta, p.ReLU && last)
			}
		}
		beta = 1
	}
	p.finish(row, col, rows, cols)
}

// update folds sums into one column of C.
func update[T microkernel.Float](c []T, ldc int, sums []T, alpha, beta T, relu bool) {
	for i, v := range sums {
		v *= alpha
		if beta != 0 {
			v += beta * c[i*ldc]
		}
		if relu {
			v = max(v, 0)
		}
		c[i*ldc] = v
	}
}
