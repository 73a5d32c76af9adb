package inducing

// Features define the inducing variables, given a vector of parameters.
type Features interface {
	// Shape says that the variables fall into uncorrelated groups of one size.
	Shape() (groups, size int)

	// Bounds returns the range of each parameter.
	Bounds() (lo, hi []float64)

	// fixed reports whether, on training rows, Kuf does not depend on the
	// parameters and k(x, x) does not depend on x.
	fixed() bool

	covariances(threads int) covariances
}

// covariances computes Kuu (a group's lower triangle), Kuf and the diagonal of
// Kff. Each fold adds to grad, given the derivative with respect to one of them.
type covariances interface {
	gram(k Matrix, params []float64, group int)
	cross(k Matrix, params []float64, x Matrix)
	diag(k, params []float64, x Matrix)

	foldGram(grad []float64, dk Matrix, params []float64, group int)
	foldCross(grad []float64, dk Matrix, params []float64, x Matrix)
	foldDiag(grad, dk, params []float64, x Matrix)
}
