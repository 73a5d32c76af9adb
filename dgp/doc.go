// Package dgp fits deep Gaussian processes.
//
// [Fit] is the main method, after Cutajar et al. (2016, 2017). Each layer of GPs
// is a linear model on random features, F = Φ(F_below·Ω)·W, and a factorised
// Gaussian posterior over Ω and W is trained by stochastic variational
// inference. Arc-cosine kernels make Φ a layer of ReLUs, and RBF and Matérn
// kernels one of cosines and sines.
//
// With the zero [Config], each input is encoded by its kind, candidates race on
// held-out training rows, several members are mixed, and the noise is
// calibrated. Rows that have an order are forecast, with their trend and
// seasons. With the preset [Paper] it is the paper's model and the plain
// variational bound.
//
// A fitted [Model] gives predictive distributions, their gradients, and whole
// functions drawn from the posterior. It can be saved, and trained further.
//
// [FitEP] is the inducing-point deep GP of Bui et al. (2016), for comparison.
//
// Models scale the data themselves, and answer in its units. On one instruction
// set the seed fixes every bit of a fit, for any number of threads, unless it
// has a time budget.
package dgp
