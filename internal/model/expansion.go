package model

import (
	"math/rand/v2"

	"github.com/arcgp/arcgp/internal/model/cov"
)

// An Expansion is the posterior of one latent function in terms of the kernel at
// some rows z. With k = K(z, x), its mean is kᵀw and its variance k(x, x) − kᵀRk.
// Its methods may be called concurrently.
type Expansion interface {
	// Terms returns z and w, which callers must not change.
	Terms() (z cov.Matrix, weights []float64)

	// Explain sets b to R·b.
	Explain(b cov.Matrix)

	// Correct takes the values at z of a function g from the prior, and returns
	// weights v for which g + kᵀv is a function from the posterior.
	Correct(prior []float64, random *rand.Rand) []float64
}
