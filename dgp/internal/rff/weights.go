package rff

import (
	"math"

	"github.com/arcgp/arcgp/internal/num/microkernel"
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
	packed  [][]T // each wide Ω again, in blocks of rows packed for Gemm; nil for others

	invLength [][]T             // by layer, the reciprocal of each input's length scale
	sparse    *sparseWeights[T] // the rest of the first layer's Ω, or nil
}

func newNetwork[T Float](k *microkernel.Set[T], m *Model[T]) *network[T] {
	n := &network[T]{Model: *m, k: k, width: microkernel.RoundUp(m.Features, k.Lanes)}
	n.basis = n.Kernel.Map.Parts() * n.width
	n.ld = spreadStride[T](n.basis)
	n.sparse = n.newSparseWeights()
	n.weights, _ = n.newMatrices(func(int) bool { return true })
	n.packed = make([][]T, len(n.Layers))
	n.invLength = make([][]T, len(n.Layers))
	for l, y := range n.Layers {
		n.invLength[l] = make([]T, y.Inputs)
		if n.wide(l) {
			n.packed[l] = microkernel.Aligned[T](y.Dense * n.packedWidth())
		}
	}
	return n
}

// spreadStride returns a stride for rows of n elements with which a column does
// not fall into few cache sets.
func spreadStride[T Float](n int) int {
	if n*microkernel.Size[T]()%256 == 0 {
		return n + 64/microkernel.Size[T]()
	}
	return n
}

// packedWidth is the room that a row of Ω, or of the gradient for z, takes when packed.
func (n *network[T]) packedWidth() int { return microkernel.RoundUp(n.width, n.k.NR) }

// newMatrices returns zero matrices for every layer, and the memory under them.
// A layer gets an Ω only if withOmega says so.
func (n *network[T]) newMatrices(withOmega func(layer int) bool) (layers []matrices[T], all []T) {
	omegaSizes := make([]int, len(n.Layers))
	total := 0
	for l, y := range n.Layers {
		if withOmega(l) {
			omegaSizes[l] = y.planes() * n.width
		}
		total += omegaSizes[l] + 2*y.Outputs*n.basis
	}
	all = microkernel.Aligned[T](total)
	rest := all
	for l, y := range n.Layers {
		wSize := y.Outputs * n.basis
		layers = append(layers, matrices[T]{cut(&rest, omegaSizes[l]), cut(&rest, wSize), cut(&rest, wSize)})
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

// stripHeight returns the height of the strips of at most limit that cover some rows.
func stripHeight(rows, limit int) int { return microkernel.Even(rows, limit, 6) }

func (l *Layout) strips(limit int) []strip {
	var strips []strip
	cover := func(layer int, omega bool, start, end int) {
		step := stripHeight(end-start, limit)
		for first := start; first < end; first += step {
			strips = append(strips, strip{layer, omega, first, min(first+step, end)})
		}
	}
	for i, y := range l.Layers {
		cover(i, true, 0, y.Dense)
		cover(i, true, y.Dense, y.Inputs)
		cover(i, false, 0, y.Outputs)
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
	variance := math.Exp(float64(n.Params[y.LogVariance]))
	return T(n.Kernel.Map.Scale(variance, n.Features))
}

// stretch applies a layer's spectral factors, if it has any, to a row of Ω or of its gradient.
func (n *network[T]) stretch(layer int, row []T) {
	if n.Stretch != nil {
		n.k.Mul(row, row, n.Stretch[layer*n.Features:])
	}
}

// prepare computes one of strips(blockDepth) from the parameters and the noise.
func (n *network[T]) prepare(s strip) {
	if s.omega {
		n.prepareOmega(s)
	} else {
		n.prepareW(s)
	}
}

func (n *network[T]) prepareW(s strip) {
	y, w := &n.Layers[s.layer], &n.weights[s.layer]
	scale := n.featureScale(y)
	parts := n.Kernel.Map.Parts()
	for i := s.first * parts; i < s.end*parts; i++ {
		mean, logVar := n.row(n.Params, y.WMean, i), n.row(n.Params, y.WLogVar, i)
		if n.epsW != nil {
			n.k.Perturb(n.padded(w.wMean, i), mean, logVar, n.noiseW(y, i), scale)
		} else {
			n.k.Weights(n.padded(w.wMean, i), n.padded(w.wVar, i), mean, logVar, scale)
		}
	}
}

// omegaStrip returns where a strip of Ω starts, and the distance between its rows.
func (n *network[T]) omegaStrip(s strip) (rows []T, ld int) {
	dense := n.Layers[s.layer].Dense
	if s.first >= dense {
		return n.sparse.omega[(s.first-dense)*n.sparse.ld:], n.sparse.ld
	}
	return n.weights[s.layer].omega[s.first*n.width:], n.width
}

func (n *network[T]) prepareOmega(s strip) {
	y, p := &n.Layers[s.layer], n.Params
	rows, ld := n.omegaStrip(s)
	invLength := n.invLength[s.layer][s.first:s.end]
	for i := range invLength {
		invLength[i] = -p[y.length(s.first+i)]
	}
	n.k.Exp(invLength, invLength)
	for d := s.first; d < s.end; d++ {
		omega := rows[(d-s.first)*ld:][:n.Features]
		eps := n.row(n.Eps, y.Eps, d)
		scale := T(1)
		if n.Whitened || n.Omega == Prior {
			scale = invLength[d-s.first]
		}
		if n.Omega == Prior {
			n.k.Scale(omega, eps, scale)
		} else {
			n.k.Perturb(omega, n.row(p, y.OmegaMean, d), n.row(p, y.OmegaLogVar, d), eps, scale)
		}
		n.stretch(s.layer, omega)
	}
	packed := n.packed[s.layer]
	if packed != nil && s.first < y.Dense {
		n.k.Pack(s.end-s.first, n.width, rows, ld, packed[s.first*n.packedWidth():])
	}
}
