package model

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/internal/numtest/reference"
)

func column(v ...float64) *mat.Dense { return mat.NewDense(len(v), 1, v) }

func TestScores(t *testing.T) {
	y, density := column(0, 1), column(-1, -3)
	values := &Prediction{Mean: column(1, 8), Lower95: column(-1, 6), Upper95: column(3, 10), LogDensity: density}
	labels := &Prediction{Probabilities: mat.NewDense(2, 2, []float64{0.9, 0.1, 0.6, 0.4}), LogDensity: density}
	v, l := Scores[Score](values, y)[0], Scores[Score](labels, y)[0]
	reference.Close(t, "scores", []float64{v.RMSE, v.Coverage95, v.MNLL, l.ErrorRate, l.MNLL}, []float64{5, 0.5, 2, 0.5, 2}, 1e-14)
	if s := Scores[Score](values, nil); s != nil {
		t.Errorf("without targets the scores are %v", s)
	}
}

func TestPool(t *testing.T) {
	a := []Score{{Rows: 1, RMSE: 4, ErrorRate: 1, MNLL: 8}}
	b := []Score{{Rows: 3, RMSE: 2, Coverage95: 2.0 / 3, MNLL: 4}}
	s := PoolScores(PoolScores(nil, a), b)[0]
	reference.Close(t, "scores", []float64{float64(s.Rows), s.RMSE, s.ErrorRate, s.MNLL, s.Coverage95}, []float64{4, math.Sqrt(7), 0.25, 5, 0.5}, 1e-14)
}
