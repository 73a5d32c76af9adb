package cov

import "github.com/arcgp/arcgp/internal/model/cov/family"

// A Kind names the family of a Spec whose Family is nil.
type Kind uint8

// The kinds.
const (
	RBF Kind = iota
	Matern12
	Matern32
	Matern52
	_
	ArcCos1
)

// resolve makes the Kind and the Family of a leaf agree.
func (s Spec) resolve() Spec {
	if s.Family == nil {
		s.Family = family.All[s.Kind]
	}
	for i, f := range family.All {
		if f == s.Family {
			s.Kind = Kind(i)
		}
	}
	return s
}
