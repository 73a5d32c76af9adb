// Package inducing fits Gaussian processes through a small set of inducing
// variables u, which are either the process's values at some points or its
// variational Fourier features.
//
// Everything works in whitened coordinates: u = L·v with Kuu = L·Lᵀ, so that the
// prior of v is N(0, I). With A = L⁻¹·Kuf and q(v) = N(μ, Σ), the marginal at
// the input behind a column a of A is
//
//	N(aᵀμ, k(x, x) + aᵀ(Σ − I)a).
//
// [Collapsed] is the bound with q optimised out, for Gaussian noise.
// [Stochastic] keeps q, and so takes minibatches and any likelihood.
//
// Inputs have a row for each data row. Whatever is computed from them has a
// column for each, which lays the data across the vector lanes.
package inducing
