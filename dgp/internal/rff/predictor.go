package rff

import (
	"math"

	"github.com/arcgp/arcgp/internal/num/gemm"
	"github.com/arcgp/arcgp/internal/num/microkernel"
	"github.com/arcgp/arcgp/internal/num/pool"
	"github.com/arcgp/arcgp/internal/num/rng"
)

// BlockRows is the most rows that Forward takes at once.
const BlockRows = 96

// Planes returns the number of GPs in all layers.
func (l *Layout) Planes() int {
	n := 0
	for _, y := range l.Layers {
		n += y.Outputs
	}
	return n
}

// NewDraws returns count draws of each GP's noise, in planes. Each plane is
// matched to the normal's mean and variance, which spares many draws.
func NewDraws[T Float](l *Layout, count int, key uint64) []T {
	draws, random := make([]T, l.Planes()*count), rng.New(key)
	for plane := 0; plane < len(draws); plane += count {
		var squares float64
		half := draws[plane:][:count/2]
		for i, stratum := range random.Perm(len(half)) {
			z := math.Sqrt2 * math.Erfinv((float64(stratum)+0.5)/float64(len(half)))
			half[i] = T(z * float64(1-2*random.IntN(2)))
			squares += 2 * z * z
		}
		for i := range half {
			half[i] *= T(math.Sqrt(float64(count) / squares))
			draws[plane+len(half)+i] = -half[i]
		}
	}
	return draws
}

// A Predictor takes rows through a network once for each of a fixed set of
// draws. All rows share the draws, so no row's result depends on another row.
// It never changes, and is safe for concurrent use.
type Predictor[T Float] struct {
	*network[T]
	Draws   int
	eps     []T // a plane of Draws for each GP
	scratch pool.Free[scratch[T]]
}

// scratch holds the first layer's state for a block of rows, and the others'
// for a tile of pairs: each of a few rows with each draw.
type scratch[T Float] struct {
	first state[T]
	x     sparseRows[T]
	pairs []state[T]
	eps   []T // the draws, repeated for each row of a tile
	sink  []matrices[T]
	dIn   []T
}

// NewPredictor returns the predictor of m with the given result of NewDraws.
func NewPredictor[T Float](k *microkernel.Set[T], m *Model[T], draws []T) *Predictor[T] {
	return newPredictor(newNetwork(k, m), draws)
}

// NewFunction returns a predictor whose one draw is a whole function from the
// posterior: it has W itself drawn, and no variance left.
func NewFunction[T Float](k *microkernel.Set[T], m *Model[T], key uint64) *Predictor[T] {
	n := newNetwork(k, m)
	n.epsW = make([]T, m.Ws.Len())
	rng.NormalWith(k, n.epsW, key)
	return newPredictor(n, make([]T, m.Planes()))
}

func newPredictor[T Float](n *network[T], draws []T) *Predictor[T] {
	for _, s := range n.strips(blockDepth) {
		n.prepare(s)
	}
	for panel := 0; n.sparse != nil && panel < n.panels(); panel++ {
		n.fold(panel)
	}
	p := &Predictor[T]{network: n, Draws: len(draws) / n.Planes(), eps: draws}
	p.scratch.New = func() *scratch[T] {
		m := p.pairs(p.tileRows())
		s := &scratch[T]{first: n.newState(0, BlockRows, nil), pairs: n.newStates(m), eps: make([]T, n.Planes()*m)}
		for plane := range n.Planes() {
			for i := range m {
				s.eps[plane*m+i] = draws[plane*p.Draws+i%p.Draws]
			}
		}
		return s
	}
	return p
}

// tileRows returns the rows whose pairs make up a tile.
func (p *Predictor[T]) tileRows() int { return max(1, BlockRows/p.Draws) }

// pairs returns the padded height of the tile for some rows.
func (p *Predictor[T]) pairs(rows int) int {
	return microkernel.RoundUp(rows*p.Draws, microkernel.RowGroup)
}

// Moments are the last layer's means and variances. Those of an output, a row
// and a draw are at (output·Rows + row)·Draws + draw. For classes, whose
// probabilities have no closed form, Mean holds sampled outputs.
type Moments[T Float] struct {
	Mean, Variance []T
	Rows, Draws    int
}

// At returns the moments of an output at a row, for each draw.
func (m *Moments[T]) At(output, row int) (mean, variance []T) {
	i := (output*m.Rows + row) * m.Draws
	return m.Mean[i:][:m.Draws], m.Variance[i:][:m.Draws]
}

// Forward takes dst.Rows rows of x, ldx apart, through the network. It fills in
// p.Draws draws of dst, from offset on.
func (p *Predictor[T]) Forward(dst *Moments[T], offset int, x []T, ldx int) {
	s := p.scratch.Get()
	defer p.scratch.Put(s)
	stride := p.firstLayer(s, x, ldx, dst.Rows)
	for first := 0; first < dst.Rows; first += p.tileRows() {
		rows := min(p.tileRows(), dst.Rows-first)
		top, m := p.upperLayers(s, stride, first, rows), p.pairs(rows)
		for o := range p.Outputs() {
			for r := range rows {
				mean, variance := dst.At(o, first+r)
				copy(mean[offset:][:p.Draws], top.mean[o*m+r*p.Draws:])
				copy(variance[offset:][:p.Draws], top.variance[o*m+r*p.Draws:])
			}
		}
	}
}

