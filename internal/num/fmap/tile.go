package fmap

import (
	"math"

	"github.com/arcgp/arcgp/internal/num/gemm"
	"github.com/arcgp/arcgp/internal/num/microkernel"
)

// A Tile is the features Φ = Scale·Map(X·Ω) of as many rows and frequencies as
// stay in the cache. The deep GP and package features both compute with it.
//
// Its sizes are positive, and its methods check nothing. An element of a result
// does not depend on where the rows and the frequencies were cut into tiles.
type Tile[T microkernel.Float] struct {
	Map   Map
	Scale T

	Rows, Inputs, Frequencies int

	X      gemm.Operand[T] // Rows × Inputs
	Phi    []T
	Stride int // between rows of Phi
	Sines  int // from a cosine in Phi to its sine

	// Onto says that Phi holds a part of z, in the place of the cosines if it has
	// those, and that Forward adds X·Ω to it. Scale is then 1.
	Onto bool
}

// A Panel is a matrix with a column for each frequency: Ω, or the gradient for z.
type Panel[T microkernel.Float] struct {
	Data   []T
	Stride int // the room that a row takes

	// Packed says that each block of rows is as the Pack micro-kernel leaves it.
	Packed bool
}

// block returns the arguments with which Gemm reads a block of rows.
func (p *Panel[T]) block(k *microkernel.Set[T], first, rows int) (b []T, ldb, psb int) {
	b = p.Data[first*p.Stride:]
	if p.Packed {
		return b, k.NR, rows * k.NR
	}
	return b, p.Stride, k.NR
}

// Forward overwrites Phi. It sums over omega's rows in blocks of the given depth.
func (t *Tile[T]) Forward(k *microkernel.Set[T], omega Panel[T], depth int) {
	if t.Map == CosSin && t.Inputs <= min(depth, k.Tuning.Tiles.CosSinDepth) && !t.Onto && !omega.Packed {
		k.GemmCosSin(t.Rows, t.Frequencies, t.Inputs, t.X.Data, t.X.RowStride, t.X.ColStride,
			omega.Data, omega.Stride, t.Scale, t.Phi, t.Phi[t.Sines:], t.Stride)
		return
	}
	alpha := T(1)
	if t.Map == ReLU { // which commutes with the scale
		alpha = t.Scale
	}
	beta := T(0)
	if t.Onto {
		beta = 1
	}
	for first := 0; first < t.Inputs; first += depth {
		inputs := min(depth, t.Inputs-first)
		rectify := first+inputs == t.Inputs && t.Map != CosSin
		x := t.X.Data[first*t.X.ColStride:]
		b, ldb, psb := omega.block(k, first, inputs)
		k.Gemm(t.Rows, t.Frequencies, inputs, alpha, x, t.X.RowStride, t.X.ColStride, b, ldb, psb, beta, t.Phi, t.Stride, rectify)
		beta = 1
	}
	t.activate(k)
}

// activate turns what the product left in Phi into features. That is z for
// CosSin, the features themselves for ReLU, and max(0, z) for the other maps.
func (t *Tile[T]) activate(k *microkernel.Set[T]) {
	switch t.Map {
	case CosSin:
		k.SinCosRows(t.Phi[t.Sines:], t.Phi, t.Phi, t.Rows, t.Frequencies, t.Stride, t.Scale)
	case Step, Square:
		for i := range t.Rows {
			z := t.row(i, 0)
			if t.Map == Step {
				k.Step(z, z)
			} else {
				k.Mul(z, z, z)
			}
			if t.Scale != 1 {
				k.Scale(z, z, t.Scale)
			}
		}
	}
}

// row returns one part of the features of row i.
func (t *Tile[T]) row(i, part int) []T {
	return t.Phi[i*t.Stride+part*t.Sines:][:t.Frequencies]
}

// Reverse takes a gradient back through the map. d is the gradient for Phi, laid
// out like it but with rows stride apart. Reverse replaces the start of each row
// by the gradient for z, divided by [Tile.Gain].
func (t *Tile[T]) Reverse(k *microkernel.Set[T], d []T, stride int) {
	if t.Map == CosSin && stride == t.Stride {
		k.SinCosBackward(d, t.Phi[t.Sines:], t.Phi, d[t.Sines:], d, t.Rows, t.Frequencies, stride)
		return
	}
	for i := range t.Rows {
		row := d[i*stride:]
		dz := row[:t.Frequencies]
		switch t.Map {
		case Step:
			clear(dz)
		case ReLU:
			k.ReLUBackward(dz, t.row(i, 0), dz)
		case Square:
			k.SquareBackward(dz, t.row(i, 0), dz)
		case CosSin:
			k.SinCosBackward(dz, t.row(i, 1), t.row(i, 0), row[t.Sines:], dz, 1, t.Frequencies, 0)
		}
	}
}

// Gain returns the part of Scale that Reverse leaves to the products after it.
// The features bring the rest with them.
func (t *Tile[T]) Gain() T {
	switch t.Map {
	case CosSin:
		return 1
	case Square:
		return T(math.Sqrt(float64(t.Scale)))
	}
	return t.Scale
}

// AddOmegaGradient takes dz, the result of Reverse, back through the product. It
// adds the gradient for rows [first, end) of Ω to dst, whose rows are stride
// apart. It does not read Phi.
func (t *Tile[T]) AddOmegaGradient(k *microkernel.Set[T], dst []T, stride, first, end int, dz Panel[T]) {
	x := t.X.Data[first*t.X.ColStride:]
	b, ldb, psb := dz.block(k, 0, t.Rows)
	k.Gemm(end-first, t.Frequencies, t.Rows, t.Gain(), x, t.X.ColStride, t.X.RowStride, b, ldb, psb, 1, dst, stride, false)
}
