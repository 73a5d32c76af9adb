package rff

import (
	"slices"

	"github.com/arcgp/arcgp/internal/num/fmap"
	"github.com/arcgp/arcgp/internal/num/microkernel"
)

// About how many pairs go together. Half or twice as many in a group were up to
// 4% slower on the default model, and a quarter as many in a tile 2%.
const (
	groupPairs = 48  // through a layer, so that their Φ stays in L1
	tilePairs  = 384 // through the element-wise routines, to pay for the calls

	tileValues = 1 << 15 // of its outputs, so that very many classes take little memory
)

// pairRows returns the rows whose pairs make up a group, and a tile of whole
// groups. RowGroup divides a group's pairs.
func pairRows(draws, outputs int) (group, tile int) {
	group = max(1, groupPairs/draws)
	for group*draws%microkernel.RowGroup != 0 {
		group++
	}
	return group, microkernel.RoundUp(min(BlockRows, max(1, min(tilePairs, tileValues/outputs)/draws)), group)
}

// pairs takes a tile of pairs, each of some rows with each draw, from the first
// layer's moments to the last's. In a plane a row's draws lie together.
//
// A row's draws share its fed-forward inputs and the bias. Their product with Ω
// is taken once, and then stands in Ω as the weights of a constant 1.
type pairs[T Float] struct {
	*Predictor[T]
	height int // of a tile, and between its planes

	first   *state[T]
	stride  int // between the planes of first, normals and fed
	normals []T // the first layer's means, and then its standard deviations
	fed     []T // the fed-forward inputs, and then the bias

	f            []T   // a layer's inputs, which the means of its outputs replace
	variance, sd []T   // of those outputs
	repeated     [][]T // each later GP's draws, for every row of a tile
	phi          []T   // of a group
	shared       []T   // the product that each row of a tile shares among its draws
	omega        [][]T // by layer: Ω's rows for the layer below, and one of shared
}

func (p *Predictor[T]) newPairs(phi []T) *pairs[T] {
	t := &pairs[T]{Predictor: p, height: p.tileRows * p.Draws, phi: phi, omega: make([][]T, len(p.Layers))}
	inputs, outputs, fed := 0, 0, 0
	for l, y := range p.Layers {
		outputs = max(outputs, y.Outputs)
		if p.shares(l) {
			fed = y.Inputs - y.Below
			inputs = max(inputs, y.Below+1)
			t.omega[l] = microkernel.Aligned[T]((y.Below + 1) * p.width)
			copy(t.omega[l], p.weights[l].omega)
		} else if l > 0 {
			inputs = max(inputs, y.Inputs)
		}
	}
	t.normals = make([]T, 2*p.Layers[0].Outputs*BlockRows)
	if fed > 0 {
		t.fed = make([]T, fed*BlockRows)
		t.shared = microkernel.Aligned[T](p.tileRows * p.width)
	}
	t.f = microkernel.Aligned[T](max(inputs, outputs) * t.height)
	t.variance = microkernel.Aligned[T](outputs * t.height)
	t.sd = microkernel.Aligned[T](t.height)
	t.repeated = make([][]T, p.Planes())
	for gp := p.Layers[0].Outputs; gp < p.Planes(); gp++ {
		t.repeated[gp] = slices.Repeat(p.eps(gp), p.tileRows)
	}
	return t
}

// shares reports whether a layer's draws have a product to share.
func (p *Predictor[T]) shares(layer int) bool {
	return layer > 0 && p.FeedForward && p.Inputs > p.Extra && p.Draws > 1
}

// begin takes in the first layer's state for a block of rows.
func (t *pairs[T]) begin(first *state[T], stride int) {
	t.first, t.stride = first, stride
	n := t.Layers[0].Outputs * stride
	copy(t.normals[:n], first.mean)
	t.k.Sqrt(t.normals[n:2*n], first.variance)
	if t.fed != nil {
		y := &t.Layers[1]
		copy(t.fed[:y.Data*stride], first.in)
		Fill(t.fed[y.Data*stride:(y.Inputs-y.Below)*stride], 1)
	}
}

