package ensemble

import (
	"context"
	"math"

	"github.com/arcgp/arcgp/dgp/internal/encoder"
	"github.com/arcgp/arcgp/dgp/internal/rff"
	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/data/scale"
)

// A Trial is what an ensemble makes of rows that it was not trained on.
type Trial struct {
	e       *Ensemble
	rows    rows.Block[float64]
	moments rff.Moments[float32]
	extras  [][]extra // by row and target
}

// Try takes held-out rows through the ensemble.
func (e *Ensemble) Try(ctx context.Context, heldOut rows.Block[float64], threads int) (Trial, error) {
	e.ready()
	n, outputs := heldOut.Len(), e.Members[0].Outputs()
	t := Trial{e: e, rows: heldOut, moments: newMoments[float32](outputs, n, e.components), extras: make([][]extra, n)}
	err := e.eachRow(ctx, rows.Inputs(heldOut), threads, func(i int, row *encoder.Row, b *block, r int) {
		for o := range outputs {
			mean, variance := t.moments.At(o, i)
			fromMean, fromVariance := b.moments.At(o, r)
			copy(mean, fromMean)
			copy(variance, fromVariance)
		}
		for j := range e.Targets {
			x := e.extraOf(row, j)
			if e.Trend != nil {
				sd, _ := e.trendSD(e.time(row), j, 1)
				x.horizon = sd * sd
			}
			t.extras[i] = append(t.extras[i], x)
		}
	})
	return t, err
}

// each calls visit with the weight, the value and the distribution of numeric
// target j at each row that has it.
func (t *Trial) each(j int, c Calibration, visit func(weight, y float64, d distribution)) {
	m := newMixture(t.e.components, t.e.Members[0].Outputs())
	n := t.e.noiseOf(j, c)
	for i := range t.moments.Rows {
		y := t.rows.Y.Row(i)[j]
		if math.IsNaN(y) {
			continue
		}
		unknown := t.extras[i][j].variance(c)
		visit(t.rows.WeightAt(i), y, m.distribution(&t.moments, i, j, &n, unknown))
	}
}

// A tally sums over weighted rows.
type tally struct{ rows, weight, loss, covered float64 }

// add takes in the negative log density of target j. For a mixture of Gaussians it
// also counts the rows within their 95% intervals.
func (sums *tally) add(t *Trial, j int, c Calibration) {
	if t.e.Shares == nil {
		t.each(j, c, func(weight, y float64, d distribution) {
			density, slope := d.logDensity(y)
			sums.rows++
			sums.weight += weight
			sums.loss -= weight * max(density, slope-wildLoss)
			if t.e.Likelihood().Normal {
				sums.covered += weight * d.covers(y)
			}
		})
		return
	}
	m := newMixture(t.e.components, t.e.Members[0].Outputs())
	p := make([]float64, len(t.e.Shares))
	for i := range t.moments.Rows {
		m.classify(p, &t.moments, i, c, t.e.Shares, 0)
		sums.rows++
		sums.weight += t.rows.WeightAt(i)
		sums.loss -= t.rows.WeightAt(i) * math.Log(p[int(t.rows.Y.Row(i)[0])])
	}
}

// wildLoss is the most that one row can count, so that a typing error in a
// held-out target does not set the width of every interval.
const wildLoss = 200

// coverageWeight makes intervals that hold 92% or 98% of the rows, not 95%, cost
// a tenth of a nat a row. The density alone cares little for the interval.
const coverageWeight = 110

// ErrorWeight keeps a model of the noise from buying density with accuracy: a
// nat is worth an RMSE that is 28% worse.
const ErrorWeight = 4

// ErrorLoss returns the charge for the RMSE of numeric targets on the trials' rows.
func ErrorLoss(trials []Trial, calibration []Calibration) (loss float64) {
	for j := range trials[0].e.Targets {
		var squares, total float64
		unit := magnitude(trials, j)
		for i := range trials {
			trials[i].each(j, calibration[j], func(weight, y float64, d distribution) {
				mean, _, _ := d.moments()
				miss := (mean - y) / unit
				squares += weight * miss * miss
				total += weight
			})
		}
		rmse := scale.Finite(unit * math.Sqrt(scale.Finite(squares)/max(total, 1e-300)))
		loss += ErrorWeight * math.Log(rmse+math.SmallestNonzeroFloat64)
	}
	return loss
}

// magnitude returns a power of two near the largest value of target j. In that unit its
// squares neither overflow nor vanish.
func magnitude(trials []Trial, j int) float64 {
	var largest float64
	for _, t := range trials {
		for i := range t.rows.Len() {
			size := math.Abs(t.rows.Y.Row(i)[j])
			if size > largest { // which a missing target is not
				largest = size
			}
		}
	}
	_, exponent := math.Frexp(largest)
	return math.Ldexp(0.5, exponent)
}

// Calibrate returns the calibration with the least loss on the trials' rows, and
// that loss for each row, summed over the targets. It is the negative log
// density, and a charge for intervals that do not hold 95%. penalty is what the
// calibration's prior charges beside it.
//
// If ctx ends, the search stops where it is.
func Calibrate(ctx context.Context, trials []Trial, s Search) (best []Calibration, loss, penalty float64) {
	e := trials[0].e
	best = make([]Calibration, len(e.Calibration))
	for j := range best {
		prior := newPrior(trials, j, s)
		var rows, least float64
		best[j], least = prior.descend(ctx, s.Halvings, func(c Calibration) float64 {
			var sums tally
			for i := range trials {
				sums.add(&trials[i], j, c)
			}
			rows = sums.rows
			if rows == 0 {
				return prior.penalty(c)
			}
			mean := sums.loss / sums.weight
			if e.Likelihood().Normal {
				miss := sums.covered/sums.weight - 0.95
				mean += min(coverageWeight*miss*miss, 1)
			}
			return rows*mean + prior.penalty(c)
		})
		loss += (least - prior.penalty(best[j])) / max(rows, 1)
		penalty += prior.penalty(best[j]) / max(rows, 1)
	}
	return best, loss, penalty
}

// A Search says how far Calibrate goes.
type Search struct {
	Halvings int  // of its steps
	Tilts    bool // whether it lets the noise's calibration differ by row
}

// Rough is the search by which to compare candidates, and Fine that for a model.
var (
	Rough = Search{Halvings: 2}
	Fine  = Search{Halvings: 4, Tilts: true}
)
