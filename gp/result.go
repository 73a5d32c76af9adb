package gp

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A Prediction describes the predictive distribution at each row of some
// inputs, in the targets' own units.
type Prediction struct {
	_ [0]func()

	// These are rows×targets, and nil for classes.
	Mean           *mat.Dense
	Variance       *mat.Dense // of a new observation, noise included
	LatentVariance *mat.Dense // of the function, without noise
	Lower, Upper   *mat.Dense // 2.5% and 97.5% quantiles of a new observation

	// Probabilities is rows×classes, and nil for regression.
	Probabilities *mat.Dense

	// LogDensity is rows×targets: the log of the predictive density, or of the
	// probability, of each observed target. Only Evaluate sets it.
	LogDensity *mat.Dense

	// Outside marks the rows in which some input lies beyond its training
	// range by more than half that range's width.
	Outside []bool
}

// Score compares a result of Evaluate with the targets y that it was given.
// It returns one Score for each column of y.
func (p *Prediction) Score(y mat.Matrix) []Score {
	rows, targets := y.Dims()
	scores := make([]Score, targets)
	residuals := make([]float64, rows)
	for j := range scores {
		var logDensity, wrong, covered float64
		for i := range rows {
			v := y.At(i, j)
			if p.LogDensity != nil {
				logDensity += p.LogDensity.At(i, j)
			}
			if p.Probabilities != nil {
				if floats.MaxIdx(p.Probabilities.RawRowView(i)) != int(v) {
					wrong++
				}
				continue
			}
			residuals[i] = v - p.Mean.At(i, j)
			if p.Lower.At(i, j) <= v && v <= p.Upper.At(i, j) {
				covered++
			}
		}
		n := float64(max(rows, 1))
		scores[j] = Score{
			Rows: rows, RMSE: floats.Norm(residuals, 2) / math.Sqrt(n),
			ErrorRate: wrong / n, MNLL: -logDensity / n, Coverage95: covered / n,
		}
	}
	return scores
}

// A Score says how well predictions matched known targets.
type Score struct {
	_ [0]func()

	Rows       int     `json:"rows"`
	RMSE       float64 `json:"rmse"`       // root mean squared error; regression only
	ErrorRate  float64 `json:"error_rate"` // share of wrong labels; classes only
	MNLL       float64 `json:"mnll"`       // mean negative log-likelihood, in nats
	Coverage95 float64 `json:"coverage95"` // share of targets between Lower and Upper; regression only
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

	// Settings holds what was chosen or learned, for people to read.
	Settings map[string]string `json:"settings,omitempty"`

	// Relevance has a share for each input, and sums to 1. It is nil if the
	// model has no length scale for each input.
	Relevance []float64 `json:"relevance,omitempty"`

	// HeldOut and Baseline score the model and a linear one on training rows
	// that they were not fitted to, for the first target. They are nil if no rows
	// were held out.
	HeldOut  *Score `json:"held_out,omitempty"`
	Baseline *Score `json:"baseline,omitempty"`

	// Notices are what a user should know before trusting the model, such as
	// added jitter or an iteration that did not converge.
	Notices []string `json:"notices,omitempty"`
}
