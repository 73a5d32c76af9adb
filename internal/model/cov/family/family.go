// Package family describes the covariance functions. Each has one file, which
// holds its name, its profile with the derivatives, its parameters and its
// spectrum.
//
// Package cov makes covariance matrices of them, and package fmap their random
// features. The public package features imports this one, so it may import
// nothing from other modules.
package family

import (
	"math/rand/v2"

	"github.com/arcgp/arcgp/internal/num/fmap"
	"github.com/arcgp/arcgp/internal/num/microkernel"
)

// All lists the families, in the order in which messages name them.
var All = []*Family{RBF, Matern12, Matern32, Matern52, RationalQuadratic, ArcCos0, ArcCos1, ArcCos2, Periodic, Linear}

// A Family is a covariance function without the values of its parameters:
//
//	k(x, z) = w(x)·w(z)·g(|u(x) − u(z)|²),
//
// where the geometry gives the embedding u and the weight w, and g is the
// profile. A Family never changes, and is known by its address.
type Family struct {
	Name  string // as users write it and model files hold it
	Alias string // another spelling, if there is one

	Geometry Geometry
	Factor   float64 // c, which saves the profile a multiplication
	Unscaled bool    // there are no length scales, and so no c
	Degree   float64 // p, for a spherical geometry

	Profile func(Pairs)
	AtZero  float64 // the profile at distance 0
	Far     float64 // greater squared distances count as this one, where the profile is negligible

	// Shape is the profile's own parameter, or nil. AtZero cannot depend on it.
	Shape *Parameter

	// Map makes the random features, unless it is fmap.None.
	Map fmap.Map

	// Activation gives the φ, with its derivative, for which k is the mean of
	// φ(ω·u(x))·φ(ω·u(z)) over a standard normal ω, at weights of 1. Only a spherical
	// family has one: the others' is a cosine.
	Activation func(a float64) (value, slope float64)

	// Spectrum draws the factor that turns a standard normal frequency into one
	// of this family, with Shape at its start. It is nil if the frequencies are normal.
	Spectrum func(*rand.Rand) float64

	// Mixture gives, for a value of Shape, the law of the factor that Spectrum
	// draws. It is nil if Spectrum is.
	Mixture func(shape float64) Gamma

	// MarkovOrder is the order of the stochastic differential equation that the
	// process of one input obeys, or 0 if there is none.
	MarkovOrder int
}

// A Gamma is the law of √g, or if Inverse of 1/√g, where g has a gamma
// distribution with mean 1.
type Gamma struct {
	Shape   float64
	Inverse bool
}

// A Parameter is a positive number that is learned on a log scale.
type Parameter struct {
	Name  string
	Start float64
}

// A Geometry says how a row x is embedded. Below, s is the root of the variance
// and ℓ holds the length scales. An unscaled family has x in place of c·x/ℓ.
type Geometry uint8

// The geometries.
const (
	Flat      Geometry = iota // u = c·x/ℓ and w = s
	Circular                  // u = c·(cos, sin)(2πx/period)/ℓ and w = s
	Spherical                 // u = v/|v| and w = s·|v|ᵖ, where v = (c·x/ℓ, bias)
)

// Named returns the family with the given name or alias.
func Named(name string) (*Family, bool) {
	for _, f := range All {
		if name == f.Name || name != "" && name == f.Alias {
			return f, true
		}
	}
	return nil, false
}

func (f *Family) String() string { return f.Name }

// HasFeatures reports whether the family has random features.
func (f *Family) HasFeatures() bool { return f.Map != fmap.None }

// WithFeatures returns the families that have random features.
func WithFeatures() []*Family {
	var found []*Family
	for _, f := range All {
		if f.HasFeatures() {
			found = append(found, f)
		}
	}
	return found
}

// Stretch returns n draws of f.Spectrum, or nil if f has none.
func Stretch[T microkernel.Float](f *Family, n int, random *rand.Rand) []T {
	if f.Spectrum == nil {
		return nil
	}
	factors := make([]T, n)
	for j := range factors {
		factors[j] = T(f.Spectrum(random))
	}
	return factors
}
