package rff

import (
	"github.com/arcgp/arcgp/internal/num/fmap"
	"github.com/arcgp/arcgp/internal/num/microkernel"
)

// The blocks of a layer's products, set by BenchmarkStep in package dgp.
const (
	blockDepth = 96 // rows of Ω, so that a block of it stays in L2
	blockWidth = 64 // columns of Φ, which stay in L1 for all groups of outputs
	stripRows  = 48 // rows of a wide Ω's gradient, which stay in L2 while every tile adds to them
)

// A state is one layer's values for a tile of m rows, where RowGroup divides m.
// Planes are m apart, and rows of phi are network.ld apart.
type state[T Float] struct {
	in             []T // a plane for each input
	phi            []T
	mean, variance []T // a plane for each output
	gMean, gVar    []T // the loss's gradient for mean, and twice that for variance
	slope          []T // twice the sampled output's derivative by its variance
	dz             []T // the gradient for in·Ω, shaped like phi
}

// newStates returns room for tiles of up to m rows. The layers share their dz.
func (n *network[T]) newStates(m int) []state[T] {
	states, dz := make([]state[T], len(n.Layers)), microkernel.Aligned[T](m*n.ld)
	for l := range states {
		states[l] = n.newState(l, m, dz)
	}
	return states
}

func (n *network[T]) newState(layer, m int, dz []T) state[T] {
	y := &n.Layers[layer]
	plane := m * y.Outputs
	all := microkernel.Aligned[T](m*(n.ld+y.Inputs) + 5*plane)
	return state[T]{
		phi: cut(&all, m*n.ld), in: cut(&all, m*y.Inputs), dz: dz,
		mean: cut(&all, plane), variance: cut(&all, plane),
		gMean: cut(&all, plane), gVar: cut(&all, plane), slope: cut(&all, plane),
	}
}

// forward computes a layer's features and the moments of its outputs.
func (n *network[T]) forward(layer int, s *state[T], m int) {
	y, w := &n.Layers[layer], &n.weights[layer]
	step := stripHeight(y.Inputs, blockDepth)
	for d, beta := 0, T(0); d < y.Inputs; d, beta = d+step, 1 {
		depth := min(step, y.Inputs-d)
		relu := d+depth == y.Inputs && !n.Map.Fourier()
		b, ldb, psb := w.omega[d*n.width:], n.width, n.k.NR
		if packed := n.packed[layer]; packed != nil {
			b, ldb, psb = packed[d*n.packedWidth():], n.k.NR, depth*n.k.NR
		}
		n.k.Gemm(m, n.width, depth, 1, s.in[d*m:], 1, m, b, ldb, psb, beta, s.phi, n.ld, relu)
	}
	fmap.Activate(n.k, n.Map.Map(), m, n.width, s.phi, n.ld, n.width)
	n.k.Moments(m, y.Outputs, n.basis, s.phi, n.ld, w.wMean, w.wVar, n.basis, s.mean, s.variance, m)
}

// backward takes s.gMean and s.gVar back to s.dz, and adds W's gradients to d.
func (n *network[T]) backward(layer int, s *state[T], m int, d *matrices[T]) {
	y, w := &n.Layers[layer], &n.weights[layer]
	kernel := n.k.MomentsBackward
	if n.Map == fmap.ArcCosine1 {
		kernel = n.k.MomentsBackwardReLU
	}
	step := microkernel.Even(n.basis, blockWidth, 2*n.k.Lanes)
	for j := 0; j < n.basis; j += step {
		kernel(m, y.Outputs, min(step, n.basis-j), s.phi[j:], n.ld, w.wMean[j:], w.wVar[j:], n.basis,
			s.gMean, s.gVar, m, d.wMean[j:], d.wVar[j:], s.dz[j:])
	}
	if n.Map != fmap.ArcCosine1 {
		fmap.Reverse(n.k, n.Map.Map(), m, n.width, s.dz, s.phi, n.ld, n.width)
	}
}

// inputGradient sets planes of dst to the gradient for a layer's first inputs.
func (n *network[T]) inputGradient(dst []T, layer, inputs int, s *state[T], m int) {
	n.k.Dots(m, inputs, n.width, s.dz, n.ld, n.weights[layer].omega, n.width, dst, m)
}
