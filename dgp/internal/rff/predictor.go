package rff

import (
	"slices"

	"github.com/arcgp/arcgp/internal/num/gemm"
	"github.com/arcgp/arcgp/internal/num/microkernel"
	"github.com/arcgp/arcgp/internal/num/pool"
	"github.com/arcgp/arcgp/internal/num/rng"
)

// BlockRows is the most rows that Forward takes at once.
const BlockRows = 96

// A Predictor takes rows through a network once for each of a fixed set of
// draws. All rows share the draws, so no row's result depends on another row.
// It never changes, and is safe for concurrent use.
type Predictor[T Float] struct {
	*network[T]
	Draws int
	noise []T // a plane of Draws ones, and then one of ε for each GP

	groupRows, tileRows int // as in pairs

	scratch pool.Free[scratch[T]]
	tapes   pool.Free[tape[T]]
}

// scratch holds the first layer's values for a block of rows, and the others'
// for some of those rows with each draw.
type scratch[T Float] struct {
	first  state[T]
	stride int // between its planes
	x      sparseRows[T]
	pairs  *pairs[T]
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
	if n.sparse != nil {
		for panel := range n.panels() {
			n.fold(panel)
		}
	}
	p := &Predictor[T]{network: n, Draws: len(draws) / n.Planes()}
	p.noise = append(slices.Repeat([]T{1}, p.Draws), draws...)
	p.groupRows, p.tileRows = pairRows(p.Draws, p.Outputs())
	p.scratch.New = p.newScratch
	p.tapes.New = p.newTape
	return p
}

func (p *Predictor[T]) newScratch() *scratch[T] {
	// No two layers' features are needed at once.
	phi := microkernel.Aligned[T](max(BlockRows, p.groupRows*p.Draws) * p.ld)
	return &scratch[T]{first: p.newState(0, BlockRows, phi, nil), pairs: p.newPairs(phi)}
}

// eps returns the draws of the noise of one GP, counting through the layers.
func (p *Predictor[T]) eps(gp int) []T { return p.noise[(1+gp)*p.Draws:][:p.Draws] }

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
	p.firstLayer(s, x, ldx, dst.Rows)
	top := s.pairs
	top.begin(&s.first, s.stride)
	for first := 0; first < dst.Rows; first += p.tileRows {
		rows := min(p.tileRows, dst.Rows-first)
		top.run(first, rows)
		for o := range p.Outputs() {
			for r := range rows {
				mean, variance := dst.At(o, first+r)
				at := o*top.height + r*p.Draws
				copy(mean[offset:][:p.Draws], top.f[at:])
				copy(variance[offset:][:p.Draws], top.variance[at:])
			}
		}
	}
}

// firstLayer fills s.first from some rows of x.
func (p *Predictor[T]) firstLayer(s *scratch[T], x []T, ldx, rows int) {
	y, m := &p.Layers[0], microkernel.RoundUp(rows, microkernel.RowGroup)
	s.stride = m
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
		var inOrder [BlockRows]int32
		for r := range rows {
			inOrder[r] = int32(r)
		}
		s.x.decode(x[dense:], ldx, inOrder[:rows], p.sparse.inputs)
		for panel := range p.panels() {
			p.sparseProduct(s.first.phi, &s.x, m, panel)
		}
	}
	p.forward(0, &s.first, m)
}
