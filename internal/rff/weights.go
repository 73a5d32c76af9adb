package rff

import (
	"math"

	"github.com/arcgp/arcgp/internal/fmap"
	"github.com/arcgp/arcgp/internal/microkernel"
)

// matrices are a layer's Ω and the moments of its W, or the gradients for them.
// Rows are padded with zeros to whole vectors, and so is each half of a Fourier
// W. The scale of the features is folded into W.
type matrices[T Float] struct{ omega, wMean, wVar []T }

// A network is a model's parameters in the form that the micro-kernels read.
type network[T Float] struct {
	Model[T]
	k       *microkernel.Set[T]
	epsW    []T // behind a draw of every W, laid out like Ws; nil to keep W's moments
	width   int // of a padded row of Ω
	basis   int // of a padded row of W or of Φ
	ld      int // between rows of Φ
	weights []matrices[T]
}

func newNetwork[T Float](k *microkernel.Set[T], m *Model[T]) *network[T] {
	n := &network[T]{Model: *m, k: k, width: microkernel.RoundUp(m.Features, k.Lanes)}
	n.basis = m.Map.Parts() * n.width
	n.ld = n.basis
	if n.ld*microkernel.Size[T]()%256 == 0 { // or a column would fall into few cache sets
		n.ld += 64 / microkernel.Size[T]()
	}
	n.weights, _ = n.newMatrices(func(int) bool { return true })
	return n
}

// newMatrices returns zero matrices for every layer, and the memory under them.
// A layer gets an Ω only if withOmega says so.
func (n *network[T]) newMatrices(withOmega func(layer int) bool) (layers []matrices[T], all []T) {
	sizes, total := make([][2]int, len(n.Layers)), 0
	for l, y := range n.Layers {
		if withOmega(l) {
			sizes[l][0] = y.Inputs * n.width
		}
		sizes[l][1] = y.Outputs * n.basis
		total += sizes[l][0] + 2*sizes[l][1]
	}
	all = microkernel.Aligned[T](total)
	rest := all
	for _, size := range sizes {
		layers = append(layers, matrices[T]{cut(&rest, size[0]), cut(&rest, size[1]), cut(&rest, size[1])})
	}
	return layers, all
}

// cut takes n elements from the front of *s.
func cut[T Float](s *[]T, n int) []T {
	head := (*s)[:n:n]
	*s = (*s)[n:]
	return head
}

// A strip is some rows of one layer's Ω or W: a task when parameters are turned
// into matrices, and when gradients are taken back.
type strip struct {
	layer      int
	omega      bool
	first, end int
}

// stripRows keeps a strip of a wide Ω's gradient in L2 while it is summed.
const stripRows = 48

func (l *Layout) strips() []strip {
	var strips []strip
	for i, y := range l.Layers {
		for kind, rows := range []int{y.Inputs, y.Outputs} {
			step := microkernel.Even(rows, stripRows, 6)
			for first := 0; first < rows; first += step {
				strips = append(strips, strip{i, kind == 0, first, min(first+step, rows)})
			}
		}
	}
	return strips
}

// row returns row i of the matrix with n.Features columns that span holds in v.
// A Fourier W counts as having a row of cosines and one of sines for each output.
func (n *network[T]) row(v []T, span Span, i int) []T {
	return v[span.Start+i*n.Features:][:n.Features]
}

// padded is row for one of the matrices.
func (n *network[T]) padded(matrix []T, i int) []T { return matrix[i*n.width:][:n.Features] }

// noiseW returns the noise behind row i of a layer's sampled W.
func (n *network[T]) noiseW(y *Layer, i int) []T {
	return n.row(n.epsW, Span{Start: y.WMean.Start - n.Ws.Start}, i)
}

// featureScale returns the factor on a layer's features.
func (n *network[T]) featureScale(y *Layer) T {
	return T(n.Map.Scale(math.Exp(float64(n.Params[y.LogVariance])), n.Features))
}

