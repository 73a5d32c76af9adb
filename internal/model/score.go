package model

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Score is the underlying type of gp.Score, which this package cannot import.
type Score = struct {
	Rows       int     `json:"rows"`
	RMSE       float64 `json:"rmse"`
	ErrorRate  float64 `json:"error_rate"`
	MNLL       float64 `json:"mnll"`
	Coverage95 float64 `json:"coverage95"`
}

// Scores returns a score for each column of y, the targets that r has the log
// density of. If y is nil, so is the result.
func Scores[S ~Score](r *Prediction, y mat.Matrix) (scores []S) {
	rows, targets := dims(y)
	n, residuals := float64(rows), make([]float64, rows)
	for j := range targets {
		var logDensity, wrong, covered float64
		for i := range rows {
			v := y.At(i, j)
			logDensity += r.LogDensity.At(i, j)
			if r.Probabilities != nil {
				if floats.MaxIdx(r.Probabilities.RawRowView(i)) != int(v) {
					wrong++
				}
				continue
			}
			residuals[i] = v - r.Mean.At(i, j)
			if r.Lower95.At(i, j) <= v && v <= r.Upper95.At(i, j) {
				covered++
			}
		}
		scores = append(scores, S{
			Rows: rows, RMSE: floats.Norm(residuals, 2) / math.Sqrt(n),
			ErrorRate: wrong / n, MNLL: -logDensity / n, Coverage95: covered / n,
		})
	}
	return scores
}

// PoolScores returns each target's score on two sets of rows together. a may be nil.
func PoolScores[S ~Score](a, b []S) []S {
	pooled := slices.Clone(b)
	for j := range a {
		pooled[j] = S(pooledScore(Score(a[j]), Score(b[j])))
	}
	return pooled
}

func pooledScore(a, b Score) Score {
	rows := a.Rows + b.Rows
	u, v := float64(a.Rows)/float64(rows), float64(b.Rows)/float64(rows)
	share := func(p, q float64) float64 { // by way of the counts, which are exact
		return (math.Round(p*float64(a.Rows)) + math.Round(q*float64(b.Rows))) / float64(rows)
	}
	return Score{
		Rows: rows, RMSE: math.Hypot(math.Sqrt(u)*a.RMSE, math.Sqrt(v)*b.RMSE), MNLL: u*a.MNLL + v*b.MNLL,
		ErrorRate: share(a.ErrorRate, b.ErrorRate), Coverage95: share(a.Coverage95, b.Coverage95),
	}
}
