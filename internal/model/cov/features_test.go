package cov

import (
	"math"
	"testing"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/model/cov/family"
	"github.com/arcgp/arcgp/internal/num/fmap"
	"github.com/arcgp/arcgp/internal/num/gemm"
	"github.com/arcgp/arcgp/internal/num/rng"
	"github.com/arcgp/arcgp/internal/num/simd"
	"github.com/arcgp/arcgp/internal/numtest/reference"
)

// randomFeatures returns the features of x for n frequencies, at unit variance
// and length scales.
func randomFeatures(f *family.Family, x Matrix, n int) Matrix {
	vec := simd.Kernels[float64]()
	omega := blas.NewMatrix[float64](x.Cols, n, nil)
	rng.Normal(omega.Data, 1)
	if stretch := family.Stretch[float64](f, n, rng.New(2)); stretch != nil {
		for d := range omega.Rows {
			vec.Mul(omega.Row(d), omega.Row(d), stretch)
		}
	}
	phi := blas.NewMatrix[float64](x.Rows, f.Map.Parts()*n, nil)
	features := fmap.Tile[float64]{
		Map: f.Map, Scale: f.Map.Scale(1, n), Rows: x.Rows, Inputs: x.Cols, Frequencies: n,
		X:   gemm.Operand[float64]{Data: x.Data, RowStride: x.Stride, ColStride: 1},
		Phi: phi.Data, Stride: phi.Stride, Sines: n,
	}
	features.Forward(vec, fmap.Panel[float64]{Data: omega.Data, Stride: n}, x.Cols)
	return phi
}

// TestFeaturesApproachTheFunction holds each family's map and spectrum to its
// profile, to five standard errors of the mean over frequencies.
func TestFeaturesApproachTheFunction(t *testing.T) {
	n := 200_000
	if testing.Short() {
		n = 5000
	}
	x := reference.Random(6, 2, 1)
	for _, f := range family.WithFeatures() {
		fn := New(Spec{Family: f}, x.Cols, false)
		theta := make([]float64, fn.NumParams())
		if f.Shape != nil {
			theta[len(theta)-1] = math.Log(f.Shape.Start)
		}
		phi := randomFeatures(f, x, n)
		for e, want := range cross(fn, theta, x, x).Data {
			a, b := phi.Row(e/x.Rows), phi.Row(e%x.Rows)
			var got, squares float64
			for j := range a {
				term := a[j] * b[j]
				got += term
				squares += term * term
			}
			sd := math.Sqrt(squares)
			if !(math.Abs(got-want) <= 5*sd+10/float64(n)) {
				t.Errorf("%s: element %d of ΦΦᵀ is %v ± %.2g, want %v", f, e, got, sd, want)
			}
		}
	}
}
