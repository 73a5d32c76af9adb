package encoder

import (
	"cmp"
	"math"
	"reflect"
	"slices"

	"github.com/arcgp/arcgp/dgp/internal/effects"
	"github.com/arcgp/arcgp/internal/data/rows"
)

// Targets is what an additive model is fitted to: Outputs numbers for each row,
// with a mean of about 0 and a variance of about 1.
type Targets struct {
	Outputs int
	Encode  func(dst []float32, y []float64)
}

// Design returns the rows of a block as the additive model takes them.
func (e *Encoder) Design(block rows.Block[float64], t Targets) *effects.Design {
	design := effects.NewDesign(e.terms, t.Outputs)
	x, y := rows.Inputs(block), make([]float32, t.Outputs)
	var reader rows.MatrixReader
	var r Row
	for i := range block.Len() {
		e.read(&r, reader.Row(x, i), false, true)
		t.Encode(y, block.Y.Row(i))
		design.Add(r.columns, r.values, y, r.fold())
	}
	return design
}

// HasTerms reports whether an additive model could find more than a straight line.
func (e *Encoder) HasTerms() bool { return len(e.termOf) > len(e.Numbers) }

const (
	leastGain   = 4   // nats over all rows and for each output, for a term to be read
	mostEffects = 48  // dense values
	effectScale = 0.7 // of an effect as large as the additive model's noise
)

// Reading returns the encoder that reads the levels, words and single values that
// did most in a crossed fit, or e itself if none did much. It has no model until
// [Encoder.With] gives it one.
func (e *Encoder) Reading(fit *effects.Fit, outputs int) *Encoder {
	var telling []int
	for term, gain := range fit.Gains {
		smooth := term < numberTerms*len(e.Numbers) && term%numberTerms != valueTerm
		if !smooth && gain > leastGain*float64(outputs) {
			telling = append(telling, term)
		}
	}
	if telling == nil {
		return e
	}
	slices.SortStableFunc(telling, func(a, b int) int { return cmp.Compare(fit.Gains[b], fit.Gains[a]) })
	reading := *e
	reading.Outputs = outputs
	reading.Gain = float32(effectScale / math.Sqrt(max(fit.Noise, 0.01)))
	reading.Groups = slices.Repeat([]int{-1}, len(fit.Gains))
	for group, term := range telling[:min(len(telling), max(1, mostEffects/outputs))] {
		reading.Groups[term] = group
	}
	return &reading
}

// HasEffects reports whether the encoder reads an additive model.
func (e *Encoder) HasEffects() bool { return e.Groups != nil }

// With returns the encoder of new rows under a fit.
func (e *Encoder) With(fit *effects.Fit) *Encoder {
	with := *e
	model := fit.Model
	with.model, with.crossed = &model, nil
	return &with
}

// Crossed returns the encoder of the rows that a crossed fit was made on.
func (e *Encoder) Crossed(fit *effects.Fit) *Encoder {
	crossed := e.With(fit)
	crossed.crossed = &fit.Without
	return crossed
}

// SameTerms reports whether two encoders give an additive model the same entries.
func (e *Encoder) SameTerms(other *Encoder) bool {
	return reflect.DeepEqual(e.Inputs, other.Inputs) && slices.Equal(e.terms, other.terms) && slices.Equal(e.Words, other.Words) &&
		slices.EqualFunc(e.Numbers, other.Numbers, func(a, b number) bool {
			return a.Input == b.Input && slices.Equal(a.Knots, b.Knots) && slices.Equal(a.Values, b.Values)
		})
}
