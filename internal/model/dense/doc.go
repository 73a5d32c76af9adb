// Package dense holds the solvers that factorise the covariance matrix of all
// training rows.
//
// [Regression] is exact, for Gaussian noise. [Inference] approximates the
// posterior under other likelihoods, by Laplace's method, expectation propagation
// or variational inference.
//
// Each ends in the Gaussian that results when the prior is multiplied by one
// Gaussian factor, or site, for each training row, and they differ only in how
// they choose the sites. With site precisions W, the mean is K·α and the
// covariance is
//
//	(K⁻¹ + W)⁻¹ = K − K·R·K,   R = (K + W⁻¹)⁻¹.
package dense
