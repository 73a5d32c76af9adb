package schema

import (
	"errors"
	"fmt"
	"slices"

	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/data/table"
)

// This file is frozen. It makes of a table exactly what the writers of model format
// 1 made, whose checkpoints know their data by a digest of these values. That also
// rests on tally, and on the order that levelsOf gives.

// narrowLevels is the most levels that a category has in a narrow schema.
const narrowLevels = 100

// narrowTally returns how many words to count in each of so many columns.
func narrowTally(columns int) int { return min(max(1<<18/columns, 4*narrowLevels), 4*maxClasses) }

// narrowCategory sets the levels of an input from its words, the commonest first, or
// says why it is left out.
func (s *survey) narrowCategory(c *Column, words []counted, missing int, often bool) (reason string) {
	p := &s.columns[c.Index]
	if often {
		words = slices.Insert(words, 0, counted{"", missing})
	}
	present := s.rows - missing
	total := s.rows
	if !often {
		total = present
	}
	all := len(words)
	c.Others = all > narrowLevels || p.words.lossy
	if c.Others {
		words = words[:min(all, narrowLevels)]
	}
	repeated := 0
	for _, w := range words {
		if w.n > 1 && w.word != "" {
			repeated += w.n
		}
	}
	few := 5
	if c.Others {
		few = 50
	}
	switch {
	case len(words) == 0 || p.role == guessed && (present > 2 || often) && few*repeated < present:
		return hardlyRepeat
	case len(words) == 1 && !c.Others:
		return "the same word in every row"
	case c.Others && p.role == guessed:
		words = slices.DeleteFunc(words, func(w counted) bool { return w.n == 1 })
	}
	c.Levels = levelsOf(words, total)
	return ""
}

// narrowNotice tells of a narrow category with rarer levels than it tells apart.
func (s *survey) narrowNotice(c *Column) string {
	return fmt.Sprintf("%s has many values: the %d commonest are told apart, and the rest count as one", table.Quote(s.names[c.Index]), len(c.Levels))
}

// A Narrowing derives the narrow encoding of a table, which suits methods that
// multiply every input, from the full one. They differ only in some categories. For
// each of those that it keeps, a row needs a code beside its full encoding.
type Narrowing struct {
	// Schema is the narrow one, unless Err says why there is none.
	Schema *Schema
	Err    error

	// Notices tell what it makes of the categories that differ.
	Notices []string

	coded []codedInput
	moves []int32 // the narrow place of each full input, or -1
}

// codedInput is a category's index among the Inputs of either schema.
type codedInput struct{ full, narrow int }

// narrowing returns nil if the narrow schema is full itself.
func (s *survey) narrowing(full *Schema) *Narrowing {
	if len(s.narrowed) == 0 {
		return nil
	}
	narrow := *full
	narrow.Inputs = nil
	narrow.Targets = slices.Clone(full.Targets)
	n := &Narrowing{Schema: &narrow, moves: slices.Repeat([]int32{-1}, full.Width())}
	var leftOut []int
	next := 0
	for i, c := range full.Inputs {
		own, differs := s.narrowed[c.Index]
		switch {
		case !differs:
			for k := range c.Width() {
				n.moves[c.first+k] = int32(next + k)
			}
		case own.Levels == nil:
			leftOut = append(leftOut, c.Index)
			continue
		default:
			c = own
			n.coded = append(n.coded, codedInput{full: i, narrow: len(narrow.Inputs)})
			n.Notices = append(n.Notices, s.narrowNotice(&c))
		}
		narrow.Inputs = append(narrow.Inputs, c)
		next += c.Width()
	}
	if leftOut != nil {
		n.Notices = append(n.Notices, fmt.Sprintf("left out %s: %s", s.list(leftOut), hardlyRepeat))
	}
	if len(narrow.Inputs) == 0 {
		return &Narrowing{Err: errors.New("no column is left as an input"), Notices: n.Notices}
	}
	if err := narrow.Prepare(); err != nil {
		return &Narrowing{Err: err}
	}
	return n
}

// CheckNarrow reports whether s has too many inputs to be multiplied out.
func (s *Schema) CheckNarrow() error {
	if n := s.Width(); n > table.MaxColumns {
		return fmt.Errorf("the columns encode to %d inputs, and the limit for this method is %d", n, table.MaxColumns)
	}
	return nil
}

// Codes returns the number of codes that a row needs. n may be nil.
func (n *Narrowing) Codes() int {
	if n == nil {
		return 0
	}
	return len(n.coded)
}

// Code writes the codes of the row that e, an encoder of the full schema, is on.
func (n *Narrowing) Code(codes []float64, e *Encoder) {
	for k, input := range n.coded {
		word, present := e.word(e.inputs[input.full])
		c := &n.Schema.Inputs[input.narrow]
		codes[k] = float64(c.code(c.level(word), present))
	}
}

// Inputs describes each narrow input, with the gaps that e has met.
func (n *Narrowing) Inputs(e *Encoder) []rows.Input { return e.describe(n.Schema) }

// Recode writes a row's narrow inputs to x, given its full ones and its codes.
func (n *Narrowing) Recode(x []float64, full rows.Row, codes []float64) {
	clear(x)
	for j, v := range full.Value {
		if full.Index != nil {
			j = int(full.Index[j])
		}
		if to := n.moves[j]; to >= 0 {
			x[to] = v
		}
	}
	for k, input := range n.coded {
		for j, v := range n.Schema.Inputs[input.narrow].inputsOf(int(codes[k])) {
			x[j] = v
		}
	}
}
