package family

import (
	"math"
	"math/rand/v2"

	"github.com/arcgp/arcgp/internal/num/fmap"
	"github.com/arcgp/arcgp/internal/num/simd"
)

// RationalQuadratic is (1 + r²/(2α))^−α at the scaled distance r. That is the mean
// of exp(−τ·r²/2) over a precision τ ~ Gamma(α, rate α), so its frequencies are
// normal ones times √τ. They are drawn for α = 1, where τ is exponential.
var RationalQuadratic = &Family{
	Name:     "rq",
	Factor:   1 / math.Sqrt2,
	Profile:  rationalQuadratic,
	AtZero:   1,
	Far:      1e200, // the tail is heavy, so this only keeps t²/α finite
	Shape:    &Parameter{Name: "alpha", Start: 1},
	Map:      fmap.CosSin,
	Spectrum: func(random *rand.Rand) float64 { return math.Sqrt(random.ExpFloat64()) },
	Mixture:  func(alpha float64) Gamma { return Gamma{Shape: alpha} },
}

// rationalQuadratic is b^−α, where b = 1 + t²/α at the distance t.
func rationalQuadratic(p Pairs) {
	vec := simd.Kernels[float64]()
	alpha := p.Shape
	base, logBase := p.spare()
	vec.Scale(p.G, p.G, 1/alpha)
	for j, ratio := range p.G {
		base[j] = 1 + ratio
	}
	vec.Log(logBase, base)
	for j, ratio := range p.G {
		inverse := 1 / base[j]
		lost := ratio - (base[j] - 1) // by rounding b, which a large α would magnify
		exponent := -alpha * (logBase[j] + lost*inverse)
		p.G[j] = max(exponent, -maxDecay)
		if p.Slope != nil { // first the derivatives of the exponent
			p.Slope[j] = -inverse
			p.ByShape[j] = exponent + alpha*ratio*inverse
		}
	}
	vec.Exp(p.G, p.G)
	if p.Slope != nil {
		vec.Mul(p.Slope, p.Slope, p.G)
		vec.Mul(p.ByShape, p.ByShape, p.G)
	}
}
