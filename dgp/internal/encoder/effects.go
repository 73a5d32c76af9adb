package encoder

import (
	"cmp"
	"math"
	"reflect"
	"slices"

	"gonum.org/v1/gonum/floats"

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
	add := e.adder(t, design.Add)
	for i := range block.Len() {
		add(&block, i)
	}
	return design
}

// adder returns a function that hands row i of a block to add, as the additive model takes it.
func (e *Encoder) adder(t Targets, add func(columns []int32, values, targets []float32, weight float64, fold int)) func(b *rows.Block[float64], i int) {
	y := make([]float32, t.Outputs)
	var r Row
	return func(b *rows.Block[float64], i int) {
		e.Scale(&r, rows.RowAt(b, i))
		e.listEntries(&r)
		t.Encode(y, b.Y.Row(i))
		add(r.columns, r.values, y, b.WeightAt(i), r.fold())
	}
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
		if !e.smooth(term) && gain > leastGain*float64(outputs) {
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

// smooth reports whether a term is one that the networks can learn for themselves:
// a number's slope, or its knots unless they are fine.
func (e *Encoder) smooth(term int) bool {
	if term >= numberTerms*len(e.Numbers) {
		return false
	}
	kind := term % numberTerms
	return kind == slopeTerm || kind == knotTerm && !e.fine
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
	sameNumber := func(a, b number) bool {
		return a.Input == b.Input && a.Period == b.Period && a.Harmonic == b.Harmonic &&
			slices.Equal(a.Knots, b.Knots) && slices.Equal(a.Values, b.Values)
	}
	return reflect.DeepEqual(e.Inputs, other.Inputs) && slices.Equal(e.terms, other.terms) &&
		slices.Equal(e.Words, other.Words) && slices.EqualFunc(e.Numbers, other.Numbers, sameNumber)
}

// Idle returns the numbers, among those that are inputs, of which a crossed fit
// found no effect, with their waves'.
func (e *Encoder) Idle(fit *effects.Fit) (idle []int) {
	const leastSign = 2 // nats
	gains := make([]float64, e.OwnNumbers())
	for i, n := range e.Numbers {
		gains[e.NumberOf(int(n.Input))] += floats.Sum(fit.Gains[numberTerms*i:][:numberTerms])
	}
	for i, gain := range gains {
		if gain < leastSign {
			idle = append(idle, i)
		}
	}
	return idle
}

// InputsOf returns the inputs of a network's first layer that a number feeds: its
// own, and any ramps.
func (e *Encoder) InputsOf(number int) (inputs []int) {
	first := e.Shared() + len(e.Direct)
	for _, n := range e.Numbers[:number] {
		first += max(len(n.Ramps)-1, 0)
	}
	for ramp := range max(len(e.Numbers[number].Ramps)-1, 0) {
		inputs = append(inputs, first+ramp)
	}
	return append(inputs, number)
}
