package ensemble

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/internal/lik"
	"github.com/arcgp/arcgp/internal/rff"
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

// loss returns the negative log density of target j, summed over the rows.
func (t *Trial) loss(j int, c Calibration) (sum float64) {
	m := newMixture(t.e.components, t.e.Members[0].Outputs())
	if t.e.Shares != nil {
		p := make([]float64, len(t.e.Shares))
		for i := range t.moments.Rows {
			m.classify(p, &t.moments, i, c, t.e.Shares, 0)
			sum -= math.Log(p[int(t.y.At(i, 0))])
		}
		return sum
	}
	n := t.e.noiseOf(j, c)
	for i := range t.moments.Rows {
		z, logSlope := n.Encode(t.y.At(i, j))
		m.set(&t.moments, i, j, &n, 0)
		sum -= max(m.logDensity(z, &n), -wildLoss) + logSlope
	}
	return sum
}

// wildLoss is the most that one row can count, so that a typing error in a
// held-out target does not set the width of every interval.
const wildLoss = 200

// Calibrate returns the calibration under which the trials' targets are most
// probable, and their mean negative log density with it, summed over targets.
func Calibrate(trials []Trial) (best []Calibration, mnll float64) {
	rows, e := 0, trials[0].e
	for _, t := range trials {
		rows += t.moments.Rows
	}
	// A weak prior holds the calibration near none where rows are few.
	scaleSD, tailsSD, maxTails := 2.0, 1.0, 2.0
	switch {
	case e.Shares != nil:
		scaleSD, tailsSD, maxTails = 0.5, 0.1, 0.5
	case e.Likelihood() == lik.StudentT:
		maxTails = 0
	}
	best = make([]Calibration, len(e.Calibration))
	for j := range best {
		limit := maxTails
		if e.Shares == nil && e.Targets[j].Log { // the exponential of a heavy tail has a wild mean
			limit = min(limit, 0.7)
		}
		penalty := func(c Calibration) float64 { return (math.Pow(c.Scale/scaleSD, 2) + math.Pow(c.Tails/tailsSD, 2)) / 2 }
		var loss float64
		best[j], loss = descend(scaleSD/4, tailsSD/2, limit, func(c Calibration) float64 {
			sum := penalty(c)
			for i := range trials {
				sum += trials[i].loss(j, c)
			}
			return sum
		})
		mnll += (loss - penalty(best[j])) / float64(rows)
	}
	return best, mnll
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
					at, least, moved = next, value, true
				}
			}
		}
		scaleStep, tailsStep = scaleStep/2, tailsStep/2
	}
	return at, least
}
