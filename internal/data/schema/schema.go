// Package schema decides what the columns of a table mean, and turns its rows
// into the numbers that a model takes.
//
// [Infer] passes over the training data to find each column's kind, its levels
// and the value that stands in for a missing one. An [Encoder] then applies the
// schema to that data or any other. Numbers keep their values: scaling them is
// the model's business.
//
// The schema tells apart every level of a category that repeats. Methods that cannot
// afford an input for each get a [Narrowing] of it.
package schema

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/arcgp/arcgp/internal/data/table"
	"github.com/arcgp/arcgp/internal/words/fault"
)

// Limits on what a table may encode to.
const (
	maxClasses = 1000
	maxLevels  = 2_000_000 // of a category, with inputs of their own
	maxInputs  = 4_000_000
)

// Kind is what a column holds.
type Kind string

// The kinds of column.
const (
	Number   Kind = "number"
	Date     Kind = "date"  // seconds since 1970, UTC
	Clock    Kind = "clock" // seconds since midnight, or of a duration
	Category Kind = "category"
)

// Schema describes the training table. It is stored in model files as JSON, and
// is safe for concurrent use once Prepare has returned.
type Schema struct {
	Names      []string `json:"columns"`           // all of them, used or not
	Named      bool     `json:"header"`            // Names come from a header
	Labels     int      `json:"labels,omitempty"`  // how many of the last Names come from a file of labels
	Missing    []string `json:"missing,omitempty"` // as in table.Format
	NotMissing []string `json:"not_missing,omitempty"`
	Inputs     []Column `json:"inputs"`
	Targets    []Column `json:"targets"`
	Annotations

	// AllDigits says that levels too long for a float64 were told apart in every format.
	AllDigits bool `json:"all_digits,omitempty"`
}

// Column is an input or a target.
type Column struct {
	Index int         `json:"column"` // in Schema.Names
	Kind  Kind        `json:"kind"`
	Unit  string      `json:"unit,omitempty"` // written beside the numbers
	Style table.Style `json:"style,omitzero"`

	Log bool `json:"log,omitempty"` // it is modelled on a log scale, and must be positive

	// Fill stands in for a missing value. If Flag is set, a second input tells
	// where it did.
	Fill float64 `json:"fill,omitempty"`
	Flag bool    `json:"flag,omitempty"`

	// Plausible, if set, holds the bounds beyond which a value in the training
	// data is taken for a missing one.
	Plausible *[2]float64 `json:"plausible,omitempty"`

	// Levels are a category's values, or a target's classes. If Others is set,
	// rarer ones were seen too.
	Levels []Level `json:"levels,omitempty"`
	Others bool    `json:"others,omitempty"`

	first        int            // of its inputs, among those of the row
	plain        bool           // a number is encoded as itself, and no more
	exact, loose map[string]int // index in Levels
}

// Level is one value of a category. The empty name stands for a missing value.
type Level struct {
	Name  string  `json:"name"`
	Share float64 `json:"share"` // of the training rows
}

// Width returns the number of inputs that the column encodes to. Two levels
// need one input, and more need one each.
func (c *Column) Width() int {
	switch {
	case c.Kind == Category && len(c.Levels) == 2 && !c.Others:
		return 1
	case c.Kind == Category:
		return len(c.Levels)
	case c.Flag:
		return 2
	}
	return 1
}

// First returns the place of an input's first value among those of a row.
func (c *Column) First() int { return c.first }

// encodedLevels returns the levels of a category that have an input. With two
// levels, the one input is the second's.
func (c *Column) encodedLevels() []Level { return c.Levels[len(c.Levels)-c.Width():] }

// Width returns the number of inputs that a row encodes to.
func (s *Schema) Width() (n int) {
	for i := range s.Inputs {
		n += s.Inputs[i].Width()
	}
	return n
}

// Version returns the oldest version of the model format that encodes as s does.
func (s *Schema) Version() int {
	if len(s.annotationColumns()) > 0 || s.Logs().Any() || s.AllDigits {
		return 2
	}
	for i := range s.Inputs {
		if s.Inputs[i].large() {
			return 2
		}
	}
	return 1
}

// absurd reports whether v is implausible in the column.
func (c *Column) absurd(v float64) bool {
	return c.Plausible != nil && (v < c.Plausible[0] || v > c.Plausible[1])
}

// Name returns the name of one of the schema's columns.
func (s *Schema) Name(c *Column) string { return s.Names[c.Index] }

// Classes returns the target's labels, or nil for regression.
func (s *Schema) Classes() []string { return s.Targets[0].LevelNames() }

