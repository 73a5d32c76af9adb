package ensemble

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/dgp/internal/encoder"
	"github.com/arcgp/arcgp/dgp/internal/rff"
	"github.com/arcgp/arcgp/internal/data/scale"
)

// A Trial is what an ensemble makes of rows that it was not trained on.
type Trial struct {
	e       *Ensemble
	y       *mat.Dense
	moments rff.Moments[float32]
	doubts  []float64 // of each row
}

// Try takes held-out rows through the ensemble.
func (e *Ensemble) Try(ctx context.Context, x mat.Matrix, y *mat.Dense, threads int) (Trial, error) {
	e.ready()
	rows, _ := x.Dims()
	outputs := e.Members[0].Outputs()
	t := Trial{e, y, newMoments[float32](outputs, rows, e.components), make([]float64, rows)}
	return t, e.eachRow(ctx, x, threads, func(i int, row *encoder.Row, b *block, r int) {
		t.doubts[i] = e.Inputs.Doubt(row)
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
		m.set(&t.moments, i, j, &n, c.Doubt*t.doubts[i])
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

// squaredError returns that of numeric target j's mean, summed over the rows.
func (t *Trial) squaredError(j int, c Calibration) (sum float64) {
	m := newMixture(t.e.components, t.e.Members[0].Outputs())
	n := t.e.noiseOf(j, c)
	for i := range t.moments.Rows {
		m.set(&t.moments, i, j, &n, 0)
		centre, _ := m.latent()
		mean := n.Decode(centre)
		if n.Log {
			mean, _, _ = m.exponentiated(&n)
		}
		sum += (mean - t.y.At(i, j)) * (mean - t.y.At(i, j))
	}
	return sum
}

// ErrorWeight keeps a model of the noise from buying density with accuracy: a
// nat is worth an RMSE that is 28% worse.
const ErrorWeight = 4

// ErrorLoss returns the charge for the RMSE of numeric targets on the trials' rows.
func ErrorLoss(trials []Trial, calibration []Calibration) (loss float64) {
	for j := range trials[0].e.Targets {
		var squares float64
		for i := range trials {
			squares += trials[i].squaredError(j, calibration[j])
		}
		rmse := math.Sqrt(scale.Finite(squares) / countRows(trials))
		loss += ErrorWeight * math.Log(rmse+math.SmallestNonzeroFloat64)
	}
	return loss
}

func countRows(trials []Trial) (rows float64) {
	for _, t := range trials {
		rows += float64(t.moments.Rows)
	}
	return rows
}

// Calibrate returns the calibration with the least loss on the trials' rows, and
// that loss for each row, summed over the targets. It is the negative log
// density, and a charge for intervals that do not hold 95%.
//
// The search halves its steps so many times: [Fine] for a model, and [Rough] to
// compare candidates.
func Calibrate(trials []Trial, halvings int) (best []Calibration, loss float64) {
	rows, e := countRows(trials), trials[0].e
	best = make([]Calibration, len(e.Calibration))
	for j := range best {
		prior := e.calibrationPrior(j)
		var least float64
		best[j], least = prior.descend(halvings, func(c Calibration) float64 {
			var sum, coverage float64
			for i := range trials {
				part, covered := trials[i].loss(j, c)
				sum += part
				coverage += covered / rows
			}
			if e.Likelihood().Normal {
				sum += rows * min(coverageWeight*(coverage-0.95)*(coverage-0.95), 1)
			}
			return sum + prior.penalty(c)
		})
		loss += (least - prior.penalty(best[j])) / rows
	}
	return best, loss
}

// The depths of Calibrate's search.
const (
	Rough = 2
	Fine  = 4
)

// A calibrationPrior holds the calibration near its start where rows are few.
type calibrationPrior struct {
	scaleSD, tailsSD, maxTails float64
	doubts                     bool // whether Doubt plays a part
}

func (e *Ensemble) calibrationPrior(j int) calibrationPrior {
	if e.Shares != nil {
		return calibrationPrior{scaleSD: 0.5, tailsSD: 0.1, maxTails: 0.5}
	}
	p := calibrationPrior{scaleSD: 2, tailsSD: 1, maxTails: 2, doubts: e.Inputs.HasEffects()}
	switch {
	case !e.Likelihood().Normal:
		p.maxTails = 0
	case e.Targets[j].Log: // the exponential of a heavy tail has a wild mean
		p.maxTails = 0.7
	}
	return p
}

func (p calibrationPrior) penalty(c Calibration) float64 {
	penalty := (c.Scale*c.Scale/(p.scaleSD*p.scaleSD) + c.Tails*c.Tails/(p.tailsSD*p.tailsSD)) / 2
	if p.doubts {
		penalty += math.Log(c.Doubt) * math.Log(c.Doubt) / 2
	}
	return penalty
}

// descend minimises f by compass search. Doubt moves by factors.
func (p calibrationPrior) descend(halvings int, f func(Calibration) float64) (at Calibration, least float64) {
	const leastDoubt, mostDoubt = 1.0 / 256, 4
	if p.doubts {
		at.Doubt = 1
	}
	least = f(at)
	seen := map[Calibration]bool{at: true}
	for halving := range halvings {
		size := math.Ldexp(1, -halving)
		steps := []Calibration{
			{Scale: size * p.scaleSD / 4}, {Scale: -size * p.scaleSD / 4},
			{Tails: size * p.tailsSD / 2}, {Tails: -size * p.tailsSD / 2},
			{Doubt: max(2*size, 1)}, {Doubt: -max(2*size, 1)},
		}
		for moved := true; moved; {
			moved = false
			for _, step := range steps {
				next := Calibration{
					Scale: at.Scale + step.Scale,
					Tails: min(max(at.Tails+step.Tails, 0), p.maxTails),
					Doubt: math.Ldexp(at.Doubt, int(step.Doubt)),
				}
				if seen[next] || math.Abs(next.Scale) > 20 || p.doubts && (next.Doubt < leastDoubt || next.Doubt > mostDoubt) {
					continue
				}
				seen[next] = true
				if value := f(next); value < least {
					at, least = next, value
					moved = true
				}
			}
		}
	}
	return at, least
}
