package fmap

import (
	"math"
	"math/rand/v2"

	"github.com/arcgp/arcgp/internal/num/microkernel"
)

// A Kind is a covariance function that has random features.
type Kind int

// The kinds.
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

// Map returns the map of the kind's features.
func (m Kind) Map() Map {
	if m.Fourier() {
		return CosSin
	}
	return [...]Map{ArcCosine0: Step, ArcCosine1: ReLU, ArcCosine2: Square}[m]
}
