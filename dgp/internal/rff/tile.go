package rff

import (
	"github.com/arcgp/arcgp/internal/num/fmap"
	"github.com/arcgp/arcgp/internal/num/microkernel"
)

// noiseUnit draws fill whole vectors on every instruction set.
const noiseUnit = 32

// A worker is one goroutine's room for a tile.
type worker[T Float] struct {
	states []state[T]
	rows   []int32 // the tile's, and those that follow, for Gather to fetch ahead
	eps    []T
	dOut   []T // the gradient for a layer's sampled outputs
	head   head[T]
	packed [][]T // where each wide layer's dz is to be put by
	omega  []T   // the gradient for a strip of a wide Ω
}

func (o *Objective[T]) worker(i int) *worker[T] {
	if o.workers[i] == nil {
		widest := 0
		for _, y := range o.Layers {
			widest = max(widest, y.Outputs)
		}
		o.workers[i] = &worker[T]{
			states: o.newStates(o.tallest),
			rows:   make([]int32, 2*o.tallest),
			eps:    microkernel.Aligned[T](microkernel.RoundUp(o.tallest*widest, noiseUnit)),
			dOut:   microkernel.Aligned[T](o.tallest * widest),
			packed: make([][]T, len(o.Layers)),
			head:   newHead(o.network, o.tallest, &o.Options),
			omega:  microkernel.Aligned[T](stripRows * o.width),
		}
	}
	return o.workers[i]
}

func (o *Objective[T]) runChunk(chunk, worker int) {
	w := o.worker(worker)
	sums := &o.sums[chunk]
	clear(sums.all)
	clear(sums.noise)
	sums.loss = 0
	w.head.begin(In(o.Params, o.Noise), o.local)
	for i := o.chunks[chunk].Start; i < o.chunks[chunk].End; i++ {
		o.runTile(w, i, sums)
	}
}

// runTile takes a tile forward and backward through every layer.
func (o *Objective[T]) runTile(w *worker[T], index int, sums *chunkSums[T]) {
	t := o.tiles[index]
	last := len(o.Layers) - 1
	m := t.padded()
	live := t.end - t.first
	rows := w.rows[:2*m]
	listed := copy(rows, o.batch.Indices[t.first:])
	for i := listed; i < len(rows); i++ {
		rows[i] = rows[i-1]
	}
	x, y := &o.batch.PoolX, &o.batch.PoolY
	o.k.Gather(m, y.Cols, rows, y.Data, y.Stride, w.head.y, m)
	o.enter(w, 0, index, 0)
	dense := o.Layers[0].denseData()
	if dense > 0 {
		o.k.Gather(m, dense, rows, x.Data, x.Stride, w.states[0].in, m)
	}
	if o.sparse != nil {
		o.enterSparse(&w.states[0], index)
	}
	o.forward(0, &w.states[0], m)

	for r := range o.repeats {
		at := site{kind: forOutputs, sample: o.pass + r, tile: t}
		for ; at.layer < last; at.layer++ {
			o.enter(w, at.layer+1, index, r)
			next := &w.states[at.layer+1]
			o.sample(w, at, next.in)
			o.forward(at.layer+1, next, m)
		}
		s := &w.states[last]
		if o.closedForm {
			sums.loss += w.head.expected(s, m, live, sums.noise)
		} else {
			o.sample(w, at, w.head.f)
			sums.loss += w.head.sampled(w.dOut, m, live, sums.noise)
			o.unsample(w, last, m, r)
		}
		for l := last; l > 0; l-- {
			o.finishLayer(w, l, m, sums)
			o.inputGradient(w.dOut, l, o.Layers[l].Below, &w.states[l], m)
			o.unsample(w, l-1, m, r)
		}
	}
	o.finishLayer(w, 0, m, sums)
}

// enter readies the inputs of a layer that do not come from the one below, for
// the given repeat of a tile.
func (o *Objective[T]) enter(w *worker[T], layer, index, repeat int) {
	s, y := &w.states[layer], &o.Layers[layer]
	m := o.tiles[index].padded()
	if o.stash[layer] != nil {
		slot := o.stash[layer][index*o.visits(layer)+repeat]
		s.in = slot.in
		w.packed[layer] = slot.dz
	} else if repeat > 0 {
		return
	}
	if layer > 0 {
		copy(s.in[y.Below*m:][:y.Data*m], w.states[0].in)
	}
	Fill(s.in[(y.Below+y.denseData())*m:y.Dense*m], 1)
}

// sample draws the outputs of a layer into f.
func (o *Objective[T]) sample(w *worker[T], at site, f []T) {
	s := &w.states[at.layer]
	n := o.Layers[at.layer].Outputs * at.tile.padded()
	if !o.SampleW { // which leaves no variance, and eps at zero
		o.normal(w.eps[:n], at)
	}
	o.k.Sample(f[:n], s.slope, s.mean, s.variance, w.eps)
	if o.observe != nil {
		o.observe(at, s, f[:n])
	}
}

// unsample turns w.dOut into the gradients for a layer's moments. Those of the
// first layer add up over the repeats.
func (o *Objective[T]) unsample(w *worker[T], layer, m, repeat int) {
	s := &w.states[layer]
	n := o.Layers[layer].Outputs * m
	if layer == 0 && repeat > 0 {
		o.k.Axpy(s.gMean[:n], w.dOut, 1)
		o.k.MulAdd(s.gVar[:n], w.dOut, s.slope)
	} else {
		copy(s.gMean[:n], w.dOut)
		o.k.Mul(s.gVar[:n], w.dOut, s.slope)
	}
}

// finishLayer adds a tile's share to a layer's gradients.
func (o *Objective[T]) finishLayer(w *worker[T], layer, m int, sums *chunkSums[T]) {
	s, d := &w.states[layer], &sums.layers[layer]
	o.backward(layer, s, m, d)
	if w.packed[layer] != nil {
		o.k.Pack(m, o.width, s.dz, o.ld, w.packed[layer])
		return
	}
	if o.Layers[layer].Dense == 0 {
		return
	}
	features := o.featureTile(layer, s.in, s.phi, m)
	dz := fmap.Panel[T]{Data: s.dz, Stride: o.ld}
	features.AddOmegaGradient(o.k, d.omega, o.width, 0, features.Inputs, dz)
}
