package rff

import (
	"github.com/arcgp/arcgp/internal/num/microkernel"
	"github.com/arcgp/arcgp/internal/num/pool"
	"github.com/arcgp/arcgp/internal/num/rng"
	"github.com/arcgp/arcgp/svi"
)

// Options say how the loss is weighted and estimated.
type Options struct {
	Samples int  // Monte Carlo samples for each row
	SampleW bool // draw W itself, in place of local reparameterisation

	// SampleLast samples the last layer even where the likelihood's expectation
	// has a closed form. The tests check that form against it.
	SampleLast bool

	// OmegaKL and WKL weigh the two KL terms; the variational bound has 1 and 1.
	// Both grow from zero over the first Ramp of the run.
	OmegaKL, WKL, Ramp float64

	// Sparsity is the rate of an exponential prior on each √inputs/ℓ of the
	// data's inputs, which drives out those that do not matter. It grows like KL.
	Sparsity float64

	// As in lik.HeadConfig.
	Steady  float64
	Offsets []float64

	Threads int
}

// An Objective is the negative evidence lower bound of a network. It is for one
// training run at a time.
type Objective[T Float] struct {
	*network[T]
	Options
	plan
	blocks, strips []strip // to prepare, and to finish

	// A pass is a sweep over the batch with one draw of Ω and W. Samples that
	// share those share a pass, and with it the first layer's moments.
	passes, repeats int
	closedForm      bool // the last layer is not sampled

	sums    []chunkSums[T]
	stash   [][]stashed[T] // by layer, then by tile and repeat; nil unless wide
	terms   []stripTerms
	workers []*worker[T]
	spare   []T // the gradient of a pass after the first

	sparseStash sparseStash[T]

	// The pass under way.
	batch        *svi.Batch[T]
	grad         []T
	pass         int
	local        float64 // the weight of one sample of one row
	klOmega, klW float64
	sparsity     float64

	// The three phases, bound once so that a step allocates nothing.
	prepareTask, chunkTask, finishTask func(i, worker int)

	// Tests replace normal to inject noise, and set observe to see each tile.
	normal  func(dst []T, at site)
	observe func(at site, s *state[T], f []T)
}

// chunkSums are what a chunk's tiles add up to.
type chunkSums[T Float] struct {
	layers []matrices[T]
	all    []T
	loss   float64
	noise  []float64 // the gradient for Layout.Noise
}

// stashed is what the gradient of a wide Ω needs of a tile: its inputs, and
// the gradient for their product, packed for Gemm.
type stashed[T Float] struct{ in, dz []T }

// A site names a use of random numbers within a step.
type site struct {
	kind          int
	sample, layer int
	tile          tile
}

// The kinds of site.
const (
	forOmega = iota
	forW
	forOutputs
)

// NewObjective returns the loss of m's network, computed with the routines k.
func NewObjective[T Float](k *microkernel.Set[T], m *Model[T], opts Options) *Objective[T] {
	n := newNetwork(k, m)
	closedForm := !opts.SampleLast && n.hasClosedForm()
	if closedForm && len(m.Hidden) == 0 && m.Omega != Resampled && !opts.SampleW {
		opts.Samples = 1 // nothing is left to sample
	}
	o := &Objective[T]{
		network: n, Options: opts, closedForm: closedForm,
		blocks: m.strips(blockDepth), strips: m.strips(stripRows), passes: 1, repeats: opts.Samples,
	}
	if m.Omega == Resampled || opts.SampleW {
		o.passes, o.repeats = opts.Samples, 1
		o.spare = make([]T, m.Size)
	}
	if m.Omega == Resampled {
		o.Eps = make([]T, m.EpsSize)
	}
	if opts.SampleW {
		o.epsW = make([]T, m.Ws.Len())
	}
	o.terms = make([]stripTerms, len(o.strips))
	o.workers = make([]*worker[T], min(pool.Workers(opts.Threads), maxChunks))
	o.prepareTask = func(i, _ int) { o.prepare(o.blocks[i]) }
	o.chunkTask = o.runChunk
	o.finishTask = o.finishStrip
	o.normal = o.draw
	return o
}

