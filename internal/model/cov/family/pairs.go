package family

import "github.com/arcgp/arcgp/blas"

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

// Pairs are one embedded row against several others. A profile replaces their
// squared distances G by its values, and sets the derivatives that are not nil.
type Pairs struct {
	G       []float64
	Slope   []float64 // the derivatives by the squared distance
	ByShape []float64 // the derivatives by the log of Shape
	Shape   float64   // the value of the family's Shape

	U       []float64            // the one row
	Others  blas.Matrix[float64] // each row starts with −2 times one of the others
	Scratch []float64            // at least twice as long as G
}

// Evaluate mends the squared distances in p, which come from a matrix product,
// and hands them to the profile. norm2 is |p.U|².
func (f *Family) Evaluate(p Pairs, norm2 float64) {
	near, far := cancelled*norm2, f.Far
	g := p.G
	for j, r2 := range g {
		if r2 < near {
			g[j] = min(distance2(p.U, p.Others.Row(j), -0.5), far)
		} else if r2 > far {
			g[j] = far
		}
	}
	f.Profile(p)
}

// spare returns two pieces of scratch, each as long as p.G.
func (p *Pairs) spare() (a, b []float64) {
	n := len(p.G)
	return p.Scratch[:n], p.Scratch[n : 2*n]
}

// distance2 returns |u − scale·v|².
func distance2(u, v []float64, scale float64) (sum float64) {
	for i, a := range u {
		d := a - scale*v[i]
		sum += d * d
	}
	return sum
}
