package rff

import (
	"github.com/arcgp/arcgp/internal/num/fmap"
	"github.com/arcgp/arcgp/internal/num/gemm"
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
	states := make([]state[T], len(n.Layers))
	dz := microkernel.Aligned[T](m * n.ld)
	for l := range states {
		states[l] = n.newState(l, m, microkernel.Aligned[T](m*n.ld), dz)
	}
	return states
}

func (n *network[T]) newState(layer, m int, phi, dz []T) state[T] {
	y := &n.Layers[layer]
	plane := m * y.Outputs
	all := microkernel.Aligned[T](m*y.planes() + 5*plane)
	return state[T]{
		phi: phi, in: cut(&all, m*y.planes()), dz: dz,
		mean: cut(&all, plane), variance: cut(&all, plane),
		gMean: cut(&all, plane), gVar: cut(&all, plane), slope: cut(&all, plane),
	}
}

// featureTile returns the features of a layer for m rows of inputs in planes.
// Their scale is folded into W.
func (n *network[T]) featureTile(layer int, in, phi []T, m int) fmap.Tile[T] {
	return fmap.Tile[T]{
		Map:         n.Kernel.Map,
		Scale:       1,
		Rows:        m,
		Inputs:      n.Layers[layer].planes(),
		Frequencies: n.width,
		X:           gemm.Operand[T]{Data: in, RowStride: 1, ColStride: m},
		Phi:         phi,
		Stride:      n.ld,
		Sines:       n.width,
	}
}

// omegaPanel returns a layer's Ω, packed if it is wide.
func (n *network[T]) omegaPanel(layer int) fmap.Panel[T] {
	if n.packed[layer] != nil {
		return n.packedPanel(n.packed[layer])
	}
	return fmap.Panel[T]{Data: n.weights[layer].omega, Stride: n.width}
}

func (n *network[T]) packedPanel(data []T) fmap.Panel[T] {
	return fmap.Panel[T]{Data: data, Stride: n.packedWidth(), Packed: true}
}

// forward computes a layer's features and the moments of its outputs. If it has
// sparse inputs, s.phi must hold their part of the product.
func (n *network[T]) forward(layer int, s *state[T], m int) {
	y, w := &n.Layers[layer], &n.weights[layer]
	features := n.featureTile(layer, s.in, s.phi, m)
	features.Onto = y.Dense < y.Inputs
	features.Forward(n.k, n.omegaPanel(layer), stripHeight(y.planes(), blockDepth))
	n.k.Moments(m, y.Outputs, n.basis, s.phi, n.ld, w.wMean, w.wVar, n.basis, s.mean, s.variance, m)
}

// backward takes s.gMean and s.gVar back to s.dz, and adds W's gradients to d.
func (n *network[T]) backward(layer int, s *state[T], m int, d *matrices[T]) {
	y, w := &n.Layers[layer], &n.weights[layer]
	fused := n.Kernel.Map == fmap.ReLU // the micro-kernel goes on through the map
	momentsBackward := n.k.MomentsBackward
	if fused {
		momentsBackward = n.k.MomentsBackwardReLU
	}
	step := microkernel.Even(n.basis, blockWidth, 2*n.k.Lanes)
	for j := 0; j < n.basis; j += step {
		momentsBackward(m, y.Outputs, min(step, n.basis-j), s.phi[j:], n.ld, w.wMean[j:], w.wVar[j:], n.basis,
			s.gMean, s.gVar, m, d.wMean[j:], d.wVar[j:], s.dz[j:])
	}
	if !fused {
		features := n.featureTile(layer, s.in, s.phi, m)
		features.Reverse(n.k, s.dz, n.ld)
	}
}

// inputGradient sets planes of dst to the gradient for a layer's first inputs.
func (n *network[T]) inputGradient(dst []T, layer, inputs int, s *state[T], m int) {
	n.k.Dots(m, inputs, n.width, s.dz, n.ld, n.weights[layer].omega, n.width, dst, m)
}
