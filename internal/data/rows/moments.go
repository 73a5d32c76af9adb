package rows

import "math"

// moments describes numbers of total weight n. It holds no sums or squares, which could overflow.
type moments struct{ n, mean, sd, min, max float64 }

// columnMoments describes x[0], x[stride], x[2*stride] and so on.
func columnMoments(x []float64, stride int) moments {
	m := moments{n: float64((len(x) + stride - 1) / stride), mean: x[0], min: x[0], max: x[0]}
	for i := 0; i < len(x); i += stride {
		if x[i] < m.min {
			m.min = x[i]
		} else if x[i] > m.max {
			m.max = x[i]
		}
	}
	if m.min == m.max {
		return m
	}
	scale := scaleFor(max(-m.min, m.max))
	origin := x[0] * scale
	var sum, squares float64
	for i := 0; i < len(x); i += stride {
		sum += x[i]*scale - origin
	}
	mean := origin + sum/m.n
	for i := 0; i < len(x); i += stride {
		d := x[i]*scale - mean
		squares += d * d
	}
	m.mean = mean / scale
	m.sd = math.Sqrt(squares/m.n) / scale
	return m
}

// merge adds the numbers that o describes to m.
func (m *moments) merge(o moments) {
	if o.n == 0 {
		return
	}
	if m.n == 0 {
		*m = o
		return
	}
	n := m.n + o.n
	p, q := m.n/n, o.n/n
	half := o.mean/2 - m.mean/2
	within := math.Hypot(math.Sqrt(p)*m.sd, math.Sqrt(q)*o.sd)
	*m = moments{
		n:    n,
		mean: m.mean + q*half + q*half, // in two steps, of which neither overflows
		sd:   math.Hypot(within, 2*math.Sqrt(p*q)*half),
		min:  min(m.min, o.min),
		max:  max(m.max, o.max),
	}
}

// running takes in numbers one at a time. Its sums are of their distances from the
// first, in a unit near the greatest, so that they neither cancel nor overflow.
type running struct {
	count        int
	n, min, max  float64 // n is the total weight
	scale        float64 // a power of two
	origin       float64 // the first number, times scale
	sum, squares float64
}

// covers reports whether v can be added without a call to widen. It is false for
// the first number that is not zero, and for any that is not finite.
func (r *running) covers(v float64) bool { return v >= r.min && v <= r.max }

// widen extends the range to v.
func (r *running) widen(v float64) {
	if r.n == 0 {
		*r = running{min: v, max: v, scale: scaleFor(math.Abs(v))}
		r.origin = v * r.scale
		return
	}
	r.min = min(r.min, v)
	r.max = max(r.max, v)
	scale := scaleFor(max(-r.min, r.max))
	shrink := scale / r.scale
	r.scale = scale
	r.origin *= shrink
	r.sum *= shrink
	r.squares *= shrink * shrink
}

func (r *running) add(v, weight float64) {
	d := v*r.scale - r.origin
	r.count++
	r.n += weight
	r.sum += weight * d
	r.squares += weight * d * d
}

// withZeros returns the moments of r together with the zeros that bring it to so many
// numbers, of the given total weight.
func (r *running) withZeros(count int, weight float64) moments {
	m := r.moments()
	if r.count < count {
		m.merge(moments{n: max(weight-r.n, weight*0x1p-53)}) // rounding must not lose them
	}
	return m
}

func (r *running) moments() moments {
	if r.min == r.max {
		return moments{n: r.n, mean: r.min, min: r.min, max: r.max}
	}
	shift := r.sum / r.n
	variance := max(r.squares/r.n-shift*shift, 0)
	return moments{n: r.n, mean: (r.origin + shift) / r.scale, sd: math.Sqrt(variance) / r.scale, min: r.min, max: r.max}
}

// scaleFor returns the power of two that brings a magnitude near 1.
func scaleFor(magnitude float64) float64 {
	_, exponent := math.Frexp(magnitude)
	return math.Ldexp(1, -max(exponent, -1000))
}
