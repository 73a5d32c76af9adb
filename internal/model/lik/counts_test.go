package lik

import (
	"fmt"
	"math"
	"testing"

	"github.com/arcgp/arcgp/internal/num/simd"
	"github.com/arcgp/arcgp/internal/numtest/reference"
)

func TestCountsHaveOneDistribution(t *testing.T) {
	for _, family := range Where(Is[Counting]) {
		l := family.Shifted(1).New(family.Initial()).(Counting)
		for _, c := range [][2]float64{{-3, 0.5}, {0, 0}, {0.5, 0.01}, {1, 0.3}} {
			var mass, first, second float64
			for k := 0.0; k < 1500; k++ {
				p := math.Exp(l.LogPredictive(k, c[0], c[1]))
				if k < 30 {
					reference.Close(t, fmt.Sprint(family, c, " CDF at ", k), []float64{l.CDF(k+0.5, c[0], c[1])}, []float64{mass + p}, 1e-6)
				}
				for _, level := range []float64{0.025, 0.5, 0.975} {
					if mass < level && level <= mass+p && l.Quantile(level, c[0], c[1]) != k {
						t.Errorf("%v %v: quantile %v is %v, want %v", family, c, level, l.Quantile(level, c[0], c[1]), k)
					}
				}
				mass += p
				first += k * p
				second += k * k * p
			}
			mean, _, variance := l.Moments(c[0], c[1])
			reference.Close(t, fmt.Sprint(family, c), []float64{1, mean, variance}, []float64{mass, first, second - first*first}, 1e-5)
		}
	}
}

func TestLargeCountsAreNearlyNormal(t *testing.T) {
	for _, l := range []Likelihood{Poisson.Shifted(math.Log(1e8)).New(nil), NegativeBinomial.Shifted(math.Log(1e8)).New([]float64{-13})} {
		for _, latent := range []float64{0, 1e-6} {
			mean, _, variance := l.(Counting).Moments(0, latent)
			z := (l.(Counting).Quantile(0.975, 0, latent) - mean) / math.Sqrt(variance)
			reference.Close(t, fmt.Sprint(l.Family(), latent), []float64{z}, []float64{normal975}, 0.005)
		}
	}
}

func TestCountHeadsHaveTheirGradients(t *testing.T) {
	const rows, live = 8, 5
	y := []float64{0, 1, 7, 300, math.NaN(), 0, 0, 0}
	for _, family := range Where(Is[Counting]) {
		head := NewHead(family, HeadConfig[float64]{Kernels: simd.Kernels[float64](), Targets: 1, Rows: rows, Offsets: []float64{-7}})
		x := append([]float64{6, 7.5, 9, 11, 0, 0, 0, 0, 0.1, 0.2, 0.3, 0.4, 0, 0, 0, 0}, family.Initial()...)
		loss := func(gradient []float64) float64 {
			head.Begin(x[2*rows:], 0.7)
			tile := Tile[float64]{Y: y, Rows: rows, Live: live, DParams: gradient[2*rows:]}
			expected, closed := head.(ExpectedHead[float64])
			if !closed {
				return head.(SampledHead[float64]).Sampled(gradient[:rows], x[:rows], tile)
			}
			q := Marginals[float64]{Mean: x[:rows], Variance: x[rows : 2*rows], GMean: gradient[:rows], GVar: gradient[rows : 2*rows]}
			value := expected.Expected(q, tile)
			for i := range q.GVar {
				q.GVar[i] /= 2
			}
			return value
		}
		got := make([]float64, len(x))
		loss(got)
		want := reference.Differences(x, func() float64 { return loss(make([]float64, len(x))) })
		reference.Close(t, family.String(), got, want, 1e-6)
	}
}
