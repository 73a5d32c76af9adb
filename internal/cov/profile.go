package cov

import (
	"math"

	"github.com/arcgp/arcgp/internal/linalg"
	"github.com/arcgp/arcgp/internal/simd"
)

const (
	// A squared distance from a matrix product has an error of a few ε·|u|².
	// Below this share of |u|² it is computed again from the differences, which
	// makes it exactly 0 for equal rows.
	cancelled = 1e-4

	// Profiles stop decaying at exp(−maxDecay). Smaller values would change no
	// result, but their products are subnormal, and slow.
	maxDecay = 140

	// Below this squared distance, a profile with a kink at 0 gets slope 0.
	kink = 1e-20
)

// distance2 returns |u − scale·v|².
func distance2(u, v []float64, scale float64) (sum float64) {
	for i, a := range u {
		d := a - scale*v[i]
		sum += d * d
	}
	return sum
}

// profile replaces the squared distances g, between one row and the rows of
// right, by the profile's values. Unless slope is nil, it gets the derivatives
// by the squared distance. The rows are in the forms that embedding describes.
func (l leaf) profile(g, slope, left []float64, right Matrix, scratch []float64) {
	u := left[:len(left)-2]
	near, far := cancelled*left[len(u)], float64(maxDecay*maxDecay)
	if l.kind == RBF || l.kind == Periodic {
		far = maxDecay
	}
	for j, r2 := range g {
		if r2 < near {
			g[j] = min(distance2(u, linalg.Row(right, j), -0.5), far)
		} else if r2 > far {
			g[j] = far
		}
	}
	vec := simd.Kernels[float64]()
	switch l.kind {
	case RBF, Periodic:
		vec.Scale(g, g, -1)
		vec.Exp(g, g)
		if slope != nil {
			vec.Scale(slope, g, -1)
		}
	case Matern12, Matern32, Matern52:
		matern(l.kind, g, slope, scratch[:len(g)], scratch[len(g):2*len(g)])
	case Linear:
		for j, r2 := range g {
			g[j] = 1 - r2/2
		}
		for j := range slope {
			slope[j] = -0.5
		}
	default:
		arcCosine(l.kind, g, slope, u, right)
	}
}

// atZero returns the profile at distance 0.
func (l leaf) atZero() float64 {
	if l.kind == ArcCos2 {
		return 3
	}
	return 1
}

func matern(kind Kind, g, slope, t, term []float64) {
	vec := simd.Kernels[float64]()
	vec.Sqrt(t, g)
	vec.Scale(g, t, -1)
	vec.Exp(g, g)
	if kind == Matern12 {
		for j := range slope {
			slope[j] = 0
			if t[j]*t[j] > kink {
				slope[j] = -g[j] / (2 * t[j])
			}
		}
		return
	}
	if kind == Matern32 && slope != nil {
		vec.Scale(slope, g, -0.5)
	}
	vec.Mul(term, g, t)
	vec.Axpy(g, term, 1)
	if kind == Matern52 {
		if slope != nil {
			vec.Scale(slope, g, -1.0/6)
		}
		vec.Mul(term, term, t)
		vec.Axpy(g, term, 1.0/3)
	}
}

// arcCosine computes J/π of Cho and Saul. The angle comes from the chords
// |u − v| and |u + v|, since its cosine holds only half the digits near 0 and π.
func arcCosine(kind Kind, g, slope, u []float64, right Matrix) {
	for j, minus := range g {
		plus := 4 - minus
		if plus < 4*cancelled {
			plus = distance2(u, linalg.Row(right, j), 0.5)
		}
		a, b := math.Sqrt(minus), math.Sqrt(plus)
		sin, cos := a*b/2, (plus-minus)/4
		j0 := 2 * math.Atan2(b, a) // π less the angle
		var value, byCosine float64
		switch kind {
		case ArcCos0:
			if value = j0; sin*sin > kink {
				byCosine = 1 / sin
			}
		case ArcCos1:
			value, byCosine = sin+j0*cos, j0
		default:
			value, byCosine = 3*sin*cos+j0*(1+2*cos*cos), 4*(sin+j0*cos)
		}
		g[j] = value * (1 / math.Pi)
		if slope != nil {
			slope[j] = byCosine * (-0.5 / math.Pi)
		}
	}
}
