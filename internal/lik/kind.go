package lik

import (
	"fmt"
	"slices"
	"strings"
)

// A Kind is a family of likelihoods.
type Kind uint8

// The kinds. Those from Probit on are for classes.
const (
	Gaussian Kind = iota
	StudentT
	Heteroscedastic
	Probit
	Logit
	Softmax
)

var names = []string{"gaussian", "student-t", "heteroscedastic", "probit", "logit", "softmax"}

// Parse returns the kind that String names. It ignores case, and takes an
// underscore for a hyphen.
func Parse(name string) (Kind, error) {
	i := slices.Index(names, strings.ReplaceAll(strings.ToLower(strings.TrimSpace(name)), "_", "-"))
	if i < 0 {
		return 0, fmt.Errorf("unknown likelihood %q; the likelihoods are %s", name, strings.Join(names, ", "))
	}
	return Kind(i), nil
}

func (k Kind) String() string { return names[k] }

// Classifies reports whether the targets are classes.
func (k Kind) Classifies() bool { return k >= Probit }
