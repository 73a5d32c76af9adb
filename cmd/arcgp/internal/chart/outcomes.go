package chart

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/gp"
)

// Outcomes gathers predictions beside the true values. Its memory does not grow
// with the rows: it counts all of them, and keeps an even sample to draw from.
type Outcomes struct {
	targets, classes []string

	rows    int
	covered []int          // by target, rows within their 95% interval
	scored  []int          // by target, rows that have it
	counts  map[[2]int]int // by actual and predicted class
	sample  []outcome      // in random order, so that any prefix is a sample too
	random  *rand.Rand
}

// An outcome is one row.
type outcome struct {
	input  float64    // the first one
	values []estimate // by target; regression only

	confidence float64 // probability of the predicted class
	correct    bool
}

type estimate struct{ actual, mean, sd, lower, upper float64 }

const maxSample = 20_000

// NewOutcomes prepares for predictions of the named targets. For regression,
// classes is nil.
func NewOutcomes(targets, classes []string) *Outcomes {
	return &Outcomes{
		targets: targets, classes: classes,
		scored: make([]int, len(targets)), covered: make([]int, len(targets)), counts: map[[2]int]int{},
		random: rand.New(rand.NewPCG(1, 1)),
	}
}

// Add takes the prediction p at the inputs x, whose true targets are y.
func (o *Outcomes) Add(p *gp.Prediction, x, y mat.Matrix) {
	rows, _ := y.Dims()
	for i := range rows {
		row := outcome{input: x.At(i, 0)}
		if o.classes != nil {
			probabilities := p.Probabilities.RawRowView(i)
			actual := int(y.At(i, 0))
			predicted := floats.MaxIdx(probabilities)
			o.counts[[2]int{actual, predicted}]++
			row.confidence = probabilities[predicted]
			row.correct = actual == predicted
		} else {
			for j := range min(len(o.targets), maxTargets) {
				e := estimate{y.At(i, j), p.Mean.At(i, j), p.SD.At(i, j), p.Lower95.At(i, j), p.Upper95.At(i, j)}
				if !math.IsNaN(e.actual) {
					o.scored[j]++
				}
				if e.lower <= e.actual && e.actual <= e.upper {
					o.covered[j]++
				}
				row.values = append(row.values, e)
			}
		}
		o.keep(row)
	}
}

// keep is one step of a Fisher–Yates shuffle of which only the front is stored.
func (o *Outcomes) keep(row outcome) {
	o.rows++
	at := o.random.IntN(o.rows)
	if len(o.sample) < maxSample {
		o.sample = append(o.sample, row)
		o.sample[o.rows-1] = o.sample[at]
	}
	if at < maxSample {
		o.sample[at] = row
	}
}

// InputRange returns the range of the first input over the rows to be drawn.
func (o *Outcomes) InputRange() (low, high float64) {
	for i, row := range o.shown(maxBandDots) {
		if i == 0 {
			low, high = row.input, row.input
		}
		low, high = min(low, row.input), max(high, row.input)
	}
	return low, high
}

func (o *Outcomes) shown(limit int) []outcome { return o.sample[:min(len(o.sample), limit)] }

// having returns up to limit rows of the sample that have a numeric target.
func (o *Outcomes) having(target, limit int) (rows []outcome) {
	for _, row := range o.sample {
		if len(rows) < limit && !math.IsNaN(row.values[target].actual) {
			rows = append(rows, row)
		}
	}
	return rows
}
