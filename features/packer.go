package features

import (
	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/num/fmap"
	"github.com/arcgp/arcgp/internal/num/gemm"
	"github.com/arcgp/arcgp/internal/num/microkernel"
	"github.com/arcgp/arcgp/internal/num/pool"
)

// A packer gives one goroutine the operands of its tiles, and copies those that
// would be slow to read in place. A copy is good until the next of its kind.
type packer[T blas.Float] struct {
	k           *microkernel.Set[T]
	readers     int // the rows of the result, each of which reads a whole panel
	depth       int // the terms that are summed at once
	panelBuffer []T
	xBuffer     []T
}

var (
	packers32 pool.Free[packer[float32]]
	packers64 pool.Free[packer[float64]]
)

func packers[T blas.Float]() *pool.Free[packer[T]] {
	if free, ok := any(&packers32).(*pool.Free[packer[T]]); ok {
		return free
	}
	return any(&packers64).(*pool.Free[packer[T]])
}

// getPacker returns a packer for sums of the given number of terms.
func getPacker[T blas.Float](k *microkernel.Set[T], readers, terms int) *packer[T] {
	p := packers[T]().Get()
	p.k = k
	p.readers = readers
	p.depth = microkernel.Even(terms, k.Tuning.Tiles.DepthBytes/microkernel.Size[T](), 1)
	return p
}

func (p *packer[T]) release() { packers[T]().Put(p) }

// compact reports whether a block of m's rows spans at most limit bytes.
func (p *packer[T]) compact(m blas.Matrix[T], limit int) bool {
	return p.depth*m.Stride <= limit/microkernel.Size[T]()
}

// panel returns part of m, in blocks of p.depth rows.
func (p *packer[T]) panel(m blas.Matrix[T], rows, cols span) fmap.Panel[T] {
	limit := p.k.Tuning.Tiles.UnpackedBytes
	if m.Stride%p.k.Lanes == 0 {
		limit = p.k.Tuning.Tiles.UnpackedAlignedBytes
	}
	if p.readers <= p.k.Tuning.Tiles.UnpackedRows || p.compact(m, limit) {
		return fmap.Panel[T]{Data: from(m, rows.first, cols.first), Stride: m.Stride}
	}
	stride := microkernel.RoundUp(cols.len(), p.k.NR)
	packed := room(&p.panelBuffer, rows.len()*stride)
	for i := rows.first; i < rows.end; i += p.depth {
		block := rows.piece(i, p.depth)
		dst := packed[(i-rows.first)*stride:]
		p.k.Pack(block.len(), cols.len(), from(m, i, cols.first), m.Stride, dst)
	}
	return fmap.Panel[T]{Data: packed, Stride: stride, Packed: true}
}

// columns returns part of x, to be read down its columns for a result of the
// given width. The rows of a copy are an odd number of cache lines apart, and so
// share no cache set.
func (p *packer[T]) columns(x blas.Matrix[T], rows, inputs span, width int) gemm.Operand[T] {
	if width <= 2*p.k.NR || p.compact(x, p.k.Tuning.Tiles.UnpackedBytes) {
		return gemm.Operand[T]{Data: from(x, rows.first, inputs.first), RowStride: x.Stride, ColStride: 1}
	}
	line := 64 / microkernel.Size[T]()
	stride := (microkernel.CeilDiv(inputs.len(), line) | 1) * line
	copied := room(&p.xBuffer, rows.len()*stride)
	for i := range rows.len() {
		copy(copied[i*stride:][:inputs.len()], from(x, rows.first+i, inputs.first))
	}
	return gemm.Operand[T]{Data: copied, RowStride: stride, ColStride: 1}
}

// room returns *buffer with length n, and replaces it if it is too short.
func room[T blas.Float](buffer *[]T, n int) []T {
	if len(*buffer) < n {
		*buffer = microkernel.Aligned[T](n)
	}
	return (*buffer)[:n]
}
