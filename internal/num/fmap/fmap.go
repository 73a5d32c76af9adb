// Package fmap makes random features: a map applied to each element of the
// product z = x·Ω. It takes their gradients back too.
//
// It knows no covariance function. Which one the features stand for follows
// from the map and from how Ω was drawn.
package fmap

import (
	"math"

	"github.com/arcgp/arcgp/internal/num/microkernel"
)

// A Map turns an element of z into features.
type Map uint8

// The maps.
const (
	None   Map = iota // of a covariance function without random features
	Step              // 1 if z > 0, and 0 otherwise
	ReLU              // max(0, z)
	Square            // max(0, z)²
	CosSin            // cos z and sin z
)

// Parts returns the number of features for each frequency.
func (m Map) Parts() int {
	if m == CosSin {
		return 2
	}
	return 1
}

// Scale returns the factor on n frequencies' features that makes their inner
// product approach a covariance function with the given variance.
func (m Map) Scale(variance float64, n int) float64 {
	return math.Sqrt(2 * variance / float64(n*m.Parts()))
}

// Activate finishes unscaled features in place. The first n elements of each
// row of phi hold z for CosSin, whose sines go to the n at offset sines, and
// max(0, z) otherwise.
func Activate[T microkernel.Float](k *microkernel.Set[T], m Map, rows, n int, phi []T, ld, sines int) {
	if m == CosSin {
		k.SinCosRows(phi[sines:], phi, phi, rows, n, ld)
	}
	for i := 0; i < rows && (m == Step || m == Square); i++ {
		if z := phi[i*ld:][:n]; m == Step {
			k.Step(z, z)
		} else {
			k.Mul(z, z, z)
		}
	}
}

// Reverse overwrites the first n elements of each row of d, a gradient for the
// unscaled features phi, by the gradient for z.
func Reverse[T microkernel.Float](k *microkernel.Set[T], m Map, rows, n int, d, phi []T, ld, sines int) {
	if m == CosSin {
		k.SinCosBackward(d, phi[sines:], phi, d[sines:], d, rows, n, ld)
		return
	}
	for i := range rows {
		switch dz, f := d[i*ld:][:n], phi[i*ld:]; m {
		case Step:
			clear(dz)
		case ReLU:
			k.ReLUBackward(dz, f, dz)
		default:
			k.SquareBackward(dz, f, dz)
		}
	}
}
