// Package fmap makes random features: a map applied to each element of the
// product z = x·Ω. It takes their gradients back too.
//
// It knows no covariance function. Which one the features stand for follows
// from the map and from how Ω was drawn.
package fmap

import "math"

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