// firstLayer fills s.first, and returns the distance between its planes.
func (p *Predictor[T]) firstLayer(s *scratch[T], x []T, ldx, rows int) int {
	m := microkernel.RoundUp(rows, microkernel.RowGroup)
	y := &p.Layers[0]
	dense := y.denseData()
	if m != rows {
		clear(s.first.in[:dense*m])
	}
	if dense > 0 {
		gemm.Transpose(p.k, rows, dense, x, ldx, s.first.in, m)
	}
	Fill(s.first.in[dense*m:y.Dense*m], 1)
	if p.sparse != nil {
		p.roomFor(&s.x, rows, ldx)
		for r := range rows {
			s.x.add(entries(x[r*ldx+dense:]), p.sparse.inputs)
		}
		for panel := range p.panels() {
			p.sparseProduct(s.first.phi, &s.x, m, panel)
		}
	}
	p.forward(0, &s.first, m)
	return m
}

// upperLayers goes on from some rows of s.first, and returns the last state.
func (p *Predictor[T]) upperLayers(s *scratch[T], stride, first, rows int) *state[T] {
	m, epsStride := p.pairs(rows), p.pairs(p.tileRows())
	spread := func(dst, src []T, planes int) {
		for j := range planes {
			for r, v := range src[j*stride+first:][:rows] {
				Fill(dst[j*m+r*p.Draws:][:p.Draws], v)
			}
		}
	}
	eps := s.eps
	sample := func(f []T, layer int) {
		from := &s.pairs[layer]
		for j := 0; j < p.Layers[layer].Outputs*m; j += m {
			p.k.Sample(f[j:][:m], from.slope[j:], from.mean[j:], from.variance[j:], cut(&eps, epsStride))
		}
	}
	spread(s.pairs[0].mean, s.first.mean, p.Layers[0].Outputs)
	spread(s.pairs[0].variance, s.first.variance, p.Layers[0].Outputs)
	last := len(p.Layers) - 1
	for l := 1; l <= last; l++ {
		y, in := &p.Layers[l], s.pairs[l].in
		sample(in, l-1)
		if l == 1 {
			spread(in[y.Below*m:], s.first.in, y.Data)
		} else {
			copy(in[y.Below*m:][:y.Data*m], s.pairs[1].in[p.Layers[1].Below*m:])
		}
		Fill(in[(y.Below+y.Data)*m:y.Inputs*m], 1)
		p.forward(l, &s.pairs[l], m)
	}
	if p.Likelihood.Classifies() {
		sample(s.pairs[last].mean, last)
	}
	return &s.pairs[last]
}

// AddGradient adds to dx a loss's gradient for the one row x, given in g its
// gradient for what Forward gives at that row. For classes the sampled outputs
// count as their means. A sparse entry's derivative goes to the place of its value.
func (p *Predictor[T]) AddGradient(dx, x []T, g *Moments[T], offset int) {
	s := p.scratch.Get()
	defer p.scratch.Put(s)
	m, stride := p.pairs(1), p.firstLayer(s, x, len(x), 1)
	if s.sink == nil {
		s.sink, _ = p.newMatrices(func(int) bool { return false })
		s.first.dz = microkernel.Aligned[T](stride * p.ld)
		widest := 0
		for _, y := range p.Layers {
			widest = max(widest, y.Dense)
		}
		s.dIn = make([]T, widest*m)
	}
	top := p.upperLayers(s, stride, 0, 1)
	clear(top.gMean)
	clear(top.gVar)
	for o := range p.Outputs() {
		mean, variance := g.At(o, 0)
		copy(top.gMean[o*m:][:p.Draws], mean[offset:])
		p.k.Scale(top.gVar[o*m:][:p.Draws], variance[offset:], 2)
	}
	for l := len(p.Layers) - 1; l > 0; l-- {
		y, below := &p.Layers[l], &s.pairs[l-1]
		p.backward(l, &s.pairs[l], m, &s.sink[l])
		p.inputGradient(s.dIn, l, y.Below+y.Data, &s.pairs[l], m)
		copy(below.gMean, s.dIn[:y.Below*m])
		p.k.Mul(below.gVar[:y.Below*m], s.dIn, below.slope)
		for d := range y.Data {
			dx[d] += p.k.Sum(s.dIn[(y.Below+d)*m:][:p.Draws])
		}
	}
	clear(s.first.gMean)
	clear(s.first.gVar)
	for j := range p.Layers[0].Outputs {
		s.first.gMean[j*stride] = p.k.Sum(s.pairs[0].gMean[j*m:][:p.Draws])
		s.first.gVar[j*stride] = p.k.Sum(s.pairs[0].gVar[j*m:][:p.Draws])
	}
	p.backward(0, &s.first, stride, &s.sink[0])
	p.inputGradient(s.dIn, 0, p.Layers[0].planes(), &s.first, stride)
	for d := range p.Layers[0].denseData() {
		dx[d] += s.dIn[d*stride]
	}
	if p.sparse != nil {
		p.addEntryGradients(dx, x, s.first.dz)
	}
}
