package family

import (
	"math"
	"math/rand/v2"

	"github.com/arcgp/arcgp/internal/num/fmap"
	"github.com/arcgp/arcgp/internal/num/simd"
)

// The Matérn functions with ν = 1/2, 3/2 and 5/2, of t = √(2ν)·r at the scaled
// distance r. Their frequencies are Student-t with 2ν degrees of freedom.
var (
	Matern12 = matern("matern12", 1, matern12)
	Matern32 = matern("matern32", 3, matern32)
	Matern52 = matern("matern52", 5, matern52)
)

func matern(name string, twiceNu int, profile func(Pairs)) *Family {
	return &Family{
		Name:        name,
		Factor:      math.Sqrt(float64(twiceNu)),
		Profile:     profile,
		AtZero:      1,
		Far:         maxDecay * maxDecay,
		Map:         fmap.CosSin,
		Spectrum:    func(random *rand.Rand) float64 { return studentFactor(twiceNu, random) },
		Mixture:     func(float64) Gamma { return Gamma{Shape: float64(twiceNu) / 2, Inverse: true} },
		MarkovOrder: (twiceNu + 1) / 2,
	}
}

// studentFactor draws what turns a normal vector into a Student-t one.
func studentFactor(degrees int, random *rand.Rand) float64 {
	chi2 := 1e-12 // which keeps the factor finite
	for range degrees {
		z := random.NormFloat64()
		chi2 += z * z
	}
	return math.Sqrt(float64(degrees) / chi2)
}

// decay sets t to the distances, and replaces their squares g by exp(−t).
func decay(g, t []float64) {
	vec := simd.Kernels[float64]()
	vec.Sqrt(t, g)
	vec.Scale(g, t, -1)
	vec.Exp(g, g)
}

// matern12 is exp(−t).
func matern12(p Pairs) {
	t, _ := p.spare()
	decay(p.G, t)
	for j := range p.Slope {
		p.Slope[j] = 0
		if t[j]*t[j] > kink {
			p.Slope[j] = -p.G[j] / (2 * t[j])
		}
	}
}

// matern32 is (1 + t)·exp(−t).
func matern32(p Pairs) {
	vec := simd.Kernels[float64]()
	t, term := p.spare()
	decay(p.G, t)
	if p.Slope != nil {
		vec.Scale(p.Slope, p.G, -0.5)
	}
	vec.Mul(term, p.G, t)
	vec.Axpy(p.G, term, 1)
}

// matern52 is (1 + t + t²/3)·exp(−t).
func matern52(p Pairs) {
	vec := simd.Kernels[float64]()
	t, term := p.spare()
	decay(p.G, t)
	vec.Mul(term, p.G, t)
	vec.Axpy(p.G, term, 1)
	if p.Slope != nil {
		vec.Scale(p.Slope, p.G, -1.0/6)
	}
	vec.Mul(term, term, t)
	vec.Axpy(p.G, term, 1.0/3)
}
