// Package effects fits an additive model with shrunken effects: a sparse linear
// regression whose columns are grouped into terms, such as the levels of one
// category. The effects of a term share a prior, whose scale is learned.
//
// A deep GP reads such a model's terms as inputs. So that they say no more of a
// training row's target than of a new row's, each is taken from a fit that left
// the row out.
package effects

import (
	"context"
	"slices"
)

// Folds is the number of fits that each leave some rows out.
const Folds = 5

// A Design is the rows that a model is fitted to.
type Design struct {
	terms   []int32 // where each term's columns start, and the last one's end
	outputs int

	starts  []int32 // of each row's entries
	columns []int32
	values  []float32
	targets []float32 // rows × outputs
	counts  []float32 // how many rows each counts as
	folds   []uint8
}

// NewDesign returns a design without rows. Term t has the columns from terms[t]
// up to terms[t+1].
func NewDesign(terms []int32, outputs int) *Design {
	return &Design{terms: terms, outputs: outputs, starts: []int32{0}}
}

// Add appends a row with its weight and its fold, below Folds. Its targets should have a mean of
// about 0 and a variance of about 1.
func (d *Design) Add(columns []int32, values, targets []float32, weight float64, fold int) {
	d.columns = append(d.columns, columns...)
	d.values = append(d.values, values...)
	d.starts = append(d.starts, int32(len(d.columns)))
	d.targets = append(d.targets, targets...)
	d.counts = append(d.counts, float32(weight))
	d.folds = append(d.folds, uint8(fold))
}

func (d *Design) rows() int  { return len(d.folds) }
func (d *Design) width() int { return int(d.terms[len(d.terms)-1]) }

// A Model is fitted effects. It never changes.
type Model struct {
	Means     []float32 // columns × outputs
	Variances []float32 // of each column's effects, a posteriori
	Priors    []float32 // each term's variance, which is that of an effect never seen
}

// A Fit is the model of all rows, and those that each leave one fold out.
type Fit struct {
	Model
	Without [Folds][]float32 // like Means

	// Noise is the variance of what the model leaves of a row that it has not seen.
	Noise float64

	// Gains holds what the log density of such rows would lose without each term.
	Gains []float64
}

// Fit learns the model of all rows. With crossed set, it also fits each fold. If ctx
// ends, the result is of no use.
func (d *Design) Fit(ctx context.Context, crossed bool) *Fit {
	s := newSolver(ctx, d)
	f := &Fit{Model: s.learn()}
	f.Noise = s.noise
	if !crossed {
		return f
	}
	residuals := make([]float32, len(d.targets))
	for fold := range Folds {
		f.Without[fold] = s.refit(fold)
		for i, own := range d.folds {
			if int(own) == fold {
				copy(residuals[i*d.outputs:][:d.outputs], s.residuals[i*d.outputs:])
			}
		}
	}
	f.Noise = max(d.squares(residuals)/d.weight(), leastNoise)
	f.Gains = s.gains(f, residuals)
	return f
}

// gains returns Fit.Gains, given each row's residuals under the fit without it.
func (s *solver) gains(f *Fit, residuals []float32) []float64 {
	gains := make([]float64, len(s.terms)-1)
	effect := make([]float32, len(residuals))
	for t := range gains {
		clear(effect)
		for c := int(s.terms[t]); c < int(s.terms[t+1]); c++ {
			rows, values := s.column(c)
			for p, i := range rows {
				for o, mean := range f.Without[s.folds[i]][c*s.outputs:][:s.outputs] {
					effect[int(i)*s.outputs+o] += values[p] * mean
				}
			}
		}
		s.centre(effect)
		for i, e := range effect {
			gains[t] += float64(s.counts[i/s.outputs]*e*(2*residuals[i]+e)) / (2 * f.Noise)
		}
	}
	return gains
}

// byColumns returns the design's entries column after column.
func (d *Design) byColumns() (starts, rows []int32, values []float32) {
	starts = make([]int32, d.width()+1)
	for _, c := range d.columns {
		starts[c+1]++
	}
	for c := range d.width() {
		starts[c+1] += starts[c]
	}
	next := slices.Clone(starts)
	rows = make([]int32, len(d.columns))
	values = make([]float32, len(d.columns))
	for i := range d.rows() {
		for p := d.starts[i]; p < d.starts[i+1]; p++ {
			c := d.columns[p]
			rows[next[c]] = int32(i)
			values[next[c]] = d.values[p]
			next[c]++
		}
	}
	return starts, rows, values
}

// weight returns the number of rows that the design counts as.
func (d *Design) weight() (total float64) {
	for _, count := range d.counts {
		total += float64(count)
	}
	return total
}

// squares returns the weighted sum over the rows of their mean squared residual.
func (d *Design) squares(residuals []float32) (sum float64) {
	for i, r := range residuals {
		sum += float64(d.counts[i/d.outputs] * r * r)
	}
	return sum / float64(d.outputs)
}
