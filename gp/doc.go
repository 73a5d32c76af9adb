// Package gp fits Gaussian processes of one layer, for regression and
// classification. It also defines the kernels, likelihoods and predictions that
// deep GPs share with them.
//
// [Fit] standardises the data, learns the parameters of the [Kernel] and the
// [Likelihood] from analytic gradients, and returns a [Model] that predicts with
// uncertainty in the targets' own units. The [Method] decides the cost, for n
// rows and m inducing points or frequencies:
//
//	Method   Likelihoods                        Time           Memory
//	Exact    Gaussian                           n³             n²
//	CG       Gaussian                           n² a product   n
//	Laplace  probit, logit, Student-t, counts   n³             n²
//	EP       probit, logit                      n³             n²
//	VI       all of those                       n³             n²
//	SGPR     Gaussian                           n·m²           m²
//	SVGP     all of those, and softmax          m³ a step      m²
//	VFF      Gaussian, probit                   n·m²           m²
//
// [ParseKernel] takes what is known beforehand, and [Model.Report] gives what was
// learned. For a sequence of experiments there are [Model.Add], [Model.Continue],
// [Model.Gradient] and [Model.Draw]. Each row's known noise goes into a fit through
// [svi.Annotations], and into a prediction through [Model.WithNoiseSD], as in the
// example of kriging.
//
// A method that does not suit the likelihood or the memory is refused before
// any work is done, with the names of those that do. Whatever else deserves
// attention, such as jitter or an iteration that did not converge, is in the
// Notices of [Model.Report].
package gp
