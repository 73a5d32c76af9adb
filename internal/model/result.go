package model

import (
	"gonum.org/v1/gonum/mat"
)

// A Prediction has the fields of gp.Prediction, but for its scores.
type Prediction struct {
	Mean, Variance, LatentVariance, Lower95, Upper95 *mat.Dense
	Probabilities, LogDensity                        *mat.Dense
	Outside                                          []bool

	Distributions Distributions // nil for classes
}

// NewPrediction returns room for the predictions of so many rows, and if they are
// to be scored for their log densities. classes is 0 for regression.
func NewPrediction(rows, targets, classes int, scored bool) *Prediction {
	r := &Prediction{Outside: make([]bool, rows)}
	byTarget := func() *mat.Dense { return mat.NewDense(rows, targets, nil) }
	if classes > 0 {
		r.Probabilities = mat.NewDense(rows, classes, nil)
	} else {
		r.Mean, r.Variance, r.LatentVariance, r.Lower95, r.Upper95 = byTarget(), byTarget(), byTarget(), byTarget(), byTarget()
	}
	if scored {
		r.LogDensity = byTarget()
	}
	return r
}
