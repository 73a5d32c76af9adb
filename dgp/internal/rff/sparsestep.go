package rff

import "github.com/arcgp/arcgp/internal/num/microkernel"

// A tile's sparse inputs are transposed if each has this many non-zeros on
// average, and their Ω is wide. Its gradient then comes from SparseMul, with the
// same bits, in less than half the time of SparseMulT. BenchmarkSparseStep in
// package dgp set it.
const transposedRun = 3

// A sparseStash is what the gradient for the sparse inputs' Ω is made from. Like
// a wide Ω's it would be too big for each chunk to sum, so tiles put by its two
// factors, and a later phase forms it, a panel to a task.
type sparseStash[T Float] struct {
	x          []sparseRows[T] // by tile
	transposed []sparseRows[T] // the same, or nil
	dz         []T             // of the first layer, for the whole batch
	gradient   []T             // shaped like sparseWeights.omega
}

func (o *Objective[T]) newSparseStash() sparseStash[T] {
	stash := sparseStash[T]{
		x:        make([]sparseRows[T], len(o.tiles)),
		dz:       microkernel.Aligned[T](microkernel.RoundUp(o.rows, microkernel.RowGroup) * o.ld),
		gradient: microkernel.Aligned[T](len(o.sparse.omega)),
	}
	inputs := o.sparse.inputs
	if inputs*o.Features > wideOmega && o.NonZeros*float64(o.tallest) >= transposedRun*float64(inputs) {
		stash.transposed = make([]sparseRows[T], len(o.tiles))
	}
	return stash
}

// enterSparse starts the first layer's state s on a tile's sparse inputs.
func (o *Objective[T]) enterSparse(s *state[T], index int) {
	t := o.tiles[index]
	if o.pass == 0 {
		o.gatherSparse(index)
	}
	o.sparseProduct(s.phi, &o.sparseStash.x[index], t.padded())
	s.dz = o.sparseStash.dz[t.first*o.ld:]
}

// gatherSparse puts by a tile's sparse inputs.
func (o *Objective[T]) gatherSparse(index int) {
	t, x, pool := o.tiles[index], &o.sparseStash.x[index], &o.batch.PoolX
	o.roomFor(x, t.end-t.first, pool.Stride)
	for _, row := range o.batch.Indices[t.first:t.end] {
		x.add(entries(pool.Data[int(row)*pool.Stride+o.Layers[0].Dense:]), o.sparse.inputs)
	}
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
	for i := range w.inputs + 1 {
		clear(d[i*w.ld:][:cols])
	}
	for i, t := range o.tiles {
		dz := stash.dz[t.first*o.ld+first:]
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
