package cov

import (
	"math"

	"github.com/arcgp/arcgp/internal/model/cov/family"
)

// A leaf is one covariance function of an expression. This file holds its
// embedding u and weight w for each [family.Geometry].
type leaf struct {
	*family.Family
	node   int // index in Function.nodes
	offset int // of its parameters in θ
	inputs int

	// The numbers of its parameters, after the variance.
	scales, periods, biases, shapes int
}

// newLeaf returns a leaf that has no place in a Function yet.
func newLeaf(f *family.Family, inputs int, bias bool) *leaf {
	l := &leaf{Family: f, inputs: inputs}
	if !f.Unscaled {
		l.scales = inputs
	}
	if f.Geometry == family.Circular {
		l.periods = inputs
	}
	if f.Geometry == family.Spherical && bias {
		l.biases = 1
	}
	if f.Shape != nil {
		l.shapes = 1
	}
	return l
}

// leafParams are views of a leaf's part of θ, or of anything laid out like it.
type leafParams struct{ variance, scales, periods, bias, shape []float64 }

func (l *leaf) numParams() int { return 1 + l.scales + l.periods + l.biases + l.shapes }

func (l *leaf) split(theta []float64) leafParams {
	rest := theta[l.offset:]
	take := func(n int) []float64 {
		part := rest[:n]
		rest = rest[n:]
		return part
	}
	return leafParams{take(1), take(l.scales), take(l.periods), take(l.biases), take(l.shapes)}
}

// width returns the length of u.
func (l *leaf) width() int { return l.inputs + l.periods + l.biases }

// factors sets the leaf's part of dst to what embed multiplies by: s, c/ℓ,
// 2π/period and the bias. The shape follows.
func (l *leaf) factors(dst, theta []float64) {
	f, p := l.split(dst), l.split(theta)
	f.variance[0] = math.Exp(p.variance[0] / 2)
	for j, v := range p.scales {
		f.scales[j] = l.Factor * math.Exp(-v)
	}
	for j, v := range p.periods {
		f.periods[j] = 2 * math.Pi * math.Exp(-v)
	}
	for j, v := range p.bias {
		f.bias[j] = math.Exp(v)
	}
	for j, v := range p.shape {
		f.shape[j] = math.Exp(v)
	}
}

// embed sets u for the row x, and returns w. A spherical leaf also returns |v|.
func (l *leaf) embed(u, x []float64, f *leafParams) (w, norm float64) {
	w = f.variance[0]
	switch {
	case l.Geometry == family.Circular:
		for j, v := range x {
			sin, cos := math.Sincos(v * f.periods[j])
			u[2*j], u[2*j+1] = cos*f.scales[j], sin*f.scales[j]
		}
	case l.Unscaled:
		copy(u, x)
	default:
		for j, v := range x {
			u[j] = v * f.scales[j]
		}
	}
	if l.Geometry != family.Spherical {
		return w, 0
	}
	copy(u[len(x):], f.bias)
	norm = math.Sqrt(dot(u, u))
	if norm == 0 {
		return 0, 0
	}
	for j := range u {
		u[j] /= norm
	}
	return w * math.Pow(norm, l.Degree), norm
}

// fold is the reverse of embed. It adds the effect of du and dLogW to d, and
// to dx unless that is nil. It destroys du.
func (l *leaf) fold(d *leafParams, dx, du []float64, dLogW float64, u, x []float64, norm float64, f *leafParams) {
	d.variance[0] += dLogW / 2
	if l.Geometry == family.Circular {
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
	if l.Geometry == family.Spherical { // turn du into dv
		if norm == 0 {
			return
		}
		radial := l.Degree*dLogW - dot(du, u)
		for j := range du {
			du[j] = (du[j] + radial*u[j]) / norm
		}
		if l.biases > 0 {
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
