package rff

import "github.com/arcgp/arcgp/internal/num/microkernel"

// A tape holds what the way back needs of one row: the first layer's values,
// and every layer's for each draw.
type tape[T Float] struct {
	scratch[T]
	m     int // the draws, padded
	draws []state[T]
	sink  []matrices[T] // for W's gradients, which nobody reads
	dIn   []T
}

func (p *Predictor[T]) newTape() *tape[T] {
	t := &tape[T]{m: microkernel.RoundUp(p.Draws, microkernel.RowGroup)}
	t.draws = p.newStates(t.m)
	t.first = p.newState(0, microkernel.RowGroup, t.draws[0].phi, t.draws[0].dz)
	t.sink, _ = p.newMatrices(func(int) bool { return false })
	widest := 0
	for _, y := range p.Layers {
		widest = max(widest, y.planes())
	}
	t.dIn = make([]T, widest*t.m)
	return t
}

// record takes the row x through the network.
func (p *Predictor[T]) record(t *tape[T], x []T) {
	p.firstLayer(&t.scratch, x, len(x), 1)
	m, gp := t.m, 0
	spread := func(dst, src []T, planes int) {
		for j := range planes {
			Fill(dst[j*m:][:m], src[j*t.stride])
		}
	}
	spread(t.draws[0].mean, t.first.mean, p.Layers[0].Outputs)
	spread(t.draws[0].variance, t.first.variance, p.Layers[0].Outputs)
	for l := 1; l < len(p.Layers); l++ {
		y, in, below := &p.Layers[l], t.draws[l].in, &t.draws[l-1]
		for j := 0; j < y.Below*m; j += m {
			p.k.Sample(in[j:][:p.Draws], below.slope[j:], below.mean[j:], below.variance[j:], p.eps(gp))
			gp++
		}
		spread(in[y.Below*m:], t.first.in, y.Data)
		Fill(in[(y.Below+y.Data)*m:y.Inputs*m], 1)
		p.forward(l, &t.draws[l], m)
	}
}

// AddGradient adds to dx a loss's gradient for the one row x, given in g its
// gradient for what Forward gives at that row. For classes the sampled outputs
// count as their means. A sparse entry's derivative goes to the place of its value.
func (p *Predictor[T]) AddGradient(dx, x []T, g *Moments[T], offset int) {
	t := p.tapes.Get()
	defer p.tapes.Put(t)
	p.record(t, x)
	m, stride, top := t.m, t.stride, &t.draws[len(p.Layers)-1]
	clear(top.gMean)
	clear(top.gVar)
	for o := range p.Outputs() {
		mean, variance := g.At(o, 0)
		copy(top.gMean[o*m:][:p.Draws], mean[offset:])
		p.k.Scale(top.gVar[o*m:][:p.Draws], variance[offset:], 2)
	}
	for l := len(p.Layers) - 1; l > 0; l-- {
		y, below := &p.Layers[l], &t.draws[l-1]
		p.backward(l, &t.draws[l], m, &t.sink[l])
		p.inputGradient(t.dIn, l, y.Below+y.Data, &t.draws[l], m)
		copy(below.gMean, t.dIn[:y.Below*m])
		p.k.Mul(below.gVar[:y.Below*m], t.dIn, below.slope)
		for d := range y.Data {
			dx[d] += p.k.Sum(t.dIn[(y.Below+d)*m:][:p.Draws])
		}
	}
	clear(t.first.gMean)
	clear(t.first.gVar)
	for j := range p.Layers[0].Outputs {
		t.first.gMean[j*stride] = p.k.Sum(t.draws[0].gMean[j*m:][:p.Draws])
		t.first.gVar[j*stride] = p.k.Sum(t.draws[0].gVar[j*m:][:p.Draws])
	}
	p.backward(0, &t.first, stride, &t.sink[0])
	p.inputGradient(t.dIn, 0, p.Layers[0].planes(), &t.first, stride)
	for d := range p.Layers[0].denseData() {
		dx[d] += t.dIn[d*stride]
	}
	if p.sparse != nil {
		p.addEntryGradients(dx, x, t.first.dz)
	}
}
