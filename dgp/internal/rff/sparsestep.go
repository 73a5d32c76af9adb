package rff

import "github.com/arcgp/arcgp/internal/num/microkernel"

// A sparseStash is what the gradient for the sparse inputs' Ω is made from. Like
// a wide Ω's it would be too big for each chunk to sum, so tiles put by its two
// factors, and a later phase forms it, a panel to a task.
type sparseStash[T Float] struct {
	x        []sparseRows[T] // by tile
	dz       []T             // of the first layer, for the whole batch
	gradient []T             // shaped like sparseWeights.omega
}

func (o *Objective[T]) newSparseStash() sparseStash[T] {
	return sparseStash[T]{
		x:        make([]sparseRows[T], len(o.tiles)),
		dz:       microkernel.Aligned[T](microkernel.RoundUp(o.rows, microkernel.RowGroup) * o.ld),
		gradient: microkernel.Aligned[T](len(o.sparse.omega)),
	}
}

// enterSparse starts the first layer's state s on a tile's sparse inputs.
func (o *Objective[T]) enterSparse(s *state[T], index int) {
	t, x, pool := o.tiles[index], &o.sparseStash.x[index], &o.batch.PoolX
	if o.pass == 0 {
		o.roomFor(x, t.end-t.first, pool.Stride)
		for _, row := range o.batch.Indices[t.first:t.end] {
			x.add(entries(pool.Data[int(row)*pool.Stride+o.Layers[0].Dense:]), o.sparse.inputs)
		}
	}
	o.sparseProduct(s.phi, x, t.padded())
	s.dz = o.sparseStash.dz[t.first*o.ld:]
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
		x := &stash.x[i]
		o.k.SparseMulT(x.rows(), cols, x.starts, x.index, x.value, stash.dz[t.first*o.ld+first:], o.ld, d, w.ld)
	}
	o.unfold(d, cols)
}
