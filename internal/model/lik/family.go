package lik

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/arcgp/arcgp/internal/words"
)

// families lists them all, in the order in which messages name them.
var families = []*Family{Gaussian, StudentT, Heteroscedastic, Poisson, NegativeBinomial, Probit, Logit, Softmax}

// A Family is a likelihood without values for its parameters. There is one
// Family of each name, so they compare with ==, but for the copies of [Family.Shifted].
type Family struct {
	name    string
	Targets Targets

	Conjugate   bool // the posterior under a Gaussian prior is Gaussian
	LogConcave  bool // in f
	Analytic    bool // E p(y | f) under a Gaussian has a closed form
	Normal      bool // given its latent values, a target is normal
	HeavyTailed bool // wild targets are to be expected, and must not set any scale
	Varying     bool // a second latent value is the log of a factor on the noise variance

	params []param // at most maxParams
	offset float64 // of the log of a count's mean
	new    func(values) Likelihood

	// The vector form, which deep GPs train on, or nil.
	head32 func(HeadConfig[float32]) Head[float32]
	head64 func(HeadConfig[float64]) Head[float64]
}

// Targets is what a likelihood's targets are.
type Targets int

// The kinds of target.
const (
	Numbers     Targets = iota
	TwoClasses          // behind which is one latent function
	ManyClasses         // with a latent function each
	Counts              // whole numbers from 0, which are not standardised
)

// Where returns the families that have a trait.
func Where(trait func(*Family) bool) []*Family {
	return slices.DeleteFunc(slices.Clone(families), func(f *Family) bool { return !trait(f) })
}

// Require returns an error, which names those that would do, unless f has the trait.
func (f *Family) Require(trait func(*Family) bool) error {
	if trait(f) {
		return nil
	}
	return fmt.Errorf("takes the %s likelihood, not %s", words.OneOf(Where(trait)), f)
}

// Names returns the name of every family.
func Names() (names []string) {
	for _, f := range families {
		names = append(names, f.name)
	}
	return names
}

// Parse returns the family that String names. It ignores case, and takes an
// underscore for a hyphen.
func Parse(name string) (*Family, error) {
	names := Names()
	plain := strings.ReplaceAll(strings.ToLower(strings.TrimSpace(name)), "_", "-")
	i := slices.Index(names, plain)
	if i < 0 {
		return nil, fmt.Errorf("unknown likelihood %q; the likelihoods are %s", name, strings.Join(names, ", "))
	}
	return families[i], nil
}

func (f *Family) String() string { return f.name }

// New returns the likelihood with the first f.NumParams() of params.
func (f *Family) New(params []float64) Likelihood {
	l := f.new(values{family: f})
	l.Set(params)
	return l
}

// Classifies reports whether the targets are classes.
func (f *Family) Classifies() bool { return f.Targets == TwoClasses || f.Targets == ManyClasses }

// Shifted returns a family of counts in which the log of the mean is the latent value
// plus offset. Models take that from [Offset].
func (f *Family) Shifted(offset float64) *Family {
	shifted := *f
	shifted.offset = offset
	return &shifted
}

// LatentNear returns a latent value under which a count is likely.
func (f *Family) LatentNear(count float64) float64 { return math.Log(count+0.5) - f.offset }

// Offset returns the offset that suits counts with the given mean, which may be 0.
func Offset(mean float64) float64 { return math.Log(max(mean, 1e-3)) }

// Suits reports whether the family can model a table with so many target columns
// and classes, of which regression has 0.
func (f *Family) Suits(targets, classes int) bool {
	switch f.Targets {
	case TwoClasses:
		return targets == 1 && classes == 2
	case ManyClasses:
		return targets == 1 && classes >= 2
	default:
		return classes == 0
	}
}

// Latents returns the number of latent functions behind one target column.
func (f *Family) Latents(classes int) int {
	switch {
	case f.Targets == ManyClasses:
		return classes
	case f.Varying:
		return 2
	default:
		return 1
	}
}

// Label returns the target that stands for a class index.
func (f *Family) Label(class float64) float64 {
	if f.Targets == TwoClasses {
		return 2*class - 1
	}
	return class
}
