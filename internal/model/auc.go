package model

import "math"

// A ROC gives the area under the receiver operating characteristic of two classes, from a
// histogram of the log odds. The zero value has no rows.
type ROC struct{ bins [][2]float64 }

// The bins are even in asinh of the log odds, which for a float64 is within ±rocReach.
const (
	rocBins  = 1 << 16
	rocReach = 7.5
)

// Add takes in a row with the probabilities p of the two classes.
func (r *ROC) Add(p []float64, class int, weight float64) {
	if r.bins == nil {
		r.bins = make([][2]float64, rocBins)
	}
	logOdds := math.Log(p[1]) - math.Log(p[0])
	position := (math.Asinh(logOdds)/rocReach + 1) / 2
	bin := int(min(max(position*rocBins, 0), rocBins-1))
	r.bins[bin][class] += weight
}

// AUC returns the probability that a row of class 1 has greater odds than one of class 0,
// with a tie counted as half. It is NaN unless there are rows of both.
func (r *ROC) AUC() float64 {
	var negatives, positives, area float64
	for _, bin := range r.bins {
		area += bin[1] * (negatives + bin[0]/2)
		negatives += bin[0]
		positives += bin[1]
	}
	return area / (negatives * positives)
}
