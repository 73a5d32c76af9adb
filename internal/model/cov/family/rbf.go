package family

import (
	"math"

	"github.com/arcgp/arcgp/internal/num/fmap"
	"github.com/arcgp/arcgp/internal/num/simd"
)

// RBF is exp(−r²/2) at the scaled distance r. Its frequencies are normal.
var RBF = &Family{
	Name:    "rbf",
	Factor:  1 / math.Sqrt2,
	Profile: gaussian,
	AtZero:  1,
	Far:     maxDecay,
	Map:     fmap.CosSin,
}

// gaussian is exp(−t²) at the distance t.
func gaussian(p Pairs) {
	vec := simd.Kernels[float64]()
	vec.Scale(p.G, p.G, -1)
	vec.Exp(p.G, p.G)
	if p.Slope != nil {
		vec.Scale(p.Slope, p.G, -1)
	}
}
