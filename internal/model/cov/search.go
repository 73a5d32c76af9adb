package cov

import "math"

// Initial returns a θ from which to start on standardised inputs.
func (f *Function) Initial() []float64 {
	theta := make([]float64, len(f.free))
	for i, n := range f.free {
		theta[i] = f.params[n].start
	}
	return theta
}

// Bounds returns the range in which to look for θ on standardised data. It reaches
// well beyond any given start.
func (f *Function) Bounds() (lo, hi []float64) {
	for _, start := range f.Initial() {
		lo = append(lo, min(math.Log(1e-5), start-5))
		hi = append(hi, max(math.Log(1e5), start+5))
	}
	return lo, hi
}

// AtBound reports whether a search for the log v has ended at lo or hi, which it
// nears ever more slowly.
func AtBound(v, lo, hi float64) bool { return min(v-lo, hi-v) < math.Ln2 }

// LengthScales returns, for each leaf that learns any, the part of theta that
// holds the logs of its length scales.
func (f *Function) LengthScales(theta []float64) [][]float64 {
	var parts [][]float64
	for _, l := range f.leaves {
		if l.firstLength < l.endLength {
			parts = append(parts, theta[l.firstLength:l.endLength])
		}
	}
	return parts
}

// Shorten divides by factor the length scales in theta that were given no start,
// and reports whether there are any. Those of periodic leaves, which have less
// range, are divided by its root.
func (f *Function) Shorten(theta []float64, factor float64) (moved bool) {
	for _, p := range f.params {
		if p.Key != Length || p.Value > 0 {
			continue
		}
		moved = true
		if p.distance {
			theta[p.index] -= math.Log(factor)
		} else {
			theta[p.index] -= math.Log(factor) / 2
		}
	}
	return moved
}

// Amplify multiplies by factor the variances in theta that are not anchored, and
// reports whether there are any.
func (f *Function) Amplify(theta []float64, factor float64) (moved bool) {
	for i := range f.free {
		if f.Key(i) == Variance && !f.Anchored(i) {
			theta[i] += math.Log(factor)
			moved = true
		}
	}
	return moved
}

// Strides returns, for each element of θ at the start of theta, a change that matters about as much
// as 1 does to the log of a length scale. Over many cycles a period's is small.
func (f *Function) Strides(theta []float64) []float64 {
	strides := make([]float64, len(f.free))
	for i := range strides {
		strides[i] = 1
		if f.Key(i) == Period {
			strides[i] = min(math.Exp(theta[i])/20, 1)
		}
	}
	return strides
}

// Convert returns the θ that means to the user what theta does in from, which is
// the same Spec in other units. It is within f's bounds.
func (f *Function) Convert(from *Function, theta []float64) []float64 {
	converted := f.Initial()
	lo, hi := f.Bounds()
	for i, n := range f.free {
		old := from.params[n]
		if old.idle {
			continue
		}
		moved := theta[i] + old.logUnit - f.params[n].logUnit
		converted[i] = max(lo[i], min(moved, hi[i]))
	}
	return converted
}
