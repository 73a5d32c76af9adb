package cov

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/num/rng"
	"github.com/arcgp/arcgp/internal/numtest/reference"
)

func TestDrawGradientMatchesDifferences(t *testing.T) {
	// Rough functions and kinks defeat differences.
	for _, name := range []string{"rbf", "periodic(0, 2)*rq+linear(1)*arccos2"} {
		f := function(t, name, 3, true)
		d := f.Draw(randomTheta(f), rng.New(1))
		x, dx := reference.Random(drawRows+1, 3, 1), blas.NewMatrix[float64](drawRows+1, 3, nil)
		values := make([]float64, x.Rows)
		d.At(values, dx, x)
		reference.Close(t, name, dx.Data, reference.Differences(x.Data, func() float64 {
			d.At(values, Matrix{}, x)
			return floats.Sum(values)
		}), 1e-5)
	}
}

// Each feature's product at two rows is an estimate of their covariance.
func TestFeaturesOfADrawHaveTheCovariance(t *testing.T) {
	eachKernel(t, func(t *testing.T, f *Function) {
		theta, x := randomTheta(f), reference.Random(2, 3, 1)
		floats.Scale(0.5, x.Data)
		var products []float64
		for seed := range uint64(8) {
			d, w := f.Draw(theta, rng.New(seed)), newWorker(f.nodes)
			for n, l := range f.leaves {
				if l.Family == shaped {
					t.Skip("it has no features")
				}
				var rows embedding
				rows.set(l, x, d.factors)
				d.leaves[n].evaluate(w, l, &rows, tile{rows: 2, cols: drawFeatures})
			}
			root := w.combine()
			products = append(products, floats.MulTo(root.Row(0), root.Row(0), root.Row(1))...)
		}
		got, sd := stat.MeanStdDev(products, nil)
		want, limit := cross(f, theta, x, x).Data[1], 4*sd/math.Sqrt(float64(len(products)))
		if !(math.Abs(got-want) <= limit) {
			t.Errorf("got %g, want %g ± %g", got, want, limit)
		}
	})
}
