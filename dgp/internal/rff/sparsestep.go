package rff

import (
	"github.com/arcgp/arcgp/internal/num/microkernel"
	"github.com/arcgp/arcgp/internal/num/pool"
)

// A tile's sparse inputs are transposed if each has this many non-zeros on
// average, and their Ω is wide. Its gradient then comes from SparseMul, with the
// same bits, in less than half the time of SparseMulT (BenchmarkSparseStep in
// package dgp). Shorter runs would not pay for loading and storing their sums.
const transposedRun = 3

// A sparseStash holds the batch's products with the sparse inputs. They are phases
// of their own, before and after the tiles, and go a panel at a time: Ω, or its
// gradient, then passes through the cache once and not once for each tile.
type sparseStash[T Float] struct {
	x          []sparseRows[T] // by tile
	transposed []sparseRows[T] // the same, or nil
	z          []T             // their product with Ω, until the tiles replace it by its gradient
	gradient   []T             // shaped like sparseWeights.omega

	// Bound once, like the other phases.
	gatherTask, foldTask, productTask, gradientTask func(i, worker int)
}

func (o *Objective[T]) newSparseStash() sparseStash[T] {
	stash := sparseStash[T]{
		x:        make([]sparseRows[T], len(o.tiles)),
		z:        microkernel.Aligned[T](microkernel.RoundUp(o.rows, microkernel.RowGroup) * o.ld),
		gradient: microkernel.Aligned[T](len(o.sparse.omega)),

		gatherTask:   o.gatherSparse,
		foldTask:     func(panel, _ int) { o.fold(panel) },
		productTask:  o.productBlock,
		gradientTask: o.sparseGradient,
	}
	inputs := o.sparse.inputs
	if inputs*o.Features > wideOmega && o.NonZeros*float64(o.tallest) >= transposedRun*float64(inputs) {
		stash.transposed = make([]sparseRows[T], len(o.tiles))
	}
	return stash
}

// multiplySparse fills the stash with the batch's sparse inputs and their product.
func (o *Objective[T]) multiplySparse(threads int) {
	if o.pass == 0 {
		pool.For(threads, len(o.tiles), o.sparseStash.gatherTask)
	}
	pool.For(threads, o.panels(), o.sparseStash.foldTask)
	if o.panels() > 1 { // or each tile takes its own product, and spares a copy
		pool.For(threads, o.panels()*len(o.tiles), o.sparseStash.productTask)
	}
}

// productBlock multiplies one tile by one panel. The tiles of a panel come in turn.
func (o *Objective[T]) productBlock(block, _ int) {
	panel, index := block/len(o.tiles), block%len(o.tiles)
	t := o.tiles[index]
	o.sparseProduct(o.sparseStash.z[t.first*o.ld:], &o.sparseStash.x[index], t.padded(), panel)
}

// enterSparse starts the first layer's state s on a tile's product, and has it
// leave the gradient in the stash.
func (o *Objective[T]) enterSparse(s *state[T], index int) {
	t := o.tiles[index]
	s.dz = o.sparseStash.z[t.first*o.ld:][:t.padded()*o.ld]
	if o.panels() > 1 {
		copy(s.phi, s.dz)
	} else {
		o.sparseProduct(s.phi, &o.sparseStash.x[index], t.padded(), 0)
	}
}

// gatherSparse puts by a tile's sparse inputs.
func (o *Objective[T]) gatherSparse(index, _ int) {
	t, x, data := o.tiles[index], &o.sparseStash.x[index], &o.batch.PoolX
	o.roomFor(x, t.end-t.first, data.Stride)
	x.decode(data.Data[o.Layers[0].Dense:], data.Stride, o.batch.Indices[t.first:t.end], o.sparse.inputs)
	if o.sparseStash.transposed != nil {
		transposed, cols := &o.sparseStash.transposed[index], o.sparse.inputs+1
		transposed.reset(cols+1, len(x.index))
		transposed.transpose(x, cols)
	}
}

// sparseGradient forms a panel of the batch's gradient for the sparse inputs' Ω.
func (o *Objective[T]) sparseGradient(panel, _ int) {
	w, stash := o.sparse, &o.sparseStash
	first, cols := o.panel(panel)
	d := stash.gradient[first:]
	o.clearPanel(stash.gradient, w.inputs+1, w.ld, panel)
	for i, t := range o.tiles {
		dz := stash.z[t.first*o.ld+first:]
		if stash.transposed != nil {
			x := &stash.transposed[i]
			o.k.SparseMul(x.rows(), cols, x.starts, x.index, x.value, dz, o.ld, d, w.ld)
		} else {
			x := &stash.x[i]
			o.k.SparseMulT(x.rows(), cols, x.starts, x.index, x.value, dz, o.ld, d, w.ld)
		}
	}
	o.unfold(d, cols)
}
