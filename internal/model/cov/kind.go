package cov

import "math"

// A Kind is a covariance function, or a way to combine several.
type Kind uint8

// The kinds. Those before Sum are the leaves of an expression, and each has an
// entry in families.
const (
	RBF Kind = iota
	Matern12
	Matern32
	Matern52
	ArcCos0
	ArcCos1
	ArcCos2
	Periodic
	Linear
	Sum
	Product
)

func (k Kind) isLeaf() bool { return k < Sum }

// A family is all that sets one kind of leaf apart from the others.
type family struct {
	name string

	geometry geometry
	stretch  float64 // c, which saves the profile a multiplication
	unscaled bool    // there are no length scales, and so no c
	degree   float64 // p, for a spherical geometry

	profile func(pairs)
	atZero  float64 // the profile at distance 0
	far     float64 // greater squared distances count as this one, where the profile is negligible
}

// A geometry says how a leaf embeds a row. See leaf.
type geometry uint8

const (
	flat geometry = iota
	circular
	spherical
)

var families = [Sum]family{
	RBF:      {name: "rbf", stretch: 1 / math.Sqrt2, profile: gaussian, atZero: 1, far: maxDecay},
	Matern12: {name: "matern12", stretch: 1, profile: matern12, atZero: 1, far: maxDecay * maxDecay},
	Matern32: {name: "matern32", stretch: math.Sqrt(3), profile: matern32, atZero: 1, far: maxDecay * maxDecay},
	Matern52: {name: "matern52", stretch: math.Sqrt(5), profile: matern52, atZero: 1, far: maxDecay * maxDecay},
	ArcCos0:  {name: "arccos0", geometry: spherical, stretch: 1, degree: 0, profile: arcCosine(0), atZero: 1, far: math.Inf(1)},
	ArcCos1:  {name: "arccos", geometry: spherical, stretch: 1, degree: 1, profile: arcCosine(1), atZero: 1, far: math.Inf(1)},
	ArcCos2:  {name: "arccos2", geometry: spherical, stretch: 1, degree: 2, profile: arcCosine(2), atZero: 3, far: math.Inf(1)},
	Periodic: {name: "periodic", geometry: circular, stretch: 1 / math.Sqrt2, profile: gaussian, atZero: 1, far: maxDecay},
	Linear:   {name: "linear", geometry: spherical, unscaled: true, degree: 1, profile: cosine, atZero: 1, far: math.Inf(1)},
}

// Names has each family's name at the index of its Kind.
var Names = func() (names []string) {
	for _, f := range families {
		names = append(names, f.name)
	}
	return names
}()
