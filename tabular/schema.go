package tabular

import (
	"github.com/arcgp/arcgp/internal/data/schema"
	"github.com/arcgp/arcgp/internal/words"
)

// A Schema lists the columns that a model uses.
type Schema struct {
	_ [0]func()

	Inputs  []Column
	Targets []string
	Classes []string // the target's labels as written; nil for regression
}

// A Column is an input of a model.
type Column struct {
	_ [0]func()

	Name   string
	Kind   Kind
	Levels []string // of a Category; the empty one stands for a missing value
}

// Kind is what a column holds.
type Kind int

// The kinds of column.
const (
	Number   Kind = iota
	Time          // a date, in seconds since 1970 UTC, or a time of day, in seconds
	Category      // words or codes, encoded with an input for each, or one for two
)

// String returns the kind's name in lower case.
func (k Kind) String() string { return words.Name(k, "number", "time", "category") }

var kinds = map[schema.Kind]Kind{schema.Date: Time, schema.Clock: Time, schema.Category: Category}

func describe(s *schema.Schema) Schema {
	d := Schema{Classes: s.Classes()}
	for _, c := range s.Inputs {
		d.Inputs = append(d.Inputs, Column{Name: s.Name(&c), Kind: kinds[c.Kind], Levels: c.LevelNames()})
	}
	for _, c := range s.Targets {
		d.Targets = append(d.Targets, s.Name(&c))
	}
	return d
}
