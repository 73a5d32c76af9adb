package fmap_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/arcgp/arcgp/internal/num/fmap"
	"github.com/arcgp/arcgp/internal/num/gemm"
	"github.com/arcgp/arcgp/internal/num/microkernel"
	"github.com/arcgp/arcgp/internal/numtest/kerneltest"
	"github.com/arcgp/arcgp/internal/numtest/reference"
)

const (
	rows, inputs, n = 7, 5, 37
	sines           = n + 2
	stride          = sines + n + 1
	depth           = 2
)

type set = microkernel.Set[float64]

var definitions = map[fmap.Map]func(z float64) []float64{
	fmap.Step:   func(z float64) []float64 { return []float64{max(0, math.Copysign(1, z))} },
	fmap.ReLU:   func(z float64) []float64 { return []float64{max(0, z)} },
	fmap.Square: func(z float64) []float64 { return []float64{max(0, z) * z} },
	fmap.CosSin: func(z float64) []float64 { return []float64{math.Cos(z), math.Sin(z)} },
}

// eachTile calls f for each map, with X in rows and scaled, and in planes and unscaled.
func eachTile(t *testing.T, f func(t *testing.T, k *set, tile fmap.Tile[float64], omega []float64)) {
	kerneltest.Each(t, func(t *testing.T, k *set) {
		for m := range definitions {
			for _, planes := range []bool{false, true} {
				tile := fmap.Tile[float64]{
					Map: m, Scale: 0.7, Rows: rows, Inputs: inputs, Frequencies: n,
					X:   gemm.Operand[float64]{Data: reference.Random(rows, inputs, 1).Data, RowStride: inputs, ColStride: 1},
					Phi: reference.Random(rows, stride, 2).Data, Stride: stride, Sines: sines,
				}
				if planes {
					tile.Scale = 1
					tile.X.RowStride, tile.X.ColStride = 1, rows
				}
				t.Run(fmt.Sprintf("map=%d,planes=%t", m, planes), func(t *testing.T) {
					f(t, k, tile, reference.Random(inputs, n, 3).Data)
				})
			}
		}
	})
}

// panels returns a matrix of n columns as it is, and packed in blocks of rows.
func panels(k *set, data []float64, height, stride, block int) []fmap.Panel[float64] {
	room := microkernel.RoundUp(n, k.NR)
	packed := make([]float64, height*room)
	for i := 0; i < height; i += block {
		k.Pack(min(block, height-i), n, data[i*stride:], stride, packed[i*room:])
	}
	return []fmap.Panel[float64]{{Data: data, Stride: stride}, {Data: packed, Stride: room, Packed: true}}
}

func TestForwardMatchesDefinitions(t *testing.T) {
	eachTile(t, func(t *testing.T, k *set, tile fmap.Tile[float64], omega []float64) {
		before := tile.Phi
		want := slices.Clone(before) // the padding must stay
		for i := range rows {
			for j := range n {
				var z float64
				for d := range inputs {
					z += tile.X.Data[i*tile.X.RowStride+d*tile.X.ColStride] * omega[d*n+j]
				}
				for part, feature := range definitions[tile.Map](z) {
					want[i*stride+part*sines+j] = tile.Scale * feature
				}
			}
		}
		for _, panel := range panels(k, omega, inputs, n, depth) {
			tile.Phi = slices.Clone(before)
			tile.Forward(k, panel, depth)
			kerneltest.Close(t, fmt.Sprint("packed ", panel.Packed), tile.Phi, want, 1e-12)
		}
	})
}

func TestOmegaGradientMatchesDifferences(t *testing.T) {
	eachTile(t, func(t *testing.T, k *set, tile fmap.Tile[float64], omega []float64) {
		for _, dStride := range []int{stride, stride + 3} {
			d := reference.Random(rows, dStride, 4).Data
			clear(tile.Phi)
			loss := func() (sum float64) {
				tile.Forward(k, fmap.Panel[float64]{Data: omega, Stride: n}, depth)
				for i := range rows {
					sum += k.Dot(tile.Phi[i*stride:][:stride], d[i*dStride:])
				}
				return sum
			}
			want := reference.Differences(omega, loss)
			loss()
			tile.Reverse(k, d, dStride)
			for _, dz := range panels(k, d, rows, dStride, rows) {
				got := make([]float64, inputs*n)
				tile.AddOmegaGradient(k, got, n, 0, 2, dz)
				tile.AddOmegaGradient(k, got[2*n:], n, 2, inputs, dz)
				kerneltest.Close(t, fmt.Sprint("packed ", dz.Packed), got, want, 1e-6)
			}
		}
	})
}
