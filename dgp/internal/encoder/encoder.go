// Package encoder turns a row of a table into the row that a deep GP's networks
// read.
//
// That row starts with dense values: the scaled numbers, and then the effects
// that an additive model finds in many-valued columns. Sparse entries follow, for
// the first layer alone: common levels, words or pixels, and the ramps between a
// number's knots.
package encoder

import (
	"slices"

	"github.com/arcgp/arcgp/dgp/internal/effects"
	"github.com/arcgp/arcgp/dgp/internal/rff"
	"github.com/arcgp/arcgp/internal/data/scale"
)

// An Encoder is one way to see a table's inputs. It never changes, and is safe for
// concurrent use.
type Encoder struct {
	*scale.Inputs // of every input
	layout
	model *effects.Model // nil if no effects are read

	// crossed, in an encoder for training, holds the means without each fold.
	crossed *[effects.Folds][]float32

	lines  []line  // by input; for sparse ones
	roles  []role  // by input
	terms  []int32 // where each term's columns start, and the last one's end
	termOf []int32 // by column
	fine   bool    // its knots are close enough for their effects to be read
	ramps  int     // of all numbers
}

// A layout is what an encoder has chosen. The model file holds it as JSON.
type layout struct {
	Numbers    []number   `json:"numbers"`
	Categories []category `json:"categories,omitempty"`
	Words      []int32    `json:"words,omitempty"` // sparse numbers that have effects

	// Direct lists the sparse inputs that are common enough for a row of Ω each.
	// Centres has the mean of those, and then of the ramps.
	Direct  []int32   `json:"direct,omitempty"`
	Centres []float32 `json:"centres,omitempty"`

	// The effects of the terms are summed into groups of Outputs dense values,
	// and multiplied by Gain. Groups has each term's, or −1; all go into the last.
	Outputs int     `json:"outputs,omitempty"`
	Groups  []int   `json:"groups,omitempty"`
	Gain    float32 `json:"gain,omitempty"`
}

// A category is a run of inputs, one for each level. It is one term.
type category struct {
	First  int32 `json:"first"`
	Levels int32 `json:"levels"`
}

// A role says where an input goes. Each field is an index, or −1.
type role struct {
	number int32
	direct int32
	column int32 // of the additive model
}

// Dense returns the encoder that has every input as a dense number, followed by
// any ramps that inputs has.
func Dense(inputs *scale.Inputs) *Encoder {
	e := &Encoder{Inputs: inputs}
	for j := range inputs.Len() {
		e.Numbers = append(e.Numbers, number{Input: int32(j)})
	}
	e.index()
	return e
}

// index derives the tables that encoding looks things up in.
func (e *Encoder) index() {
	e.roles = slices.Repeat([]role{{-1, -1, -1}}, e.Len())
	e.terms = []int32{0}
	e.termOf = nil
	e.ramps = 0
	addTerm := func(columns int) {
		term := int32(len(e.terms) - 1)
		e.termOf = append(e.termOf, slices.Repeat([]int32{term}, columns)...)
		e.terms = append(e.terms, int32(len(e.termOf)))
	}
	for i, n := range e.Numbers {
		if !n.wave() {
			e.roles[n.Input].number = int32(i)
		}
		addTerm(1)
		addTerm(len(n.Knots))
		addTerm(len(n.Values))
		e.ramps += max(len(n.Ramps)-1, 0)
	}
	for _, c := range e.Categories {
		for level := range c.Levels {
			e.roles[c.First+level].column = int32(len(e.termOf)) + level
		}
		addTerm(int(c.Levels))
	}
	for i, input := range e.Words {
		e.roles[input].column = int32(len(e.termOf) + i)
	}
	addTerm(len(e.Words))
	for i, input := range e.Direct {
		e.roles[input].direct = int32(i)
	}
	e.lines = e.sparseLines()
}

// Widened returns the same encoder, with ranges that also cover [lo, hi].
func (e *Encoder) Widened(lo, hi []float64) *Encoder {
	wide := e.clone()
	wide.Inputs = e.Inputs.Widened(lo, hi)
	for i, n := range wide.Numbers {
		if n.Range != nil {
			wide.Numbers[i].Range = &[2]float64{min(n.Range[0], lo[n.Input]), max(n.Range[1], hi[n.Input])}
		}
	}
	return wide
}

// clone returns a copy of e whose numbers may be changed.
func (e *Encoder) clone() *Encoder {
	c := *e
	c.Numbers = slices.Clone(e.Numbers)
	return &c
}

// denseRamps returns the number of ramps that are dense values.
func (e *Encoder) denseRamps() int { return e.Inputs.Width() - e.Len() }

// groups returns the number of groups of effects.
func (e *Encoder) groups() int {
	if e.model == nil {
		return 0
	}
	return slices.Max(e.Groups) + 2
}

// Shared returns the number of values, at the start of a row, that any layer may read.
func (e *Encoder) Shared() int { return len(e.Numbers) + e.groups()*e.Outputs }

// Columns returns the number of dense inputs and categories: about what the user
// would count as columns.
func (e *Encoder) Columns() int { return e.OwnNumbers() + len(e.Categories) }

// Shape sets the inputs of a network that reads these rows, with or without the ramps.
func (e *Encoder) Shape(s *rff.Spec, ramps bool) {
	s.Extra, s.NonZeros = 0, 0
	s.Sparse, s.Centre = nil, nil
	if len(e.Direct) > 0 {
		s.Sparse = []rff.SparseBlock{{Inputs: len(e.Direct)}}
		s.Extra = len(e.Direct)
	}
	for _, n := range e.Numbers {
		if ramps && n.Ramps != nil {
			s.Sparse = append(s.Sparse, rff.SparseBlock{Inputs: len(n.Ramps) - 1, Chain: true})
			s.Extra += len(n.Ramps) - 1
			s.NonZeros += 2
		}
	}
	if e.Centres != nil && s.Extra > 0 {
		s.Centre = e.Centres[:s.Extra]
	}
	if ramps {
		s.Extra += e.denseRamps()
	}
	s.Inputs = e.Shared() + s.Extra
}

// Width returns the length of an encoded row, where no row of the table has more
// than the given non-zeros.
func (e *Encoder) Width(nonZeros int) int {
	entries := min(len(e.Direct), nonZeros)
	for _, n := range e.Numbers {
		entries += min(len(n.Ramps), 2)
	}
	if len(e.Direct)+e.ramps == 0 {
		return e.Shared() + e.denseRamps()
	}
	return e.Shared() + 1 + 2*entries
}
