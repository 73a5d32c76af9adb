package effects

import "context"

// Sweeps through the columns. The effects are inputs to a better model, and more
// sweeps did not improve that.
const learnSweeps, refitSweeps = 8, 4

const leastNoise = 1e-6

// A solver finds the effects by coordinate descent, which costs by the non-zeros.
type solver struct {
	*Design
	stop func() error // once it fails, sweeps do nothing

	columnStarts, entryRows []int32
	entryValues             []float32

	noise  float64
	priors []float64 // of each term

	// The fit under way.
	weights   []float32 // of the rows: 0 for those left out
	masses    []float32 // of the columns: Σ weight·value²
	means     []float32
	residuals []float32 // of every row, left out or not
}

func newSolver(ctx context.Context, d *Design) *solver {
	s := &solver{Design: d, stop: ctx.Err, noise: 1}
	s.columnStarts, s.entryRows, s.entryValues = d.byColumns()
	s.priors = make([]float64, len(d.terms)-1)
	s.weights = make([]float32, d.rows())
	s.masses = make([]float32, d.width())
	return s
}

func (s *solver) column(c int) (rows []int32, values []float32) {
	from, to := s.columnStarts[c], s.columnStarts[c+1]
	return s.entryRows[from:to], s.entryValues[from:to]
}

// start begins a fit from zero that leaves out the given fold, or none for −1.
func (s *solver) start(fold int) {
	for i, own := range s.folds {
		s.weights[i] = s.counts[i]
		if int(own) == fold {
			s.weights[i] = 0
		}
	}
	for c := range s.masses {
		rows, values := s.column(c)
		var mass float32
		for p, i := range rows {
			mass += s.weights[i] * values[p] * values[p]
		}
		s.masses[c] = mass
	}
	s.means = make([]float32, s.width()*s.outputs)
	s.residuals = append(s.residuals[:0], s.targets...)
	s.centre(s.residuals)
}

// centre takes from each output its weighted mean, which a constant would explain.
func (s *solver) centre(values []float32) {
	for o := range s.outputs {
		var sum, total float64
		for i, w := range s.weights {
			sum += float64(w * values[i*s.outputs+o])
			total += float64(w)
		}
		mean := float32(sum / max(total, 1e-30))
		for i := range s.weights {
			values[i*s.outputs+o] -= mean
		}
	}
}

// shrinkage returns the ratio of the noise to a term's prior.
func (s *solver) shrinkage(t int) float32 { return float32(s.noise / s.priors[t]) }

// update moves each effect of a term to its best value given all others.
func (s *solver) update(t int) {
	if s.stop() != nil {
		return
	}
	for c := int(s.terms[t]); c < int(s.terms[t+1]); c++ {
		rows, values := s.column(c)
		mass := s.masses[c]
		for o := 0; o < s.outputs && mass > 0; o++ {
			mean, residuals := &s.means[c*s.outputs+o], s.residuals[o:]
			pull := mass * *mean
			for p, i := range rows {
				pull += s.weights[i] * values[p] * residuals[int(i)*s.outputs]
			}
			step := pull/(mass+s.shrinkage(t)) - *mean
			for p, i := range rows {
				residuals[int(i)*s.outputs] -= step * values[p]
			}
			*mean += step
		}
	}
}

// learn fits all rows, with the priors and the noise.
func (s *solver) learn() Model {
	s.start(-1)
	weight := s.weight()
	for t := range s.priors {
		var mass float64
		for _, m := range s.masses[s.terms[t]:s.terms[t+1]] {
			mass += float64(m)
		}
		s.priors[t] = weight / max(mass, 1e-30) / float64(len(s.priors)+3)
	}
	for range learnSweeps {
		var determined float64
		for t := range s.priors {
			s.update(t)
			determined += s.updatePrior(t)
		}
		s.centre(s.residuals)
		// The count takes no account of columns that overlap, and so may be too great.
		free := max(weight-determined, weight/4)
		s.noise = max(s.squares(s.residuals)/free, leastNoise)
	}
	m := Model{Means: s.means, Variances: make([]float32, s.width())}
	for t, prior := range s.priors {
		m.Priors = append(m.Priors, float32(prior))
		for c := int(s.terms[t]); c < int(s.terms[t+1]); c++ {
			m.Variances[c] = float32(s.noise) / (s.masses[c] + s.shrinkage(t))
		}
	}
	return m
}

// updatePrior learns a term's prior, and returns how many of its effects the data determine.
func (s *solver) updatePrior(t int) (determined float64) {
	var squares float64
	for c := int(s.terms[t]); c < int(s.terms[t+1]); c++ {
		var square float32
		for _, mean := range s.means[c*s.outputs:][:s.outputs] {
			square += mean * mean / float32(s.outputs)
		}
		precision := s.masses[c] + s.shrinkage(t)
		determined += float64(s.masses[c] / precision)
		squares += float64(square)
	}
	s.priors[t] = macKay(squares, determined)
	return determined
}

// macKay returns a term's prior by MacKay's rule: the sum of its squared effects over
// the number of them that the data determine.
func macKay(squares, determined float64) float64 { return max(squares/max(determined, 1e-9), 1e-12) }

// refit returns the means without one fold, under the priors that learn found.
func (s *solver) refit(fold int) []float32 {
	s.start(fold)
	for range refitSweeps {
		for t := range s.priors {
			s.update(t)
		}
		s.centre(s.residuals)
	}
	return s.means
}
