package gemm

import "github.com/arcgp/arcgp/internal/num/microkernel"

// scratch is one goroutine's room for copies of the operands.
type scratch[T microkernel.Float] struct{ a, b, columns []T }

// byTiles computes part of C with the Gemm micro-kernel. Its blocks are Goto's
// scheme mirrored for row-major storage, which spares packing A unless A is
// transposed.
func (p *Product[T]) byTiles(k *microkernel.Set[T], row, col, rows, cols int) {
	tuning := &k.Tuning.Tiles
	size := microkernel.Size[T]()
	kc := microkernel.Even(p.K, tuning.DepthBytes/size, 1)
	ragged := 0
	if col+cols == p.N {
		ragged = p.ragged(k, kc)
	}
	if ragged == cols { // a task that has only those
		p.byDots(k, row, col, rows, cols, kc)
		return
	}
	cols -= ragged
	nc := microkernel.Even(cols, tuning.Cols, k.NR)
	packA, packB := p.packing(k, rows, cols, kc)
	var s *scratch[T]
	if packA || packB || ragged > 0 {
		free := &storeOf[T]().scratch
		s = free.Get()
		defer free.Put(s)
	}
	for j := col; j < col+cols; j += nc {
		n := min(nc, col+cols-j)
		beta := p.Beta
		for l := 0; l < p.K; l += kc {
			depth := min(kc, p.K-l)
			b := p.B.from(l, j)
			ldb, psb := p.B.RowStride, k.NR
			if packB {
				b = microkernel.Room(&s.b, depth*microkernel.RoundUp(n, k.NR))
				ldb, psb = k.NR, depth*k.NR
				Pack(k, b, p.B, l, j, depth, n)
			}
			var edge columnBlock[T]
			if ragged > 0 && j+n == col+cols {
				edge = p.columns(k, s, l, j+n, depth, ragged)
			}
			for i := row; i < row+rows; {
				m := row + rows - i
				if m > tuning.Rows+tuning.RowUnit {
					m = tuning.Rows
				}
				a := p.A.from(i, l)
				rsa, csa := p.A.RowStride, p.A.ColStride
				if packA {
					a, csa = copyColumns(&s.a, a, csa, m, depth)
				}
				k.Gemm(m, n, depth, p.Alpha, a, rsa, csa, b, ldb, psb, beta, p.C[i*p.LDC+j:], p.LDC, false)
				if edge.cols > 0 {
					p.dots(k, &edge, i, m)
				}
				i += m
			}
			beta = 1
		}
	}
}

// packing reports which operands are worth copying, for a rows×cols part of C
// in blocks kc deep. A transposed B is always copied.
func (p *Product[T]) packing(k *microkernel.Set[T], rows, cols, kc int) (packA, packB bool) {
	packA = p.A.ColStride != 1 && CopiesA(k, cols, kc, p.A.ColStride)
	packB = p.B.ColStride != 1 || PacksB(k, rows, kc, p.B.RowStride)
	return packA, packB
}

// CopiesA reports whether a transposed A with the given stride is worth copying, for so
// many columns of C in blocks of the given depth.
func CopiesA[T microkernel.Float](k *microkernel.Set[T], cols, depth, stride int) bool {
	return cols > 2*k.NR && depth*stride > k.Tuning.Tiles.UnpackedBytes/microkernel.Size[T]()
}

// PacksB reports whether a row-major B with the given stride is worth packing, for so
// many rows of C in blocks of the given depth.
func PacksB[T microkernel.Float](k *microkernel.Set[T], rows, depth, stride int) bool {
	tuning := &k.Tuning.Tiles
	limit := tuning.UnpackedBytes
	if stride%k.Lanes == 0 {
		limit = tuning.UnpackedAlignedBytes
	}
	return rows > tuning.UnpackedRows && depth*stride > limit/microkernel.Size[T]()
}

// Pack copies the depth×n block of b at (l, j) into strips of NR columns.
func Pack[T microkernel.Float](k *microkernel.Set[T], dst []T, b Operand[T], l, j, depth, n int) {
	if b.ColStride == 1 {
		k.Pack(depth, n, b.from(l, j), b.RowStride, dst)
		return
	}
	for q := 0; q < n; q += k.NR {
		Transpose(k, min(k.NR, n-q), depth, b.from(l, j+q), b.ColStride, dst[q*depth:], k.NR)
	}
}

// copyColumns moves the m×depth block of a transposed A into *buf, where its
// columns share no cache set.
func copyColumns[T microkernel.Float](buf *[]T, a []T, csa, m, depth int) (dst []T, stride int) {
	stride = microkernel.OddStride[T](m)
	dst = microkernel.Room(buf, depth*stride)
	for l := range depth {
		copy(dst[l*stride:][:m], a[l*csa:])
	}
	return dst, stride
}

// Transpose sets dst[j*ldd+i] = src[i*lds+j] for the m×n matrix src.
func Transpose[T microkernel.Float](k *microkernel.Set[T], m, n int, src []T, lds int, dst []T, ldd int) {
	whole := m - m%microkernel.RowGroup
	if whole > 0 {
		k.Transpose(whole, n, src, lds, dst, ldd)
	}
	for i := whole; i < m; i++ {
		for j, v := range src[i*lds:][:n] {
			dst[j*ldd+i] = v
		}
	}
}
