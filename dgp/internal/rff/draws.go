package rff

import (
	"math"

	"github.com/arcgp/arcgp/internal/num/rng"
)

// Planes returns the number of GPs in all layers.
func (l *Layout) Planes() int {
	n := 0
	for _, y := range l.Layers {
		n += y.Outputs
	}
	return n
}

// NewDraws returns count draws of each GP's noise, in planes. Each plane is
// matched to the normal's mean and variance, which spares many draws.
func NewDraws[T Float](l *Layout, count int, key uint64) []T {
	draws := make([]T, l.Planes()*count)
	random := rng.New(key)
	for plane := 0; plane < len(draws); plane += count {
		var squares float64
		half := draws[plane:][:count/2]
		for i, stratum := range random.Perm(len(half)) {
			z := math.Sqrt2 * math.Erfinv((float64(stratum)+0.5)/float64(len(half)))
			half[i] = T(z * float64(1-2*random.IntN(2)))
			squares += 2 * z * z
		}
		for i := range half {
			half[i] *= T(math.Sqrt(float64(count) / squares))
			draws[plane+len(half)+i] = -half[i]
		}
	}
	return draws
}
