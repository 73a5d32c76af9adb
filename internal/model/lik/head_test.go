package lik

import (
	"math"
	"testing"

	"github.com/arcgp/arcgp/internal/num/simd"
	"github.com/arcgp/arcgp/internal/numtest/reference"
)

// The deep GP's tests check the heads' gradients, through whole networks.
func TestHeadsAgreeWithTheirDensities(t *testing.T) {
	const rows, live, weight = 8, 5, 0.7
	for _, family := range Where(func(f *Family) bool { return f.HasHead() && Is[Scalar](f) }) {
		params := family.Initial()
		headParams := family.Initial()
		for i := 1; i < len(params); i++ {
			params[i] = math.Log(family.HeadShape(i, headParams[i]))
		}
		f, y := reference.Random(1, rows, 1).Data, reference.Random(1, rows, 2).Data
		if family.Targets == Counts {
			y = []float64{0, 1, 2, 7, 300, 0, 0, 0}
		}
		var want float64
		wantGradient := make([]float64, rows)
		for i := range live {
			value, slope, _, _ := scalar(family, params).Derivatives(y[i], f[i])
			want -= weight * value
			wantGradient[i] = -weight * slope
		}

		head := NewHead(family, HeadConfig[float64]{Kernels: simd.Kernels[float64](), Targets: 1, Rows: rows})
		head.Begin(headParams, weight)
		gradient := reference.Random(1, rows, 3).Data
		tile := Tile[float64]{Y: y, Rows: rows, Live: live, DParams: make([]float64, len(params))}
		got := head.(SampledHead[float64]).Sampled(gradient, f, tile)
		reference.Close(t, family.String(), append(gradient, got), append(wantGradient, want), 1e-12)
	}
}
