package family

import "math"

// Linear is the inner product: the two norms times the cosine between them.
var Linear = &Family{
	Name:     "linear",
	Geometry: Spherical,
	Unscaled: true,
	Degree:   1,
	Profile:  cosine,
	AtZero:   1,
	Far:      math.Inf(1),

	Activation: func(a float64) (value, slope float64) { return a, 1 },
}

// cosine is that of the angle between two unit vectors.
func cosine(p Pairs) {
	for j, r2 := range p.G {
		p.G[j] = 1 - r2/2
	}
	for j := range p.Slope {
		p.Slope[j] = -0.5
	}
}
