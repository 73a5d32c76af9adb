package dense

import (
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/model/cov"
	"github.com/arcgp/arcgp/internal/model/cov/family"
	"github.com/arcgp/arcgp/internal/num/linalg"
	"github.com/arcgp/arcgp/internal/numtest/reference"
)

func covariance() cov.Matrix {
	fn, k := cov.New(cov.Spec{Family: family.Matern32}, 2, false), blas.NewMatrix[float64](5, 5, nil)
	fn.Evaluator(1).Gram(k, fn.Initial(), reference.Random(5, 2, 1))
	return k
}

// With the sites fixed, the evidence is (νᵀ·K·α − log |I + K·W|)/2 and a constant.
func TestFactorGradientMatchesDifferences(t *testing.T) {
	for name, w := range map[string][]float64{
		"positive": {0.5, 3, 0.1, 20, 1},
		"mixed":    {-0.2, 3, 0, -0.1, 0.5},
		"negative": {-0.1, -0.05, -0.2, -0.1, -0.02},
	} {
		k, shift, f := covariance(), reference.Random(1, len(w), 2).Data, newFactor(len(w))
		var alpha []float64
		evidence := func() float64 {
			linalg.Symmetrize(k)
			if err := f.set(t.Context(), k, w, nil); err != nil {
				t.Fatal(name, err)
			}
			alpha = f.solve(k, shift, nil)
			sum := -f.logDet()
			for i, nu := range shift {
				sum += nu * floats.Dot(k.Row(i), alpha)
			}
			return sum / 2
		}
		dK := blas.NewMatrix[float64](k.Rows, k.Cols, nil)
		evidence()
		if err := f.gradient(t.Context(), dK, alpha, nil); err != nil {
			t.Fatal(name, err)
		}
		for i := range k.Rows {
			got := dK.Row(i)[:i+1]
			floats.Scale(2, got[:i]) // each stands for its mirror image too
			reference.Close(t, name, got, reference.Differences(k.Row(i)[:i+1], evidence), 1e-7)
		}
	}
}

func TestRefusesImproperSites(t *testing.T) {
	k := covariance()
	if newFactor(k.Rows).set(t.Context(), k, slices.Repeat([]float64{-2}, k.Rows), nil) == nil {
		t.Error("precisions that outweigh the prior's gave no error")
	}
}
