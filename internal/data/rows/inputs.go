package rows

import (
	"slices"

	"github.com/arcgp/arcgp/internal/words"
)

// An Input describes one column of the inputs. A column of the user's table may
// give several, which stand together.
type Input struct {
	Column int    // numbers the user's columns that are in use, from 0
	Name   string // of that column, if it has one
	Kind   Kind
	Level  string // of a category; the empty one stands for a missing value

	// Gaps is the number of rows in which the user's column has no value, over
	// the whole table and all ranks. The inputs hold a stand-in there.
	Gaps int

	Log   bool // it is to be modelled on a log scale, and is positive
	Order bool // the column is the rows' order
	Group bool // the column is one of those that make the rows' groups
}

// Kind is what an input holds.
type Kind int

// The kinds of input.
const (
	Number Kind = iota
	Date        // seconds since 1970, UTC
	Clock       // seconds since midnight, or of a duration
	Level       // 1 in the rows where a category has this level
	Gap         // 1 in the rows where the input before it is a stand-in
)

// String returns the kind's name in lower case.
func (k Kind) String() string { return words.Name(k, "number", "date", "clock", "level", "gap") }

// Described returns s with a description of each input. It panics if their
// number is wrong.
func (s *Source) Described(inputs []Input) *Source {
	if len(inputs) != s.inputs {
		panic("rows: the descriptions do not match the inputs")
	}
	described := *s
	described.descriptions = inputs
	described.cache = new(derived) // its dense form has the old ones
	return &described
}

// Inputs describes each input. Unless the table was described, they are unnamed
// numbers without gaps. Callers share the result and must not change it.
func (s *Source) Inputs() []Input {
	if s.descriptions != nil {
		return s.descriptions
	}
	inputs := make([]Input, s.inputs)
	for j := range inputs {
		inputs[j].Column = j
	}
	return inputs
}

// MarkOrder returns s with the first input that repeats the rows' order marked as that
// order, if there is one. The first rows decide.
func (s *Source) MarkOrder() *Source {
	if s.Err() != nil || !s.Ordered() {
		return s
	}
	var b Block[float64]
	dense := s.Densified()
	if dense.fill(&b, 0, min(s.LocalRows(), dense.blockRows())) != nil {
		return s // and the first pass reports it
	}
	for j := range s.inputs {
		same := 0
		for same < b.Len() && b.X.Row(same)[j] == b.Order[same] {
			same++
		}
		if same == b.Len() {
			inputs := slices.Clone(s.Inputs())
			inputs[j].Order = true
			return s.Described(inputs)
		}
	}
	return s
}
