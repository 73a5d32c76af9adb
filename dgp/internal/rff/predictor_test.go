package rff

import (
	"fmt"
	"slices"
	"testing"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/model/cov/family"
	"github.com/arcgp/arcgp/internal/model/lik"
	"github.com/arcgp/arcgp/internal/num/simd"
	"github.com/arcgp/arcgp/internal/numtest/kerneltest"
)

func newTestPredictor(m *Model[float64], draws int) *Predictor[float64] {
	return NewPredictor(simd.Kernels[float64](), m, NewDraws[float64](m.Layout, draws, 9))
}

// predict returns the means for the rows of x, and then the variances.
func predict(p *Predictor[float64], x blas.Matrix[float64]) []float64 {
	n := p.Outputs() * x.Rows * p.Draws
	all := make([]float64, 2*n)
	p.Forward(&Moments[float64]{Mean: all[:n], Variance: all[n:], Rows: x.Rows, Draws: p.Draws}, 0, x.Data, x.Stride)
	return all
}

// TestForwardFollowsTheTape holds a block of rows, whose draws share products, to
// each row taken plainly through the layers.
func TestForwardFollowsTheTape(t *testing.T) {
	kernels := family.WithFeatures()
	for i, draws := range slices.Repeat([]int{1, 2, 3, 6, 32, 70, 401}, 4) {
		s := Spec{
			Kernel: kernels[i%len(kernels)], Likelihood: lik.Heteroscedastic, Inputs: 4, Extra: 1, Targets: 1, Features: 21,
			Hidden: []int{5, 3}[:i%3], Bias: i%5 < 3, FeedForward: i%4 != 0,
		}
		rows := BlockRows - i
		if kerneltest.Emulated() {
			rows = 1 + i%5
		}
		p, x := newTestPredictor(randomModel(s), draws), randomBatch[float64](s, rows).PoolX
		want := Moments[float64]{Rows: x.Rows, Draws: draws}
		want.Mean, want.Variance = make([]float64, 2*x.Rows*draws), make([]float64, 2*x.Rows*draws)
		tape := p.newTape()
		top := &tape.draws[len(s.Hidden)]
		for r := range x.Rows {
			p.record(tape, x.Data[r*x.Stride:][:x.Cols])
			for o := range p.Outputs() {
				mean, variance := want.At(o, r)
				copy(mean, top.mean[o*tape.m:])
				copy(variance, top.variance[o*tape.m:])
			}
		}
		kerneltest.Close(t, fmt.Sprintf("%d draws of %+v", draws, s), predict(p, x), slices.Concat(want.Mean, want.Variance), 1e-10)
	}
}