// draw fills dst from the stream that belongs to the step and the site.
func (o *Objective[T]) draw(dst []T, at site) {
	key := rng.Key(o.batch.Seed, uint64(at.sample)<<32|uint64(at.layer)<<2|uint64(at.kind), uint64(at.tile.first))
	if at.kind == forOutputs { // there is room to round up, and tails are slow
		dst = dst[:microkernel.RoundUp(len(dst), noiseUnit)]
	}
	rng.NormalWith(o.k, dst, key)
}

// resize makes room for batches of the given number of rows.
func (o *Objective[T]) resize(rows int) {
	o.plan = o.newPlan(rows, o.repeats)
	clear(o.workers)
	o.sums = make([]chunkSums[T], len(o.chunks))
	for i := range o.sums {
		c := &o.sums[i]
		c.layers, c.all = o.newMatrices(func(layer int) bool { return !o.wide(layer) })
		c.noise = make([]float64, o.Noise.Len())
	}
	if o.sparse != nil {
		o.sparseStash = o.newSparseStash()
	}
	o.stash = make([][]stashed[T], len(o.Layers))
	for l, y := range o.Layers {
		for i := 0; o.wide(l) && i < len(o.tiles)*o.visits(l); i++ {
			m := o.tiles[i/o.visits(l)].padded()
			o.stash[l] = append(o.stash[l], stashed[T]{microkernel.Aligned[T](m * y.Dense), microkernel.Aligned[T](m * o.packedWidth())})
		}
	}
}

// visits returns how often a tile goes through a layer in one pass.
func (o *Objective[T]) visits(layer int) int {
	if layer == 0 {
		return 1
	}
	return o.repeats
}

// Gradient implements svi.Objective.
func (o *Objective[T]) Gradient(grad, params []T, b *svi.Batch[T]) (loss float64, err error) {
	if len(b.Indices) != o.rows || o.sums == nil {
		o.resize(len(b.Indices))
	}
	kl := b.Global / float64(o.passes)
	if b.Fraction < o.Ramp {
		kl *= b.Fraction / o.Ramp
	}
	o.Params = params
	o.batch = b
	o.local = b.Local / float64(o.Samples)
	o.klOmega = kl * o.OmegaKL
	o.klW = kl * o.WKL
	o.sparsity = kl * o.Sparsity
	for o.pass = range o.passes {
		o.grad = grad
		if o.pass > 0 {
			o.grad = o.spare
		}
		loss += o.runPass()
		if o.pass > 0 {
			o.k.Axpy(grad, o.spare, 1)
		}
	}
	return loss, nil
}

// sharedStrips is the size of network, in parameters, from which its strips are
// worth sharing among goroutines.
const sharedStrips = 1 << 15

func (o *Objective[T]) runPass() float64 {
	for l, y := range o.Layers {
		if o.Omega == Resampled {
			o.normal(In(o.Eps, y.Eps), site{kind: forOmega, sample: o.pass, layer: l})
		}
		if o.SampleW {
			o.normal(o.noiseW(&y, 0)[:y.WMean.Len()], site{kind: forW, sample: o.pass, layer: l})
		}
	}
	threads := len(o.workers)
	if o.Size < sharedStrips {
		threads = 1
	}
	pool.For(threads, len(o.blocks), o.prepareTask)
	if o.sparse != nil {
		o.multiplySparse(threads)
	}
	pool.For(len(o.workers), len(o.chunks), o.chunkTask)
	if o.sparse != nil {
		pool.For(threads, o.panels(), o.sparseStash.gradientTask)
	}
	pool.For(threads, len(o.strips), o.finishTask)
	return o.collect()
}
