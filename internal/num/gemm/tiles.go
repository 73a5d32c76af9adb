package gemm

import "github.com/arcgp/arcgp/internal/num/microkernel"

// The cache blocks. A strip of MR rows of A stays in L1 while it meets a block
// of B, which stays in L2. That is Goto's scheme mirrored for row-major
// storage, and it spares packing A unless A is transposed. On Zen 3, blocks of
// 1024 bytes by 256 columns, and of 2048 by 96 or 128, lose up to 8% to these at
// 1024³ and 1000×500×784. The micro-kernel's prefetching follows their ratio.
const (
	blockKBytes = 1536 // of one row of A
	blockN      = 128  // with blockKBytes, three eighths of a 512 KiB L2
	blockM      = 96   // bounds an assembly call to about 0.1 ms
	rowUnit     = 12   // a multiple of every MR and of RowGroup
)

// Copying an operand does not pay if its block spans little memory, or if few
// strips of A read it. On Zen 3, leaving B in place gains 10% at 64³ and 15% at
// 24×200×200, and loses 20% at 784×500×1000. It loses as much at 500×50×1000,
// whose vectors straddle cache lines, hence the two limits.
const (
	unpackedBytes        = 48 << 10
	unpackedAlignedBytes = 192 << 10 // for rows a whole number of vectors apart
	unpackedRows         = 24
)

// scratch is one goroutine's room for copies of the operands.
type scratch[T microkernel.Float] struct{ a, b []T }

// room returns *buf with length n, and replaces it if it is too short.
func room[T microkernel.Float](buf *[]T, n int) []T {
	if len(*buf) < n {
		*buf = microkernel.Aligned[T](n + n/2)
	}
	return (*buf)[:n]
}

// byTiles computes part of C with the Gemm micro-kernel.
func (p *Product[T]) byTiles(k *microkernel.Set[T], row, col, rows, cols int) {
	size := microkernel.Size[T]()
	kc := microkernel.Even(p.K, blockKBytes/size, 1)
	nc := microkernel.Even(cols, blockN, k.NR)
	limit := unpackedBytes
	if p.B.RowStride%k.Lanes == 0 {
		limit = unpackedAlignedBytes
	}
	packB := p.B.ColStride != 1 || rows > unpackedRows && kc*p.B.RowStride > limit/size
	packA := p.A.ColStride != 1 && cols > 2*k.NR && kc*p.A.ColStride > unpackedBytes/size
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
				if m > blockM+rowUnit {
					m = blockM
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
