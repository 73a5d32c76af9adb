package lik

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// A Kind is a family of likelihoods.
type Kind uint8

// The kinds. Each has an entry in families.
const (
	Gaussian Kind = iota
	StudentT
	Heteroscedastic
	Probit
	Logit
	Softmax
	numKinds
)

// A family is what there is to know of a Kind, apart from its formulas.
type family struct {
	name       string
	classifies bool
	several    bool    // it reads several latent values
	logConcave bool    // in f
	params     []param // at most maxParams; the first is the log of the noise's squared scale
}

const maxParams = 2

// A param is learned as a logarithm. These are its start and its bounds on
// standardised targets, before the logarithm is taken.
type param struct{ initial, lo, hi float64 }

var (
	squaredScale = param{0.1, 1e-8, 100}
	degrees      = param{4, 2.1, 200} // ν stays above 2, so that the noise has a variance
)

var families = [numKinds]family{
	Gaussian:        {name: "gaussian", logConcave: true, params: []param{squaredScale}},
	StudentT:        {name: "student-t", params: []param{squaredScale, degrees}},
	Heteroscedastic: {name: "heteroscedastic", several: true},
	Probit:          {name: "probit", classifies: true, logConcave: true},
	Logit:           {name: "logit", classifies: true, logConcave: true},
	Softmax:         {name: "softmax", classifies: true, several: true, logConcave: true},
}

// Names returns the name of every kind, in order.
func Names() (names []string) {
	for _, f := range families {
		names = append(names, f.name)
	}
	return names
}

// Parse returns the kind that String names. It ignores case, and takes an
// underscore for a hyphen.
func Parse(name string) (Kind, error) {
	names := Names()
	i := slices.Index(names, strings.ReplaceAll(strings.ToLower(strings.TrimSpace(name)), "_", "-"))
	if i < 0 {
		return 0, fmt.Errorf("unknown likelihood %q; the likelihoods are %s", name, strings.Join(names, ", "))
	}
	return Kind(i), nil
}

// Scalar returns the kinds that read one latent value, and so have densities here.
func Scalar() (kinds []Kind) {
	for k := range numKinds {
		if !families[k].several {
			kinds = append(kinds, k)
		}
	}
	return kinds
}

func (k Kind) String() string { return families[k].name }

// Classifies reports whether the targets are classes.
func (k Kind) Classifies() bool { return families[k].classifies }

// LogConcave reports whether log p(y | f) is concave in f.
func (k Kind) LogConcave() bool { return families[k].logConcave }

// NumParams returns the number of parameters. Gaussian has the log of the
// noise variance. StudentT has the logs of the squared scale and of ν.
func (k Kind) NumParams() int { return len(families[k].params) }

// Initial returns parameters from which to start on standardised targets.
func (k Kind) Initial() (params []float64) {
	for _, p := range families[k].params {
		params = append(params, math.Log(p.initial))
	}
	return params
}

// Bounds returns the range in which to look for the parameters.
func (k Kind) Bounds() (lo, hi []float64) {
	for _, p := range families[k].params {
		lo, hi = append(lo, math.Log(p.lo)), append(hi, math.Log(p.hi))
	}
	return lo, hi
}
