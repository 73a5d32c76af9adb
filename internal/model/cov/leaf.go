package cov

import "math"

// A leaf is one covariance function of an expression. This file holds its
// embedding u and weight w for each geometry, where s is the root of the variance:
//
//	flat       u = c·x/ℓ                             w = s
//	circular   u = c·(cos, sin)(2πx/period)/ℓ        w = s
//	spherical  u = v/|v|, where v = (c·x/ℓ, bias)    w = s·|v|ᵖ
//
// An unscaled leaf has x in place of c·x/ℓ.
type leaf struct {
	*family
	kind   Kind
	node   int // index in Function.nodes
	offset int // of its parameters in θ
	inputs int
	bias   bool
}

// leafParams are views of a leaf's part of θ, or of anything laid out like it.
type leafParams struct{ variance, scales, periods, bias []float64 }

func (l leaf) counts() (scales, periods, bias int) {
	if !l.unscaled {
		scales = l.inputs
	}
	if l.geometry == circular {
		periods = l.inputs
	}
	if l.bias {
		bias = 1
	}
	return scales, periods, bias
}

func (l leaf) numParams() int {
	scales, periods, bias := l.counts()
	return 1 + scales + periods + bias
}

func (l leaf) split(theta []float64) leafParams {
	scales, periods, bias := l.counts()
	rest := theta[l.offset+1:]
	return leafParams{theta[l.offset:][:1], rest[:scales], rest[scales:][:periods], rest[scales+periods:][:bias]}
}

// width returns the length of u.
func (l leaf) width() int {
	_, periods, bias := l.counts()
	return l.inputs + periods + bias
}

// factors sets the leaf's part of dst to what embed multiplies by: s, c/ℓ,
// 2π/period and the bias.
func (l leaf) factors(dst, theta []float64) {
	f, p := l.split(dst), l.split(theta)
	f.variance[0] = math.Exp(p.variance[0] / 2)
	for j, v := range p.scales {
		f.scales[j] = l.stretch * math.Exp(-v)
	}
	for j, v := range p.periods {
		f.periods[j] = 2 * math.Pi * math.Exp(-v)
	}
	for j, v := range p.bias {
		f.bias[j] = math.Exp(v)
	}
}

// embed sets u for the row x, and returns w. A spherical leaf also returns |v|.
func (l leaf) embed(u, x []float64, f *leafParams) (w, norm float64) {
	w = f.variance[0]
	switch {
	case l.geometry == circular:
		for j, v := range x {
			sin, cos := math.Sincos(v * f.periods[j])
			u[2*j], u[2*j+1] = cos*f.scales[j], sin*f.scales[j]
		}
	case l.unscaled:
		copy(u, x)
	default:
		for j, v := range x {
			u[j] = v * f.scales[j]
		}
	}
	if l.geometry != spherical {
		return w, 0
	}
	copy(u[len(x):], f.bias)
	if norm = math.Sqrt(dot(u, u)); norm == 0 {
		return 0, 0
	}
	for j := range u {
		u[j] /= norm
	}
	return w * math.Pow(norm, l.degree), norm
}

// fold is the reverse of embed. It adds the effect of du and dLogW to d, and
// to dx unless that is nil. It destroys du.
func (l leaf) fold(d *leafParams, dx, du []float64, dLogW float64, u, x []float64, norm float64, f *leafParams) {
	d.variance[0] += dLogW / 2
	if l.geometry == circular {
		for j, v := range x {
			d.scales[j] -= du[2*j]*u[2*j] + du[2*j+1]*u[2*j+1]
			dxj := (du[2*j+1]*u[2*j] - du[2*j]*u[2*j+1]) * f.periods[j]
			d.periods[j] -= dxj * v
			if dx != nil {
				dx[j] += dxj
			}
		}
		return
	}
	if l.geometry == spherical { // turn du into dv
		if norm == 0 {
			return
		}
		radial := l.degree*dLogW - dot(du, u)
		for j := range du {
			du[j] = (du[j] + radial*u[j]) / norm
		}
		if l.bias {
			d.bias[0] += du[len(x)] * f.bias[0]
		}
	}
	for j, factor := range f.scales {
		du[j] *= factor
		d.scales[j] -= du[j] * x[j]
	}
	for j := range dx {
		dx[j] += du[j]
	}
}

// dot is for rows too short to repay a call to assembly.
func dot(x, y []float64) (sum float64) {
	for i, v := range x {
		sum += v * y[i]
	}
	return sum
}
