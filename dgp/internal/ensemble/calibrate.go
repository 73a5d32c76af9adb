package ensemble

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/dgp/internal/rff"
)

// A Trial is what an ensemble makes of rows that it was not trained on.
type Trial struct {
	e       *Ensemble
	y       *mat.Dense
	moments rff.Moments[float32]
}

// Try takes held-out rows through the ensemble.
func (e *Ensemble) Try(ctx context.Context, x, y *mat.Dense, threads int) (Trial, error) {
	e.ready()
	rows, _ := x.Dims()
	outputs := e.Members[0].Outputs()
	t := Trial{e, y, newMoments[float32](outputs, rows, e.components)}
	return t, e.eachRow(ctx, x, threads, func(i int, _ []float64, b *block, r int) {
		for o := range outputs {
			mean, variance := t.moments.At(o, i)
			fromMean, fromVariance := b.moments.At(o, r)
			copy(mean, fromMean)
			copy(variance, fromVariance)
		}
	})
}

// loss returns the negative log density of target j, summed over the rows. For
// a mixture of Gaussians it also counts the rows within their 95% intervals.
func (t *Trial) loss(j int, c Calibration) (sum, covered float64) {
	m := newMixture(t.e.components, t.e.Members[0].Outputs())
	if t.e.Shares != nil {
		p := make([]float64, len(t.e.Shares))
		for i := range t.moments.Rows {
			m.classify(p, &t.moments, i, c, t.e.Shares, 0)
			sum -= math.Log(p[int(t.y.At(i, 0))])
		}
		return sum, 0
	}
	n := t.e.noiseOf(j, c)
	for i := range t.moments.Rows {
		z, logSlope := n.Encode(t.y.At(i, j))
		m.set(&t.moments, i, j, &n, 0)
		sum -= max(m.logDensity(z, &n), -wildLoss) + logSlope
		cdf, _ := m.k.NormalMixture(m.mean, m.invSD, float32(z))
		if math.Abs(float64(cdf)/float64(len(m.mean))-0.5) <= 0.475 {
			covered++
		}
	}
	return sum, covered
}

// wildLoss is the most that one row can count, so that a typing error in a
// held-out target does not set the width of every interval.
const wildLoss = 200

// coverageWeight makes intervals that hold 92% or 98% of the rows, not 95%, cost
// a tenth of a nat a row. The density alone cares little for the interval.
const coverageWeight = 110

// Calibrate returns the calibration with the least loss on the trials' rows, and
// that loss for each row, summed over the targets. It is the negative log
// density, and a charge for intervals that do not hold 95%.
func Calibrate(trials []Trial) (best []Calibration, loss float64) {
	rows, e := 0, trials[0].e
	for _, t := range trials {
		rows += t.moments.Rows
	}
	// A weak prior holds the calibration near none where rows are few.
	scaleSD := 2.0
	tailsSD := 1.0
	maxTails := 2.0
	switch {
	case e.Shares != nil:
		scaleSD = 0.5
		tailsSD = 0.1
		maxTails = 0.5
	case !e.Likelihood().Normal:
		maxTails = 0
	}
	best = make([]Calibration, len(e.Calibration))
	for j := range best {
		limit := maxTails
		if e.Shares == nil && e.Targets[j].Log { // the exponential of a heavy tail has a wild mean
			limit = min(limit, 0.7)
		}
		penalty := func(c Calibration) float64 {
			return (c.Scale*c.Scale/(scaleSD*scaleSD) + c.Tails*c.Tails/(tailsSD*tailsSD)) / 2
		}
		var least float64
		best[j], least = descend(scaleSD/4, tailsSD/2, limit, func(c Calibration) float64 {
			var sum, coverage float64
			for i := range trials {
				part, covered := trials[i].loss(j, c)
				sum += part
				coverage += covered / float64(rows)
			}
			if e.Likelihood().Normal {
				sum += float64(rows) * min(coverageWeight*(coverage-0.95)*(coverage-0.95), 1)
			}
			return sum + penalty(c)
		})
		loss += (least - penalty(best[j])) / float64(rows)
	}
	return best, loss
}

// descend minimises f by compass search from zero, with Tails in [0, maxTails].
func descend(scaleStep, tailsStep, maxTails float64, f func(Calibration) float64) (at Calibration, least float64) {
	least = f(at)
	seen := map[Calibration]bool{at: true}
	for range 4 {
		for moved := true; moved; {
			moved = false
			for _, step := range []Calibration{{Scale: scaleStep}, {Scale: -scaleStep}, {Tails: tailsStep}, {Tails: -tailsStep}} {
				next := Calibration{at.Scale + step.Scale, min(max(at.Tails+step.Tails, 0), maxTails)}
				if seen[next] || math.Abs(next.Scale) > 20 {
					continue
				}
				seen[next] = true
				if value := f(next); value < least {
					at = next
					least = value
					moved = true
				}
			}
		}
		scaleStep, tailsStep = scaleStep/2, tailsStep/2
	}
	return at, least
}
