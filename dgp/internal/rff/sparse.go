package rff

import "github.com/arcgp/arcgp/internal/num/microkernel"

// panelWidth is the most columns of a sparse product that are taken at once, so
// that what it reads stays in L2. MNIST's step, as in BenchmarkSparseStep in
// package dgp, was 3% slower with 64 and 9% with 256.
const panelWidth = 128

// sparseWeights are the first layer's Ω for its sparse inputs, in the form that
// an encoded row's entries multiply. A chain's rows hold the prefix sums of Ω's.
// A last row, the constant, holds the bias less the centre's product with Ω.
type sparseWeights[T Float] struct {
	inputs int
	omega  []T
	ld     int           // between its rows
	chains []Span        // of its rows
	centre sparseRows[T] // one row, negated
}

// newSparseWeights returns nil if the network has no sparse inputs.
func (n *network[T]) newSparseWeights() *sparseWeights[T] {
	w := &sparseWeights[T]{ld: n.width}
	for _, block := range n.Sparse {
		if block.Chain {
			w.chains = append(w.chains, Span{w.inputs, w.inputs + block.Inputs})
		}
		w.inputs += block.Inputs
	}
	if w.inputs == 0 {
		return nil
	}
	if n.panels() > 1 {
		w.ld = spreadStride[T](n.width)
	}
	w.omega = microkernel.Aligned[T]((w.inputs + 1) * w.ld)
	for i, v := range n.Centre {
		if v != 0 {
			w.centre.index = append(w.centre.index, int32(i))
			w.centre.value = append(w.centre.value, -T(v))
		}
	}
	w.centre.starts = []int32{0, int32(len(w.centre.index))}
	return w
}

// panels returns the number of panels that cover a row of Ω.
func (n *network[T]) panels() int { return microkernel.CeilDiv(n.width, panelWidth) }

// panel returns the first of a panel's columns, and their number.
func (n *network[T]) panel(i int) (first, cols int) {
	step := microkernel.Even(n.width, panelWidth, n.k.Lanes)
	return i * step, min(step, n.width-i*step)
}

// fold turns a panel of the sparse inputs' Ω, as prepare left it, into the form
// that sparseWeights describes.
func (n *network[T]) fold(panel int) {
	w := n.sparse
	first, cols := n.panel(panel)
	omega := w.omega[first:]
	constant := omega[w.inputs*w.ld:][:cols]
	if !n.Bias {
		clear(constant)
	}
	n.k.SparseMul(1, cols, w.centre.starts, w.centre.index, w.centre.value, omega, w.ld, constant, w.ld)
	for _, chain := range w.chains {
		for i := chain.Start + 1; i < chain.End; i++ {
			n.k.Axpy(omega[i*w.ld:][:cols], omega[(i-1)*w.ld:], 1)
		}
	}
}

// unfold is the reverse of fold, on some columns of a gradient d that is shaped
// like the weights.
func (n *network[T]) unfold(d []T, cols int) {
	w := n.sparse
	for _, chain := range w.chains {
		for i := chain.End - 1; i > chain.Start; i-- {
			n.k.Axpy(d[(i-1)*w.ld:][:cols], d[i*w.ld:], 1)
		}
	}
	n.k.SparseMulT(1, cols, w.centre.starts, w.centre.index, w.centre.value, d[w.inputs*w.ld:], w.ld, d, w.ld)
}

// roomFor empties x, and makes room in it for encoded rows that are ldx apart.
func (n *network[T]) roomFor(x *sparseRows[T], rows, ldx int) {
	most := (ldx - n.Layers[0].Dense - 1) / 2
	x.reset(rows, rows*(most+1))
}

// sparseProduct sets a panel of m rows of z to the product of the sparse inputs
// x, which may have fewer rows, with their weights.
func (n *network[T]) sparseProduct(z []T, x *sparseRows[T], m, panel int) {
	first, cols := n.panel(panel)
	n.clearPanel(z, m, n.ld, panel)
	n.k.SparseMul(x.rows(), cols, x.starts, x.index, x.value, n.sparse.omega[first:], n.sparse.ld, z[first:], n.ld)
}

// clearPanel clears a panel of a matrix. If there is only one it clears whole rows.
func (n *network[T]) clearPanel(matrix []T, rows, ld, panel int) {
	if n.panels() == 1 {
		clear(matrix[:rows*ld])
		return
	}
	first, cols := n.panel(panel)
	for i := range rows {
		clear(matrix[i*ld+first:][:cols])
	}
}

// addEntryGradients takes dz, the gradient for one encoded row's z, back to the
// values of its entries. dx is laid out like the row x.
func (n *network[T]) addEntryGradients(dx, x, dz []T) {
	w, dense := n.sparse, n.Layers[0].Dense
	pairs, dPairs := entries(x[dense:]), dx[dense+1:]
	for p := 0; p < len(pairs) && pairs[p] < T(w.inputs); p += 2 {
		dPairs[p+1] += n.k.Dot(dz[:n.Features], w.omega[int(pairs[p])*w.ld:])
	}
}
