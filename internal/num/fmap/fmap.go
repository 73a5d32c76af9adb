// Package fmap is the element-wise half of the random-feature maps: what turns
// the product z = x·Ω into features, and takes gradients back.
package fmap

import (
	"math"
	"math/rand/v2"

	"github.com/arcgp/arcgp/internal/num/microkernel"
)

// A Kind is a covariance function that has random features.
type Kind int

// The kinds, in the order of features.Map.
const (
	ArcCosine1 Kind = iota
	ArcCosine0
	ArcCosine2
	RBF
	Matern12
	Matern32
	Matern52
)

var names = [...]string{"arccos", "arccos0", "arccos2", "rbf", "matern12", "matern32", "matern52"}

// Named returns the kind that String calls name.
func Named(name string) (Kind, bool) {
	for m, n := range names {
		if n == name {
			return Kind(m), true
		}
	}
	return 0, false
}

// Valid reports whether m is one of the kinds.
func (m Kind) Valid() bool { return m >= 0 && int(m) < len(names) }

func (m Kind) String() string { return names[m] }

// Fourier reports whether the features are a cosine and a sine of each z.
// Otherwise they are a function of max(0, z).
func (m Kind) Fourier() bool { return m >= RBF }

// Parts returns the number of features for each frequency.
func (m Kind) Parts() int {
	if m.Fourier() {
		return 2
	}
	return 1
}

// Scale returns the factor on n frequencies' features that makes their inner
// product approach the covariance function with the given variance.
func (m Kind) Scale(variance float64, n int) float64 {
	return math.Sqrt(2 * variance / float64(n*m.Parts()))
}

// Stretch returns a factor for each of n Gaussian frequencies that makes them
// Student-t with 2ν degrees of freedom, the spectrum of a Matérn-ν covariance.
// For other kinds it returns nil.
func Stretch[T microkernel.Float](m Kind, n int, random *rand.Rand) []T {
	if m < Matern12 {
		return nil
	}
	degrees, factors := 1+2*int(m-Matern12), make([]T, n)
	for j := range factors {
		chi2 := 1e-12
		for range degrees {
			z := random.NormFloat64()
			chi2 += z * z
		}
		factors[j] = T(math.Sqrt(float64(degrees) / chi2))
	}
	return factors
}

// Activate finishes unscaled features in place. The first n elements of each
// row of phi hold z for a Fourier kind, whose sines go to the n at offset sines,
// and max(0, z) otherwise.
func Activate[T microkernel.Float](k *microkernel.Set[T], m Kind, rows, n int, phi []T, ld, sines int) {
	if m.Fourier() {
		k.SinCosRows(phi[sines:], phi, phi, rows, n, ld)
	}
	for i := 0; i < rows && (m == ArcCosine0 || m == ArcCosine2); i++ {
		if z := phi[i*ld:][:n]; m == ArcCosine0 {
			k.Step(z, z)
		} else {
			k.Mul(z, z, z)
		}
	}
}

// Reverse overwrites the first n elements of each row of d, a gradient for the
// unscaled features phi, by the gradient for z.
func Reverse[T microkernel.Float](k *microkernel.Set[T], m Kind, rows, n int, d, phi []T, ld, sines int) {
	if m.Fourier() {
		k.SinCosBackward(d, phi[sines:], phi, d[sines:], d, rows, n, ld)
		return
	}
	for i := range rows {
		switch dz, f := d[i*ld:][:n], phi[i*ld:]; m {
		case ArcCosine0:
			clear(dz)
		case ArcCosine1:
			k.ReLUBackward(dz, f, dz)
		default:
			k.SquareBackward(dz, f, dz)
		}
	}
}
