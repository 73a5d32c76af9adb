package inducing

// A Box keeps the leading parameters of a stochastic objective within bounds,
// which package svi knows nothing of.
type Box struct{ lo, hi, clamped []float64 }

// Append adds the bounds of the next parameters.
func (b *Box) Append(lo, hi []float64) {
	b.lo, b.hi = append(b.lo, lo...), append(b.hi, hi...)
	b.clamped = make([]float64, len(b.lo))
}

// Len returns the number of parameters that have been given bounds.
func (b *Box) Len() int { return len(b.lo) }

// Clamp returns the nearest point of the box, which is valid until the next call.
func (b *Box) Clamp(params []float64) []float64 {
	for i := range b.clamped {
		b.clamped[i] = min(max(params[i], b.lo[i]), b.hi[i])
	}
	return b.clamped
}

// Hold clears the elements of grad that would take params further out of the box.
func (b *Box) Hold(grad, params []float64) {
	for i, lo := range b.lo {
		if params[i] <= lo && grad[i] > 0 || params[i] >= b.hi[i] && grad[i] < 0 {
			grad[i] = 0
		}
	}
}
