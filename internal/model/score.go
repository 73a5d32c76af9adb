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
func Scores[S ~Score](r *Prediction, y mat.Matrix) []S {
	var t Tally
	t.Add(r, y, nil)
	return Tallied[S](&t)
}

// A Tally pools the scores of rows that may have weights. It skips missing targets, and
// the score of a target without rows is zero. The zero value has no rows.
type Tally struct {
	scores   []Score
	weights  []float64 // of each target's rows
	weighted bool
}

// Add takes in the rows of y, the targets that r has the log density of. weights may be nil.
func (t *Tally) Add(r *Prediction, y mat.Matrix, weights []float64) {
	_, targets := dims(y)
	if t.scores == nil {
		t.scores = make([]Score, targets)
		t.weights = make([]float64, targets)
	}
	t.weighted = t.weighted || weights != nil
	for j := range targets {
		score, weight := scoreTarget(r, y, weights, j)
		t.scores[j] = pooledScore(t.scores[j], score, t.weights[j], weight, !t.weighted)
		t.weights[j] += weight
	}
}

// Tallied returns the score of each target.
func Tallied[S ~Score](t *Tally) (scores []S) {
	for _, s := range t.scores {
		scores = append(scores, S(s))
	}
	return scores
}

// scoreTarget returns the score of target j, and the weight of the rows that have it.
func scoreTarget(r *Prediction, y mat.Matrix, weights []float64, j int) (s Score, total float64) {
	rows, _ := y.Dims()
	residuals := make([]float64, rows)
	var logDensity, wrong, covered float64
	for i := range rows {
		v := y.At(i, j)
		if math.IsNaN(v) {
			continue
		}
		w := 1.0
		if weights != nil {
			w = weights[i]
		}
		s.Rows++
		total += w
		logDensity += w * r.LogDensity.At(i, j)
		if r.Probabilities != nil {
			if floats.MaxIdx(r.Probabilities.RawRowView(i)) != int(v) {
				wrong += w
			}
			continue
		}
		residuals[i] = math.Sqrt(w) * (v - r.Mean.At(i, j))
		if r.Lower95.At(i, j) <= v && v <= r.Upper95.At(i, j) {
			covered += w
		}
	}
	if s.Rows > 0 {
		s.RMSE = floats.Norm(residuals, 2) / math.Sqrt(total)
		s.ErrorRate = wrong / total
		s.MNLL = -logDensity / total
		s.Coverage95 = covered / total
	}
	return s, total
}

// PoolScores returns each target's score on two sets of rows without weights. a may be nil.
func PoolScores[S ~Score](a, b []S) []S {
	pooled := slices.Clone(b)
	for j := range a {
		first, second := Score(a[j]), Score(b[j])
		pooled[j] = S(pooledScore(first, second, float64(first.Rows), float64(second.Rows), true))
	}
	return pooled
}

// pooledScore joins the scores of rows of total weights m and n, which may be their counts.
func pooledScore(a, b Score, m, n float64, counts bool) Score {
	switch {
	case a.Rows == 0:
		return b
	case b.Rows == 0:
		return a
	}
	u, v := m/(m+n), n/(m+n)
	share := func(p, q float64) float64 {
		if counts { // which are exact
			return (math.Round(p*m) + math.Round(q*n)) / (m + n)
		}
		return min(u*p+v*q, 1)
	}
	return Score{
		Rows:       a.Rows + b.Rows,
		RMSE:       math.Hypot(math.Sqrt(u)*a.RMSE, math.Sqrt(v)*b.RMSE),
		ErrorRate:  share(a.ErrorRate, b.ErrorRate),
		MNLL:       u*a.MNLL + v*b.MNLL,
		Coverage95: share(a.Coverage95, b.Coverage95),
	}
}