// stretch applies a Matérn layer's factors to a row of Ω or of its gradient.
func (n *network[T]) stretch(layer int, row []T) {
	if n.Stretch != nil {
		n.k.Mul(row, row, n.Stretch[layer*n.Features:])
	}
}

// prepare computes a strip of the matrices from the parameters and the noise.
func (n *network[T]) prepare(s strip) {
	y, w, p := &n.Layers[s.layer], &n.weights[s.layer], n.Params
	if !s.omega {
		scale, parts := n.featureScale(y), n.Map.Parts()
		for i := s.first * parts; i < s.end*parts; i++ {
			mean, logVar := n.row(p, y.WMean, i), n.row(p, y.WLogVar, i)
			if n.epsW != nil {
				n.k.Perturb(n.padded(w.wMean, i), mean, logVar, n.noiseW(y, i), scale)
			} else {
				n.k.Weights(n.padded(w.wMean, i), n.padded(w.wVar, i), mean, logVar, scale)
			}
		}
		return
	}
	for d := s.first; d < s.end; d++ {
		omega, eps, scale := n.padded(w.omega, d), n.row(n.Eps, y.Eps, d), T(1)
		if n.Whitened || n.Omega == Prior {
			scale = T(math.Exp(-float64(p[y.length(d)])))
		}
		if n.Omega == Prior {
			n.k.Scale(omega, eps, scale)
		} else {
			n.k.Perturb(omega, n.row(p, y.OmegaMean, d), n.row(p, y.OmegaLogVar, d), eps, scale)
		}
		n.stretch(s.layer, omega)
	}
}

// The blocks of a layer's products, set by BenchmarkStep in package dgp.
const (
	blockDepth = 128 // rows of Ω, so that a block of it stays in L2
	blockWidth = 128 // columns of Φ, which stay in L1 for all groups of outputs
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
	for l, y := range n.Layers {
		plane := m * y.Outputs
		all := microkernel.Aligned[T](m*(n.ld+y.Inputs) + 5*plane)
		states[l] = state[T]{
			phi: cut(&all, m*n.ld), in: cut(&all, m*y.Inputs), dz: dz,
			mean: cut(&all, plane), variance: cut(&all, plane),
			gMean: cut(&all, plane), gVar: cut(&all, plane), slope: cut(&all, plane),
		}
	}
	return states
}

// forward computes a layer's features and the moments of its outputs.
func (n *network[T]) forward(layer int, s *state[T], m int) {
	y, w := &n.Layers[layer], &n.weights[layer]
	step := microkernel.Even(y.Inputs, blockDepth, 1)
	for d, beta := 0, T(0); d < y.Inputs; d, beta = d+step, 1 {
		depth := min(step, y.Inputs-d)
		relu := d+depth == y.Inputs && !n.Map.Fourier()
		n.k.Gemm(m, n.width, depth, 1, s.in[d*m:], 1, m, w.omega[d*n.width:], n.width, n.k.NR, beta, s.phi, n.ld, relu)
	}
	fmap.Activate(n.k, n.Map, m, n.width, s.phi, n.ld, n.width)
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
		fmap.Reverse(n.k, n.Map, m, n.width, s.dz, n.ld, s.phi, n.ld, n.width)
	}
}

// inputGradient sets planes of dst to the gradient for a layer's first inputs.
func (n *network[T]) inputGradient(dst []T, layer, inputs int, s *state[T], m int) {
	n.k.Dots(m, inputs, n.width, s.dz, n.ld, n.weights[layer].omega, n.width, dst, m)
}

// addOmegaGradient adds a tile's share to the gradient for rows [first, end) of Ω.
func (n *network[T]) addOmegaGradient(dst []T, first, end int, in, dz []T, m int) {
	n.k.Gemm(end-first, n.width, m, 1, in[first*m:], m, 1, dz, n.ld, n.k.NR, 1, dst, n.width, false)
}
