package family

import "math"

// Periodic is RBF of the inputs wound around circles.
var Periodic = &Family{
	Name:     "periodic",
	Geometry: Circular,
	Factor:   1 / math.Sqrt2,
	Profile:  gaussian,
	AtZero:   1,
	Far:      maxDecay,
}
