package cov

import (
	"math"

	"github.com/arcgp/arcgp/internal/num/simd"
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

// pairs are one row against several others. A profile replaces their squared
// distances g by its values, and sets slope, unless that is nil, to its
// derivatives by the squared distance.
type pairs struct {
	g, slope []float64
	u        []float64 // the one row
	right    Matrix    // the others, in the form that embedding describes
	scratch  []float64 // at least twice as long as g
}

// applyProfile mends the squared distances g between the rows left and right of
// two embeddings, and hands them to the leaf's profile.
func (l leaf) applyProfile(g, slope, left []float64, right Matrix, scratch []float64) {
	u := left[:len(left)-2]
	near, far := cancelled*left[len(u)], l.far
	for j, r2 := range g {
		if r2 < near {
			g[j] = min(distance2(u, right.Row(j), -0.5), far)
		} else if r2 > far {
			g[j] = far
		}
	}
	l.profile(pairs{g, slope, u, right, scratch})
}

// gaussian is exp(−t²) at the distance t.
func gaussian(p pairs) {
	vec := simd.Kernels[float64]()
	vec.Scale(p.g, p.g, -1)
	vec.Exp(p.g, p.g)
	if p.slope != nil {
		vec.Scale(p.slope, p.g, -1)
	}
}

// decay sets g to exp(−t). It returns the distances t, and spare room as long.
func (p pairs) decay() (t, spare []float64) {
	vec, n := simd.Kernels[float64](), len(p.g)
	t, spare = p.scratch[:n], p.scratch[n:2*n]
	vec.Sqrt(t, p.g)
	vec.Scale(p.g, t, -1)
	vec.Exp(p.g, p.g)
	return t, spare
}

// matern12 is exp(−t).
func matern12(p pairs) {
	t, _ := p.decay()
	for j := range p.slope {
		p.slope[j] = 0
		if t[j]*t[j] > kink {
			p.slope[j] = -p.g[j] / (2 * t[j])
		}
	}
}

// matern32 is (1 + t)·exp(−t).
func matern32(p pairs) {
	vec := simd.Kernels[float64]()
	t, term := p.decay()
	if p.slope != nil {
		vec.Scale(p.slope, p.g, -0.5)
	}
	vec.Mul(term, p.g, t)
	vec.Axpy(p.g, term, 1)
}

// matern52 is (1 + t + t²/3)·exp(−t).
func matern52(p pairs) {
	vec := simd.Kernels[float64]()
	t, term := p.decay()
	vec.Mul(term, p.g, t)
	vec.Axpy(p.g, term, 1)
	if p.slope != nil {
		vec.Scale(p.slope, p.g, -1.0/6)
	}
	vec.Mul(term, term, t)
	vec.Axpy(p.g, term, 1.0/3)
}

// cosine is that of the angle between two unit vectors.
func cosine(p pairs) {
	for j, r2 := range p.g {
		p.g[j] = 1 - r2/2
	}
	for j := range p.slope {
		p.slope[j] = -0.5
	}
}

// arcCosine returns the profile J/π of Cho and Saul, of order 0, 1 or 2.
func arcCosine(order int) func(pairs) {
	return func(p pairs) { p.arcCosine(order) }
}

// arcCosine takes the angle from the chords |u − v| and |u + v|, since its
// cosine holds only half the digits near 0 and π.
func (p pairs) arcCosine(order int) {
	for j, minus := range p.g {
		plus := 4 - minus
		if plus < 4*cancelled {
			plus = distance2(p.u, p.right.Row(j), 0.5)
		}
		a, b := math.Sqrt(minus), math.Sqrt(plus)
		sin, cos := a*b/2, (plus-minus)/4
		j0 := 2 * math.Atan2(b, a) // π less the angle
		var value, byCosine float64
		switch order {
		case 0:
			if value = j0; sin*sin > kink {
				byCosine = 1 / sin
			}
		case 1:
			value, byCosine = sin+j0*cos, j0
		default:
			value, byCosine = 3*sin*cos+j0*(1+2*cos*cos), 4*(sin+j0*cos)
		}
		p.g[j] = value * (1 / math.Pi)
		if p.slope != nil {
			p.slope[j] = byCosine * (-0.5 / math.Pi)
		}
	}
}
