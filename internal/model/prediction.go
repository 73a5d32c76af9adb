package model

import (
	"math"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/internal/data/scale"
)

// A Prediction has the fields of gp.Prediction, but for its scores.
type Prediction struct {
	Mean, Variance, LatentVariance, Lower95, Upper95 *mat.Dense
	SD, LatentSD                                     *mat.Dense
	Probabilities, LogDensity                        *mat.Dense
	Outside                                          []bool

	Distributions Distributions // nil for classes

	// What the fields above point to, as far as it fits.
	matrices   [8]mat.Dense
	marginals  marginals
	predictive Predictive
	outside    [1]bool
	values     [8]float64
}

// NewPrediction returns room for the predictions of so many rows, and if they are
// to be scored for their log densities. classes is 0 for regression.
func NewPrediction(rows, targets, classes int, scored bool) *Prediction {
	r := new(Prediction)
	r.Outside = r.outside[:]
	if rows != 1 {
		r.Outside = make([]bool, rows)
	}
	fields := []**mat.Dense{&r.Mean, &r.Variance, &r.LatentVariance, &r.Lower95, &r.Upper95, &r.SD, &r.LatentSD}
	width := targets
	if classes > 0 {
		fields = []**mat.Dense{&r.Probabilities}
		width = classes
	}
	// One allocation serves them all, which counts when a single row is predicted.
	size := rows * width
	data := r.values[:]
	if len(fields)*size > len(data) {
		data = make([]float64, len(fields)*size)
	}
	for k, field := range fields {
		*field = &r.matrices[k]
		(*field).SetRawMatrix(blas64.General{Rows: rows, Cols: width, Stride: width, Data: data[k*size:][:size:size]})
	}
	if scored {
		r.LogDensity = mat.NewDense(rows, targets, nil)
	}
	return r
}

// A Spread is a variance together with its root, which may be in range where it is not.
type Spread struct{ Variance, SD float64 }

// Scaled returns the spread of a variance that is in the square of the given unit.
func Scaled(variance, unit float64) Spread {
	s := Spread{Variance: scale.Finite(variance * unit * unit)}
	s.SD = math.Sqrt(s.Variance)
	if s.SD < 1e-150 || s.SD > 1e150 {
		s.SD = scale.Finite(math.Sqrt(variance) * unit)
	}
	return s
}

// SetSpreads sets those of target j at row i.
func (r *Prediction) SetSpreads(i, j int, observed, latent Spread) {
	r.Variance.Set(i, j, observed.Variance)
	r.SD.Set(i, j, observed.SD)
	r.LatentVariance.Set(i, j, latent.Variance)
	r.LatentSD.Set(i, j, latent.SD)
}
