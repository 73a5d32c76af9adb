package cov

import (
	"strings"

	"github.com/arcgp/arcgp/internal/model/cov/family"
)

// A Spec is a covariance function without its parameters: a leaf, which is one
// family, or a sum or product of others.
type Spec struct {
	Family   *family.Family // of a leaf
	Operator Operator       // between the terms
	Terms    []Spec         // two or more, none with the same Operator
}

// An Operator combines covariance functions. A leaf has the empty one.
type Operator string

// The operators.
const (
	Sum     Operator = "+"
	Product Operator = "*"
)

func (o Operator) isLeaf() bool { return o == "" }

// String returns the spelling that all equal expressions share.
func (s Spec) String() string {
	if s.Operator.isLeaf() {
		return s.Family.Name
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
