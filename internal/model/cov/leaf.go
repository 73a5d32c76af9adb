package cov

import (
	"math"

	"github.com/arcgp/arcgp/internal/model/cov/family"
)

// A leaf is one covariance function of an expression. This file holds its
// embedding u and weight w for each [family.Geometry].
type leaf struct {
	*family.Family
	node    int   // index in Function.nodes
	offset  int   // of its slots
	columns []int // the inputs that it reads

	firstLength, endLength int // the part of θ that holds its length scales

	// The numbers of its slots, after the variance.
	scales, periods, biases, shapes int
}

// newLeaf returns a leaf that has no place in a Function yet.
func newLeaf(f *family.Family, columns []int, bias bool) *leaf {
	l := &leaf{Family: f, columns: columns}
	if !f.Unscaled {
		l.scales = len(columns)
	}
	if f.Geometry == family.Circular {
		l.periods = len(columns)
	}
	if f.Geometry == family.Spherical && bias {
		l.biases = 1
	}
	if f.Shape != nil {
		l.shapes = 1
	}
	return l
}

// leafParams are views of a leaf's slots, or of anything laid out like them.
type leafParams struct{ variance, scales, periods, bias, shape []float64 }

func (l *leaf) split(slots []float64) leafParams {
	rest := slots[l.offset:]
	take := func(n int) []float64 {
		part := rest[:n]
		rest = rest[n:]
		return part
	}
	return leafParams{take(1), take(l.scales), take(l.periods), take(l.biases), take(l.shapes)}
}

// width returns the length of u.
func (l *leaf) width() int { return len(l.columns) + l.periods + l.biases }

// factors turns the leaf's slots, in place, from logs into what embed multiplies by: s, c/ℓ,
// 2π/period and the bias. The shape follows.
func (l *leaf) factors(slots []float64) {
	f := l.split(slots)
	f.variance[0] = math.Exp(f.variance[0] / 2)
	for j, v := range f.scales {
		f.scales[j] = l.Factor * math.Exp(-v)
	}
	for j, v := range f.periods {
		f.periods[j] = 2 * math.Pi * math.Exp(-v)
	}
	for j, v := range f.bias {
		f.bias[j] = math.Exp(v)
	}
	for j, v := range f.shape {
		f.shape[j] = math.Exp(v)
	}
}

// embed sets u for the row x, and returns w. A spherical leaf also returns |v|.
func (l *leaf) embed(u, x []float64, f *leafParams) (w, norm float64) {
	w = f.variance[0]
	switch {
	case l.Geometry == family.Circular:
		for j, c := range l.columns {
			sin, cos := math.Sincos(x[c] * f.periods[j])
			u[2*j], u[2*j+1] = cos*f.scales[j], sin*f.scales[j]
		}
	case l.Unscaled:
		for j, c := range l.columns {
			u[j] = x[c]
		}
	default:
		for j, c := range l.columns {
			u[j] = x[c] * f.scales[j]
		}
	}
	if l.Geometry != family.Spherical {
		return w, 0
	}
	copy(u[len(l.columns):], f.bias)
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
		for j, c := range l.columns {
			d.scales[j] -= du[2*j]*u[2*j] + du[2*j+1]*u[2*j+1]
			dxj := (du[2*j+1]*u[2*j] - du[2*j]*u[2*j+1]) * f.periods[j]
			d.periods[j] -= dxj * x[c]
			if dx != nil {
				dx[c] += dxj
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
			d.bias[0] += du[len(l.columns)] * f.bias[0]
		}
	}
	for j, factor := range f.scales {
		du[j] *= factor
		d.scales[j] -= du[j] * x[l.columns[j]]
	}
	if len(dx) == 0 {
		return
	}
	for j, c := range l.columns {
		dx[c] += du[j]
	}
}

// dot is for rows too short to repay a call to assembly.
func dot(x, y []float64) (sum float64) {
	for i, v := range x {
		sum += v * y[i]
	}
	return sum
}