// run leaves the last layer's moments, for some rows of the block, in f and variance.
func (t *pairs[T]) run(first, rows int) {
	last := len(t.Layers) - 1
	sampled := func(layer int) bool { return layer < last || t.Likelihood.Classifies() }
	if sampled(0) {
		t.sampleFirst(first, rows)
	} else {
		t.spread(t.f, t.first.mean[first:], t.Outputs(), rows)
	}
	if last == 0 {
		t.spread(t.variance, t.first.variance[first:], t.Outputs(), rows)
	}
	gp := t.Layers[0].Outputs
	for l := 1; l <= last; l++ {
		t.layer(l, first, rows)
		if sampled(l) {
			t.sample(t.repeated[gp:][:t.Layers[l].Outputs], rows)
		}
		gp += t.Layers[l].Outputs
	}
}

// spread repeats each row's value in the planes of src for all its draws.
func (t *pairs[T]) spread(dst, src []T, planes, rows int) {
	for j := range planes {
		for r, v := range src[j*t.stride:][:rows] {
			Fill(dst[j*t.height+r*t.Draws:][:t.Draws], v)
		}
	}
}

// sampleFirst draws the first layer's outputs into f. Each plane is the product
// of the rows' (mean, sd) with the draws' (1, ε).
func (t *pairs[T]) sampleFirst(first, rows int) {
	outputs := t.Layers[0].Outputs
	for j := range outputs {
		t.k.Gemm(rows, t.Draws, 2, 1, t.normals[j*t.stride+first:], 1, outputs*t.stride,
			t.noise, (1+j)*t.Draws, t.k.NR, 0, t.f[j*t.height:], t.Draws, false)
	}
}

// sample adds to the means in f their noise, given a plane of eps for each.
func (t *pairs[T]) sample(eps [][]T, rows int) {
	sd := t.sd[:rows*t.Draws]
	for j := range eps {
		t.k.Sqrt(sd, t.variance[j*t.height:])
		t.k.MulAdd(t.f[j*t.height:][:len(sd)], sd, eps[j])
	}
}

// layer replaces the outputs of the layer below by the moments of layer l.
func (t *pairs[T]) layer(l, first, rows int) {
	y, w := &t.Layers[l], &t.weights[l]
	rest := t.f[y.Below*t.height:]
	if t.shares(l) {
		t.k.Gemm(rows, t.width, y.Inputs-y.Below, 1, t.fed[first:], 1, t.stride,
			w.omega[y.Below*t.width:], t.width, t.k.NR, 0, t.shared, t.width, false)
		Fill(rest[:rows*t.Draws], 1)
	} else {
		t.spread(rest, t.first.in[first:], y.Data, rows)
		if t.Bias {
			Fill(rest[y.Data*t.height:][:rows*t.Draws], 1)
		}
	}
	for r := 0; r < rows; r += t.groupRows {
		group := min(t.groupRows, rows-r)
		t.features(l, r, group)
		m, at := microkernel.RoundUp(group*t.Draws, microkernel.RowGroup), r*t.Draws
		t.k.Moments(m, y.Outputs, t.basis, t.phi, t.ld, w.wMean, w.wVar, t.basis, t.f[at:], t.variance[at:], t.height)
	}
}

// features fills phi with layer l's, for the pairs of some rows of the tile.
func (t *pairs[T]) features(l, first, rows int) {
	y := &t.Layers[l]
	tile := t.featureTile(l, t.f[first*t.Draws:], t.phi, t.height)
	if !t.shares(l) {
		tile.Rows = rows * t.Draws
		tile.Forward(t.k, t.omegaPanel(l), stripHeight(y.Inputs, blockDepth))
		return
	}
	omega := fmap.Panel[T]{Data: t.omega[l], Stride: t.width}
	tile.Rows, tile.Inputs = t.Draws, y.Below+1
	for r := range rows {
		copy(omega.Data[y.Below*t.width:], t.shared[(first+r)*t.width:])
		tile.X.Data = t.f[(first+r)*t.Draws:]
		tile.Phi = t.phi[r*t.Draws*t.ld:]
		tile.Forward(t.k, omega, tile.Inputs)
	}
}
