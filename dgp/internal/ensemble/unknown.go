package ensemble

import (
	"math"

	"github.com/arcgp/arcgp/dgp/internal/encoder"
)

// This file holds what the members cannot know of a row, which widens its prediction.

// allClasses stands for a target's index where the ensemble predicts classes.
const allClasses = -1

// How the prediction widens outside the training range: by farSlope standard
// deviations of the target for each width of the range, up to farLimit for each
// input. Through a logarithm much less is already a great deal.
const farSlope, farLimit, farLimitLog = 3, 10, 1.5

// far returns the standard deviation that a cell's distance from the training
// range adds to target j, with the sign of its side of the range, and the
// derivative of that.
func (e *Ensemble) far(c encoder.Cell, j int) (sd, slope float64) {
	switch {
	case c.Wave:
		return 0, 0
	case j != allClasses && e.Trend != nil && c.Input == e.Trend.Input:
		return e.trendSD(c.Raw, j, e.Calibration[j].Horizon)
	case e.Reach == nil:
		return 0, 0
	}
	distance, slope := e.Inputs.Beyond(c.Input, c.Raw)
	if distance == 0 {
		return 0, 0
	}
	return e.saturate(farSlope*distance, farSlope*slope, e.Reach[c.Input], j)
}

// trendSD is far for the trend's time, with the given factor on the variance.
func (e *Ensemble) trendSD(time float64, j int, factor float64) (sd, slope float64) {
	spread := e.Trend.Spreads[j]
	return e.saturate(spread*e.Trend.beyond(time), spread, math.Sqrt(factor), j)
}

// saturate holds a standard deviation within target j's limit, and weights it.
// It takes the derivative along.
func (e *Ensemble) saturate(sd, slope, weight float64, j int) (heldSD, heldSlope float64) {
	if sd == 0 || weight == 0 {
		return 0, 0
	}
	limit := float64(farLimit)
	if j != allClasses && (e.Targets[j].Log || e.Offsets != nil) {
		limit = farLimitLog
	}
	t := math.Tanh(sd / limit)
	return weight * limit * t, weight * (1 - t*t) * slope
}

// farVariance returns the variance that a row's distance from the data adds.
func (e *Ensemble) farVariance(row *encoder.Row, j int) (variance float64) {
	for _, c := range row.Cells {
		sd, _ := e.far(c, j)
		variance += sd * sd
	}
	return variance
}

// gapVariance returns what a row's missing numbers add to target j: those that
// training knew to be missing at times, and the others.
func (e *Ensemble) gapVariance(row *encoder.Row, j int) (flagged, unforeseen float64) {
	for _, input := range row.Gaps {
		i := e.Inputs.NumberOf(int(input))
		switch {
		case i < 0 || i >= len(e.Gaps):
		case e.Inputs.Numbers[i].Flagged:
			flagged += e.Gaps[i][max(j, 0)]
		default:
			unforeseen += e.Gaps[i][max(j, 0)]
		}
	}
	return flagged, unforeseen
}

// An extra is the parts of what a row's variance gains. The calibration has a
// factor for each but the last.
type extra struct{ doubt, horizon, gaps, fixed float64 }

// extraOf returns target j's at a row. It leaves out the horizon, which farVariance includes.
func (e *Ensemble) extraOf(row *encoder.Row, j int) extra {
	flagged, unforeseen := e.gapVariance(row, j)
	return extra{doubt: e.Inputs.Doubt(row), gaps: flagged, fixed: unforeseen}
}

func (x extra) variance(c Calibration) float64 {
	return c.Doubt*x.doubt + c.Horizon*x.horizon + c.Gaps*x.gaps + x.fixed
}

// unknownVariance returns what the members do not know of numeric target j at a
// row: because it is far from the data, lacks inputs or has rare levels.
func (e *Ensemble) unknownVariance(row *encoder.Row, j int) float64 {
	return e.farVariance(row, j) + e.extraOf(row, j).variance(e.Calibration[j])
}

// unknownOdds is unknownVariance for classes: the odds with which the classes'
// shares take the place of the members' probabilities.
func (e *Ensemble) unknownOdds(row *encoder.Row) float64 {
	_, unforeseen := e.gapVariance(row, allClasses)
	return e.farVariance(row, allClasses) + unforeseen
}