// LevelNames returns the names of the column's levels.
func (c *Column) LevelNames() (names []string) {
	for _, l := range c.Levels {
		names = append(names, l.Name)
	}
	return names
}

// Options returns the settings for reading a file like the training data.
func (s *Schema) Options(f table.Format, notice func(string)) table.Options {
	kept := slices.DeleteFunc(slices.Clone(s.Missing), func(word string) bool { return slices.Contains(f.NotMissing, word) })
	f.Missing = append(kept, f.Missing...)
	f.NotMissing = slices.Concat(s.NotMissing, f.NotMissing)
	return table.Options{
		Format: f, Columns: s.Names, Styles: s.Styles(), Notice: notice,
		Clocks:  s.hasColumn(func(c Column) bool { return c.Kind == Clock }),
		Rounded: !s.AllDigits && s.hasLongCodes(),
	}
}

func (s *Schema) hasColumn(such func(Column) bool) bool {
	return slices.ContainsFunc(s.Inputs, such) || slices.ContainsFunc(s.Targets, such)
}

// hasLongCodes reports whether some level is a whole number that a float64 may not hold.
func (s *Schema) hasLongCodes() bool {
	isLong := func(l Level) bool {
		const safeDigits = 15
		if len(l.Name) <= safeDigits {
			return false
		}
		v, err := strconv.ParseFloat(l.Name, 64)
		return err == nil && math.Abs(v) >= 1<<53
	}
	return s.hasColumn(func(c Column) bool { return slices.ContainsFunc(c.Levels, isLong) })
}

// Styles returns how the training data wrote its numbers and dates, by column name.
func (s *Schema) Styles() map[string]table.Style {
	styles := map[string]table.Style{}
	for _, c := range slices.Concat(s.modelColumns(), s.annotationColumns()) {
		if c.Style != (table.Style{}) {
			styles[s.Name(c)] = c.Style
		}
	}
	return styles
}

// modelColumns returns the inputs and then the targets.
func (s *Schema) modelColumns() []*Column {
	all := make([]*Column, 0, len(s.Inputs)+len(s.Targets))
	for i := range s.Inputs {
		all = append(all, &s.Inputs[i])
	}
	for i := range s.Targets {
		all = append(all, &s.Targets[i])
	}
	return all
}

// Prepare checks a schema, which may come from a file, and makes it ready for use.
func (s *Schema) Prepare() error {
	empty := len(s.Inputs) == 0 || len(s.Targets) == 0
	tooWide := len(s.Names) > table.MaxColumns+maxClasses
	if empty || tooWide || s.Labels < 0 || s.Labels > len(s.Names) {
		return errors.New("the numbers of columns, inputs and targets are out of range")
	}
	used := make([]bool, len(s.Names))
	for _, c := range s.modelColumns() {
		if c.Index < 0 || c.Index >= len(s.Names) || used[c.Index] {
			return fmt.Errorf("column %d is out of range, or used twice", c.Index)
		}
		used[c.Index] = true
		if !c.valid() {
			return fmt.Errorf("the description of column %s is not consistent", table.Quote(s.Name(c)))
		}
		c.plain = c.Kind == Number && !c.Flag && c.Unit != "%" && !c.Log
		c.index()
	}
	for _, c := range s.annotationColumns() {
		if c.Index < 0 || c.Index >= len(s.Names) {
			return fmt.Errorf("column %d is out of range", c.Index)
		}
	}
	if len(s.Targets) > 1 && slices.ContainsFunc(s.Targets, func(c Column) bool { return c.Kind == Category }) {
		return errors.New("several targets must all be numbers")
	}
	if n := len(s.Targets[0].Levels); n > maxClasses {
		return fmt.Errorf("the target has %d classes, and the limit is %d", n, maxClasses)
	}
	width := 0
	for i := range s.Inputs {
		s.Inputs[i].first = width
		width += s.Inputs[i].Width()
	}
	if width > maxInputs {
		return fault.Errorf("the columns encode to %d inputs, and the limit is %d (%s leaves some out)", width, maxInputs, table.SetIgnore)
	}
	return nil
}

func (c *Column) valid() bool {
	for _, l := range c.Levels {
		if !(l.Share >= 0 && l.Share <= 1) {
			return false
		}
	}
	return slices.Contains([]Kind{Number, Date, Clock, Category}, c.Kind) &&
		(c.Kind == Category) == (len(c.Levels) > 0) &&
		(c.Kind == Number || !c.Log) &&
		!math.IsNaN(c.Fill-c.Fill)
}
