package gp

import (
	"gonum.org/v1/gonum/mat"
)

// A Prediction describes the predictive distribution at each row of some
// inputs, in the targets' own units.
type Prediction struct {
	_ [0]func()

	// These are rows×targets, and nil for classes.
	Mean             *mat.Dense
	Variance         *mat.Dense // of a new observation, noise included
	LatentVariance   *mat.Dense // of the function, without noise
	Lower95, Upper95 *mat.Dense // 2.5% and 97.5% quantiles of a new observation

	// SD and LatentSD are the roots of the variances. They are right for targets of any
	// size, whereas a variance leaves the range of a float64 beyond 1e±154.
	SD, LatentSD *mat.Dense

	// Distribution gives any quantile and more. It is nil for classes.
	Distribution *Distribution

	// Probabilities is rows×classes, and nil for regression.
	Probabilities *mat.Dense

	// Outside marks the rows in which some input lies beyond its training
	// range by more than half that range's width.
	Outside []bool

	// Only Evaluate sets these. LogDensity is rows×targets: the log of the
	// predictive density, or of the probability, of each observed target. Among
	// several targets NaN is a missing one, whose LogDensity is NaN and which no score counts.
	LogDensity *mat.Dense
	Scores     []Score // for each target
}

// A Score says how well predictions matched known targets.
type Score struct {
	Rows       int     `json:"rows"`
	RMSE       float64 `json:"rmse"`       // root mean squared error; regression only
	ErrorRate  float64 `json:"error_rate"` // share of wrong labels; classes only
	MNLL       float64 `json:"mnll"`       // mean negative log-likelihood, in nats
	Coverage95 float64 `json:"coverage95"` // share of targets between Lower95 and Upper95; regression only
}

// A Parameter is one number of a fitted kernel or likelihood.
type Parameter struct {
	_ [0]func()

	// Name is "noise sd", or a term, a key and any column, as in "periodic.period[t]".
	// The second rbf of a kernel is "rbf#2". Among several targets, names start
	// with "target 1: " and so on.
	Name string `json:"name"`

	Value float64 `json:"value"` // in the user's units, as [ParseKernel] takes them
	Fixed bool    `json:"fixed"` // by the kernel's text, and so not learned
}

// A Report says what a model is and how its fit went.
type Report struct {
	_ [0]func()

	Method     string `json:"method"`
	Kernel     string `json:"kernel"`
	Likelihood string `json:"likelihood"`

	Rows    int `json:"rows"` // training rows
	Inputs  int `json:"inputs"`
	Targets int `json:"targets"`
	Classes int `json:"classes"` // 0 for regression
	Steps   int `json:"steps"`   // of the optimiser

	// Settings holds what was chosen or learned. Like Notices, it is for people
	// to read, and its keys and wording may change.
	Settings map[string]string `json:"settings,omitempty"`

	// Parameters are those of the kernel and the likelihood, target by target.
	// Only the methods of this package give them.
	Parameters []Parameter `json:"parameters,omitempty"`

	// Relevance has a share for each input, and sums to 1. It is nil if the
	// model cannot tell.
	Relevance []float64 `json:"relevance,omitempty"`

	// HeldOut and Baseline score the model and a linear one on training rows
	// that they were not fitted to, for each target. They are nil if no rows
	// were held out.
	HeldOut  []Score `json:"held_out,omitempty"`
	Baseline []Score `json:"baseline,omitempty"`

	// Notices are what a user should know before trusting the model, such as
	// added jitter or an iteration that did not converge.
	Notices []string `json:"notices,omitempty"`
}
