package effects

import (
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A Sweep refits some terms of a model on rows that are too many to hold, in one
// pass. A sample fixes the other terms well enough, but not one with many levels.
//
// Each row updates the effects that it has, as a Kalman filter would that took
// them to be independent. What the rows say of an effect is then kept apart from
// its prior, so that ranks can add theirs up, and the prior can be learned anew.
type Sweep struct {
	terms   []int32
	outputs int
	sampled *Fit
	swept   []bool // by term
	termOf  []int32
	priors  []float64 // by term, during the pass

	filters []filter // without each fold, if the fit is crossed, and last that of all rows
	gains   []float64
	effects []float32 // room for a row's, by term and output
}

// A filter is one model's running estimate.
type filter struct {
	means, variances []float32
	constant         []float32 // by output
	weight           float32   // of the rows so far
}

// leastPrior, times the noise, is the prior with which a term enters a sweep. A
// sample in which few levels repeat may have found none.
const leastPrior = 0.03

// NewSweep returns the sweep that improves the given terms of a fit to a design's sample.
func (d *Design) NewSweep(sampled *Fit, terms []int) *Sweep {
	s := &Sweep{terms: d.terms, outputs: d.outputs, sampled: sampled}
	s.swept = make([]bool, len(sampled.Priors))
	s.priors = make([]float64, len(sampled.Priors))
	s.gains = make([]float64, len(sampled.Priors))
	s.effects = make([]float32, len(sampled.Priors)*d.outputs)
	for t := range s.swept {
		s.termOf = append(s.termOf, slices.Repeat([]int32{int32(t)}, int(d.terms[t+1]-d.terms[t]))...)
	}
	for _, t := range terms {
		s.swept[t] = true
		s.priors[t] = max(float64(sampled.Priors[t]), leastPrior*sampled.Noise)
	}
	for _, means := range append(slices.Clone(sampled.Without[:]), sampled.Means) {
		if means == nil {
			continue
		}
		f := filter{means: slices.Clone(means), variances: make([]float32, d.width()), constant: make([]float32, d.outputs)}
		for c, t := range s.termOf {
			if s.swept[t] {
				clear(f.means[c*d.outputs:][:d.outputs])
				f.variances[c] = float32(s.priors[t])
			}
		}
		s.filters = append(s.filters, f)
	}
	return s
}

// Add takes in a row, as [Design.Add] does.
func (s *Sweep) Add(columns []int32, values, targets []float32, weight float64, fold int) {
	for k := range s.filters {
		if len(s.filters) > 1 && k == fold {
			s.score(&s.filters[k], columns, values, targets, weight)
		} else {
			s.update(&s.filters[k], columns, values, targets, float32(weight))
		}
	}
}

func (s *Sweep) residual(f *filter, columns []int32, values, targets []float32, o int) float32 {
	r := targets[o] - f.constant[o]
	for p, c := range columns {
		r -= values[p] * f.means[int(c)*s.outputs+o]
	}
	return r
}

func (s *Sweep) update(f *filter, columns []int32, values, targets []float32, weight float32) {
	variance := float32(s.sampled.Noise) / weight
	for p, c := range columns {
		variance += values[p] * values[p] * f.variances[c]
	}
	f.weight += weight
	for o := range s.outputs {
		r := s.residual(f, columns, values, targets, o)
		f.constant[o] += r * weight / f.weight
		for p, c := range columns {
			f.means[int(c)*s.outputs+o] += r * values[p] * f.variances[c] / variance
		}
	}
	for p, c := range columns {
		f.variances[c] *= 1 - values[p]*values[p]*f.variances[c]/variance
	}
}

// score adds to the gains, by a filter that leaves the row out.
func (s *Sweep) score(f *filter, columns []int32, values, targets []float32, weight float64) {
	clear(s.effects)
	for p, c := range columns {
		for o := range s.outputs {
			s.effects[int(s.termOf[c])*s.outputs+o] += values[p] * f.means[int(c)*s.outputs+o]
		}
	}
	for o := range s.outputs {
		r := s.residual(f, columns, values, targets, o)
		for t := range s.gains {
			e := s.effects[t*s.outputs+o]
			s.gains[t] += weight * float64(e*(2*r+e)) / (2 * s.sampled.Noise)
		}
	}
}

// Finish returns the improved fit. sum adds up its argument over all ranks, each
// of which has swept its own rows.
func (s *Sweep) Finish(sum func([]float64) error) (*Fit, error) {
	fit := &Fit{Noise: s.sampled.Noise, Gains: slices.Clone(s.sampled.Gains)}
	fit.Priors, fit.Variances = slices.Clone(s.sampled.Priors), slices.Clone(s.sampled.Variances)
	if err := sum(s.gains); err != nil {
		return nil, err
	}
	for k := len(s.filters) - 1; k >= 0; k-- { // all rows first, which set the priors
		whole := k == len(s.filters)-1
		f := &s.filters[k]
		for t, swept := range s.swept {
			if !swept {
				continue
			}
			e := s.evidence(f, t)
			if err := sum(e.values); err != nil {
				return nil, err
			}
			if whole {
				fit.Priors[t] = float32(e.prior(s.priors[t]))
			}
			e.posterior(f.means[int(s.terms[t])*s.outputs:], f.variances[s.terms[t]:], float64(fit.Priors[t]))
			if whole {
				copy(fit.Variances[s.terms[t]:s.terms[t+1]], f.variances[s.terms[t]:])
			}
			if fit.Gains != nil {
				fit.Gains[t] = s.gains[t]
			}
		}
		if whole {
			fit.Means = f.means
		} else {
			fit.Without[k] = f.means
		}
	}
	return fit, nil
}

// evidence is what rows say of a term's effects, whatever their prior. For each
// column it has a precision, and then that times the mean of each output.
type evidence struct {
	values  []float64
	outputs int
}

func (s *Sweep) evidence(f *filter, t int) evidence {
	e := evidence{outputs: s.outputs}
	for c := int(s.terms[t]); c < int(s.terms[t+1]); c++ {
		precision := 1 / max(float64(f.variances[c]), 1e-30)
		e.values = append(e.values, max(precision-1/s.priors[t], 0))
		for _, mean := range f.means[c*s.outputs:][:s.outputs] {
			e.values = append(e.values, precision*float64(mean))
		}
	}
	return e
}

// prior returns the variance that MacKay's rule leads to from a first guess.
func (e evidence) prior(variance float64) float64 {
	for range learnSweeps {
		var squares, determined float64
		for column := range slices.Chunk(e.values, 1+e.outputs) {
			precision := column[0] + 1/variance
			squares += floats.Dot(column[1:], column[1:]) / (precision * precision) / float64(e.outputs)
			determined += column[0] / precision
		}
		variance = macKay(squares, determined)
	}
	return variance
}

func (e evidence) posterior(means, variances []float32, prior float64) {
	for c := range len(e.values) / (1 + e.outputs) {
		column := e.values[c*(1+e.outputs):]
		precision := column[0] + 1/prior
		variances[c] = float32(1 / precision)
		for o := range e.outputs {
			means[c*e.outputs+o] = float32(column[1+o] / precision)
		}
	}
}
