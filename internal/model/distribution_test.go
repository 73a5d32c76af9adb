package model

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/arcgp/arcgp/internal/model/lik"
	"github.com/arcgp/arcgp/internal/numtest/reference"
)

func TestCRPSOfANormal(t *testing.T) {
	d := distuv.Normal{Mu: 3, Sigma: 2}
	for _, z := range []float64{-40, -1, 0, 0.2, 3} {
		unit := distuv.UnitNormal
		want := d.Sigma * (z*(2*unit.CDF(z)-1) + 2*unit.Prob(z) - 1/math.SqrtPi)
		reference.Close(t, fmt.Sprint("z = ", z), []float64{CRPS(d, d.Mu+z*d.Sigma) / want}, []float64{1}, 1e-4)
	}
}

func TestCRPSOfCounts(t *testing.T) {
	for _, mean := range []float64{0.2, 5, 300} {
		d := Count{Likelihood: lik.NegativeBinomial.Shifted(math.Log(mean)).New([]float64{0}).(lik.Counting)}
		for _, y := range []float64{0, 4, 900} {
			var want float64
			for k := 0.0; k < 5000; k++ {
				miss := math.Pow(mean/(1+mean), k+1) // the count is geometric
				if k < y {
					miss = 1 - miss
				}
				want += miss * miss
			}
			reference.Close(t, fmt.Sprint(mean, y), []float64{CRPS(d, y) / want}, []float64{1}, 2e-3)
		}
	}
}

// The integrand is CDF² from the count below y up to y, and (1 − CDF)² from there on.
func TestCRPSBetweenTwoCounts(t *testing.T) {
	d := Count{Likelihood: lik.NegativeBinomial.New([]float64{0}).(lik.Counting)} // CDF(k) = 1 − 2^−(k+1)
	const y = 1.25
	want := 0.5*0.5 + 0.25*0.75*0.75 + 0.75*0.25*0.25 + 1.0/48
	reference.Close(t, "CRPS", []float64{CRPS(d, y)}, []float64{want}, 1e-6)
}

func TestAUCCountsPairs(t *testing.T) {
	var r ROC
	for _, row := range []struct {
		p      float64
		class  int
		weight float64
	}{{0, 0, 1}, {0.5, 0, 2}, {0.5, 1, 1}, {0.501, 1, 1}, {0.9, 0, 1}, {1, 1, 2}} {
		r.Add([]float64{1 - row.p, row.p}, row.class, row.weight)
	}
	reference.Close(t, "AUC", []float64{r.AUC()}, []float64{(2 + 3 + 8) / 16.0}, 1e-15)
}
