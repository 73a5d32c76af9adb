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

// panel returns part of m, in blocks of p.depth rows.
func (p *packer[T]) panel(m blas.Matrix[T], rows, cols span) fmap.Panel[T] {
	if !gemm.PacksB(p.k, p.readers, p.depth, m.Stride) {
		return fmap.Panel[T]{Data: from(m, rows.first, cols.first), Stride: m.Stride}
	}
	stride := microkernel.RoundUp(cols.len(), p.k.NR)
	packed := microkernel.Room(&p.panelBuffer, rows.len()*stride)
	for i := rows.first; i < rows.end; i += p.depth {
		block := rows.piece(i, p.depth)
		dst := packed[(i-rows.first)*stride:]
		p.k.Pack(block.len(), cols.len(), from(m, i, cols.first), m.Stride, dst)
	}
	return fmap.Panel[T]{Data: packed, Stride: stride, Packed: true}
}

// columns returns part of x, to be read down its columns for a result of the
// given width. The rows of a copy share no cache set.
func (p *packer[T]) columns(x blas.Matrix[T], rows, inputs span, width int) gemm.Operand[T] {
	if !gemm.CopiesA(p.k, width, p.depth, x.Stride) {
		return gemm.Operand[T]{Data: from(x, rows.first, inputs.first), RowStride: x.Stride, ColStride: 1}
	}
	stride := microkernel.OddStride[T](inputs.len())
	copied := microkernel.Room(&p.xBuffer, rows.len()*stride)
	for i := range rows.len() {
		copy(copied[i*stride:][:inputs.len()], from(x, rows.first+i, inputs.first))
	}
	return gemm.Operand[T]{Data: copied, RowStride: stride, ColStride: 1}
}
