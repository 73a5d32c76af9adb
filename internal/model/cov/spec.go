package cov

import (
	"slices"
	"strconv"
	"strings"

	"github.com/arcgp/arcgp/internal/model/cov/family"
)

// A Spec is a covariance function as its user writes it: a leaf, which is one
// family with what is known of it, or a sum or product of others.
type Spec struct {
	// Of a leaf.
	Family    *family.Family
	Columns   []string         // that it reads; none means all
	Given     map[string]Given // by key
	Isotropic bool             // the columns share one length scale

	Operator Operator // between the terms
	Terms    []Spec   // two or more, none with the same Operator
}

// The keys of parameters. That of a profile's shape is in its family.
const (
	Variance = "variance"
	Length   = "length"
	Period   = "period"
	bias     = "bias" // which cannot be given
)

// A Given is the value of a parameter, in the user's units.
type Given struct {
	Number float64
	Suffix string // a key of seconds, or empty
	Fixed  bool   // or else the search starts there
}

const day = 24 * 60 * 60

// seconds has the length of each unit of time.
var seconds = map[string]float64{"s": 1, "h": 60 * 60, "d": day, "y": 365.25 * day}

// An Operator combines covariance functions. A leaf has the empty one.
type Operator string

// The operators.
const (
	Sum     Operator = "+"
	Product Operator = "*"
)

func (o Operator) isLeaf() bool { return o == "" }

// keys returns those of the parameters that can be given to a family.
func keys(f *family.Family) []string {
	var all []string
	if !f.Unscaled {
		all = append(all, Length)
	}
	if f.Geometry == family.Circular {
		all = append(all, Period)
	}
	if f.Shape != nil {
		all = append(all, f.Shape.Name)
	}
	return append(all, Variance)
}

// isDistance reports whether the parameter is in the units of a column. A periodic
// kernel's length scale is a pure number.
func isDistance(f *family.Family, key string) bool {
	return key == Period || key == Length && f.Geometry != family.Circular
}

// Plain reports whether s is one family without arguments.
func (s Spec) Plain() bool { return s.Operator.isLeaf() && s.arguments() == nil }

// HasArguments reports whether some leaf of s has any.
func (s Spec) HasArguments() bool {
	return s.Operator.isLeaf() && !s.Plain() || slices.ContainsFunc(s.Terms, Spec.HasArguments)
}

// givesVariance reports whether some leaf of s is given a variance.
func (s Spec) givesVariance() bool {
	_, given := s.Given[Variance]
	return given || slices.ContainsFunc(s.Terms, Spec.givesVariance)
}

// String returns the spelling that all equal expressions share.
func (s Spec) String() string {
	if s.Plain() {
		return s.Family.Name
	}
	if s.Operator.isLeaf() {
		return s.Family.Name + "(" + strings.Join(s.arguments(), ", ") + ")"
	}
	names := make([]string, len(s.Terms))
	for i, t := range s.Terms {
		names[i] = t.String()
		if t.Operator == Sum {
			names[i] = "(" + names[i] + ")"
		}
	}
	return strings.Join(names, string(s.Operator))
}

func (s Spec) arguments() []string {
	var all []string
	for _, name := range s.Columns {
		all = append(all, quote(name))
	}
	for _, key := range keys(s.Family) {
		if g, ok := s.Given[key]; ok {
			all = append(all, key+g.String())
		}
	}
	if s.Isotropic {
		all = append(all, "ard=off")
	}
	return all
}

// String returns what follows the key.
func (g Given) String() string {
	sign := "~"
	if g.Fixed {
		sign = "="
	}
	return sign + strconv.FormatFloat(g.Number, 'g', -1, 64) + g.Suffix
}

// quote returns a column's name as a kernel's text holds it.
func quote(name string) string {
	if name == "" || strings.ContainsFunc(name, endsWord) {
		return strconv.Quote(name)
	}
	return name
}
