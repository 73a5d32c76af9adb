package gemm

import "github.com/arcgp/arcgp/internal/num/microkernel"

// scratch is one goroutine's room for copies of the operands.
type scratch[T microkernel.Float] struct{ a, b []T }

// room returns *buf with length n, and replaces it if it is too short.
func room[T microkernel.Float](buf *[]T, n int) []T {
	if len(*buf) < n {
		*buf = microkernel.Aligned[T](n + n/2)
	}
	return (*buf)[:n]
}

// byTiles computes part of C with the Gemm micro-kernel. Its blocks are Goto's
// scheme mirrored for row-major storage, which spares packing A unless A is
// transposed.
func (p *Product[T]) byTiles(k *microkernel.Set[T], row, col, rows, cols int) {
	tuning := &k.Tuning.Tiles
	size := microkernel.Size[T]()
	kc := microkernel.Even(p.K, tuning.DepthBytes/size, 1)
	nc := microkernel.Even(cols, tuning.Cols, k.NR)
	limit := tuning.UnpackedBytes
	if p.B.RowStride%k.Lanes == 0 {
		limit = tuning.UnpackedAlignedBytes
	}
	packB := p.B.ColStride != 1 || rows > tuning.UnpackedRows && kc*p.B.RowStride > limit/size
	packA := p.A.ColStride != 1 && cols > 2*k.NR && kc*p.A.ColStride > tuning.UnpackedBytes/size
	var s *scratch[T]
	if packA || packB {
		free := &storeOf[T]().scratch
		s = free.Get()
		defer free.Put(s)
	}
	for j := col; j < col+cols; j += nc {
		n := min(nc, col+cols-j)
		for l, beta := 0, p.Beta; l < p.K; l, beta = l+kc, 1 {
			depth := min(kc, p.K-l)
			last := l+depth == p.K
			b, ldb, psb := p.B.from(l, j), p.B.RowStride, k.NR
			if packB {
				b, ldb, psb = room(&s.b, depth*microkernel.RoundUp(n, k.NR)), k.NR, depth*k.NR
				Pack(k, b, p.B, l, j, depth, n)
			}
			for i := row; i < row+rows; {
				m := row + rows - i
				if m > tuning.Rows+tuning.RowUnit {
					m = tuning.Rows
				}
				a, rsa, csa := p.A.from(i, l), p.A.RowStride, p.A.ColStride
				if packA {
					a, csa = copyColumns(&s.a, a, csa, m, depth)
				}
				k.Gemm(m, n, depth, p.Alpha, a, rsa, csa, b, ldb, psb, beta, p.C[i*p.LDC+j:], p.LDC, p.ReLU && last)
				if last {
					p.finish(i, j, m, n)
				}
				i += m
			}
		}
	}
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
// columns are an odd number of cache lines apart and so share no cache set.
func copyColumns[T microkernel.Float](buf *[]T, a []T, csa, m, depth int) (dst []T, stride int) {
	line := 64 / microkernel.Size[T]()
	stride = (microkernel.CeilDiv(m, line) | 1) * line
	dst = room(buf, depth*stride)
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
