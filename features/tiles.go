package features

import (
	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/num/fmap"
	"github.com/arcgp/arcgp/internal/num/gemm"
	"github.com/arcgp/arcgp/internal/num/microkernel"
	"github.com/arcgp/arcgp/internal/num/simd"
)

// A call is the arguments of Forward or Backward, none of them empty.
type call[T blas.Float] struct {
	k             *microkernel.Set[T]
	featureMap    fmap.Map
	scale         T
	x, omega, phi blas.Matrix[T]
	dOmega, dPhi  blas.Matrix[T]
}

func newCall[T blas.Float](phi blas.Matrix[T], m Map, scale T, x, omega blas.Matrix[T]) call[T] {
	return call[T]{k: simd.Kernels[T](), featureMap: m.family().Map, scale: scale, x: x, omega: omega, phi: phi}
}

func (c *call[T]) tile(rows, frequencies span) fmap.Tile[T] {
	return fmap.Tile[T]{
		Map:         c.featureMap,
		Scale:       c.scale,
		Rows:        rows.len(),
		Inputs:      c.x.Cols,
		Frequencies: frequencies.len(),
		X:           gemm.Operand[T]{Data: from(c.x, rows.first, 0), RowStride: c.x.Stride, ColStride: 1},
		Phi:         from(c.phi, rows.first, frequencies.first),
		Stride:      c.phi.Stride,
		Sines:       c.omega.Cols,
	}
}

// tileSize returns the size of the tiles that cover part of a product's result.
func (c *call[T]) tileSize(rows, cols span) (height, width int) {
	tuning := &c.k.Tuning.Tiles
	height = microkernel.Even(rows.len(), tuning.Rows+tuning.RowUnit, tuning.RowUnit)
	width = microkernel.Even(cols.len(), tuning.Cols, c.k.NR)
	return height, width
}

func from[T blas.Float](m blas.Matrix[T], i, j int) []T { return m.Data[i*m.Stride+j:] }

// forward computes phi.
func (c *call[T]) forward(o *blas.Options) {
	g := newGrid(c.k, c.x.Rows, c.omega.Cols, c.x.Cols, o)
	if g.workers == 1 {
		c.forwardPart(g.rows, g.cols)
		return
	}
	shared := *c // only this copy escapes to the heap
	g.run(shared.forwardPart)
}

func (c *call[T]) forwardPart(rows, frequencies span) {
	p := getPacker(c.k, rows.len(), c.x.Cols)
	defer p.release()
	height, width := c.tileSize(rows, frequencies)
	for j := frequencies.first; j < frequencies.end; j += width {
		cols := frequencies.piece(j, width)
		omega := p.panel(c.omega, span{0, c.x.Cols}, cols)
		for i := rows.first; i < rows.end; i += height {
			t := c.tile(rows.piece(i, height), cols)
			t.Forward(c.k, omega, p.depth)
		}
	}
}

// reverse takes dPhi back through the map, and returns the tiles' gain.
func (c *call[T]) reverse() T {
	rows := span{0, c.x.Rows}
	height := c.k.Tuning.Tiles.Rows
	var t fmap.Tile[T]
	for i := 0; i < rows.end; i += height {
		t = c.tile(rows.piece(i, height), span{0, c.omega.Cols})
		t.Reverse(c.k, from(c.dPhi, i, 0), c.dPhi.Stride)
	}
	return t.Gain()
}

// addOmegaGradient adds to dOmega, from what reverse left in dPhi.
func (c *call[T]) addOmegaGradient(o *blas.Options) {
	g := newGrid(c.k, c.x.Cols, c.omega.Cols, c.x.Rows, o)
	if g.workers == 1 {
		c.addOmegaPart(g.rows, g.cols)
		return
	}
	shared := *c // only this copy escapes to the heap
	g.run(shared.addOmegaPart)
}

func (c *call[T]) addOmegaPart(inputs, frequencies span) {
	p := getPacker(c.k, inputs.len(), c.x.Rows)
	defer p.release()
	height, width := c.tileSize(inputs, frequencies)
	for j := frequencies.first; j < frequencies.end; j += width {
		cols := frequencies.piece(j, width)
		for i := 0; i < c.x.Rows; i += p.depth {
			rows := span{0, c.x.Rows}.piece(i, p.depth)
			dz := p.panel(c.dPhi, rows, cols)
			t := c.tile(rows, cols)
			for d := inputs.first; d < inputs.end; d += height {
				strip := inputs.piece(d, height)
				t.X = p.columns(c.x, rows, strip, frequencies.len())
				t.AddOmegaGradient(c.k, from(c.dOmega, d, j), c.dOmega.Stride, 0, strip.len(), dz)
			}
		}
	}
}
