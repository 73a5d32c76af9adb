package dgp

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/dgp/internal/encoder"
	"github.com/arcgp/arcgp/dgp/internal/ensemble"
	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/data/scale"
	"github.com/arcgp/arcgp/internal/numtest/reference"
)

// line returns y = 3x + 1 with noise of sd 0.5, or whether that is positive.
func line(classes bool) (*ensemble.View, rows.Block[float64]) {
	const n = 400
	x, y := mat.NewDense(n, 1, reference.Random(n, 1, 1).Data), mat.NewDense(n, 1, reference.Random(n, 1, 2).Data)
	y.Apply(func(i, _ int, noise float64) float64 {
		if f := 3*x.At(i, 0) + 1 + noise/2; !classes {
			return f
		} else if f > 0 {
			return 1
		}
		return 0
	}, y)
	columns := scale.New([]float64{0}, []float64{1}, []float64{-5}, []float64{5})
	v := &ensemble.View{Inputs: encoder.Dense(scale.Standardised(columns))}
	if classes {
		v.Shares = []float64{0.5, 0.5}
	} else {
		v.Targets = []scale.Target{{Centre: 2, Unit: 3}}
	}
	return v, rows.Block[float64]{X: blas.NewMatrix(n, 1, x.RawMatrix().Data), Y: blas.NewMatrix(n, 1, y.RawMatrix().Data)}
}

func TestBaselineFindsTheLine(t *testing.T) {
	v, block := line(false)
	if s, err := baselineScores(t.Context(), v, block, block, 0); err != nil || math.Abs(s[0].RMSE-0.5) > 0.05 || math.Abs(s[0].MNLL-0.73) > 0.1 {
		t.Errorf("got %+v, %v; want RMSE 0.5 and MNLL 0.73", s, err)
	}
	v, block = line(true)
	if s, err := baselineScores(t.Context(), v, block, block, 0); err != nil || s[0].ErrorRate > 0.09 || s[0].MNLL > 0.2 {
		t.Errorf("got %+v, %v; want an error rate near 0.05", s, err)
	}
}

func TestBaselineGradientMatchesDifferences(t *testing.T) {
	for _, classes := range []bool{false, true} {
		v, block := line(classes)
		p := newLinearProblem(v, block)
		p.setTarget(v, targetsOf(block), 0)
		w := reference.Random(p.outputs, 2, 3).Data
		got := make([]float64, len(w))
		loss := func() float64 {
			value, _ := p.loss(got, w)
			return value
		}
		want := reference.Differences(w, loss)
		loss()
		reference.Close(t, "gradient", got, want, 1e-6)
	}
}
