package gp

import (
	"strconv"
	"strings"

	"github.com/arcgp/arcgp/internal/model/cov"
	"github.com/arcgp/arcgp/internal/model/cov/family"
)

// A Kernel is a covariance function. Models learn its parameters, but for those
// that [ParseKernel] is given. Kernels can be compared with ==. The zero Kernel
// stands for the default of the method it is given to.
//
// Below, s² is a learned variance, and r = |(x − x′)/ℓ| with one learned
// length scale ℓ for each input.
type Kernel struct {
	name string // canonical, unless it does not parse
}

func kernelOf(f *family.Family) Kernel { return Kernel{f.Name} }

// RBF returns s²·exp(−r²/2), whose functions are infinitely smooth.
func RBF() Kernel { return kernelOf(family.RBF) }

// Matern12 returns s²·exp(−r), whose functions are continuous but rough.
func Matern12() Kernel { return kernelOf(family.Matern12) }

// Matern32 returns s²·(1 + t)·exp(−t) with t = √3·r, whose functions have one derivative.
func Matern32() Kernel { return kernelOf(family.Matern32) }

// Matern52 returns s²·(1 + t + t²/3)·exp(−t) with t = √5·r, whose functions have two derivatives.
func Matern52() Kernel { return kernelOf(family.Matern52) }

// RationalQuadratic returns s²·(1 + r²/(2α))^−α, a mixture of RBFs of many length
// scales. The methods of this package learn α, and package dgp fixes it at 1.
func RationalQuadratic() Kernel { return kernelOf(family.RationalQuadratic) }

// ArcCosine returns the covariance of an infinitely wide layer of steps
// (order 0), rectified linear units (order 1) or their squares (order 2).
// Fitting with any other order is an error.
func ArcCosine(order int) Kernel { return named("arccos" + strconv.Itoa(order)) }

// Periodic returns s²·exp(−2·Σ sin²(π(x − x′)/p)/ℓ²), where the sum is over
// the inputs and each has a learned period p.
func Periodic() Kernel { return kernelOf(family.Periodic) }

// Linear returns s²·(x·x′ + c²) with a learned c, which gives Bayesian linear
// regression.
func Linear() Kernel { return kernelOf(family.Linear) }

// Sum returns the sum of terms, each with parameters of its own. A zero Kernel
// among them means RBF, and the sum of none is the zero Kernel.
func Sum(terms ...Kernel) Kernel { return combine(terms, cov.Sum) }

// Product is like Sum, but multiplies.
func Product(factors ...Kernel) Kernel { return combine(factors, cov.Product) }

func combine(kernels []Kernel, operator cov.Operator) Kernel {
	names := make([]string, len(kernels))
	for i, k := range kernels {
		names[i] = "(" + k.or(RBF()).name + ")"
	}
	return named(strings.Join(names, string(operator)))
}

// named keeps a name that does not parse, so that Fit can report it.
func named(name string) Kernel {
	if k, err := ParseKernel(name); err == nil {
		return k
	}
	return Kernel{name}
}

// ParseKernel is the inverse of [Kernel.String]. The names are rbf, matern12,
// matern32, matern52, rq, arccos0, arccos (or arccos1), arccos2, periodic and
// linear. They combine with +, * and parentheses, as in "rbf*periodic+linear".
// The empty string gives the zero Kernel.
//
// For the methods of this package, but for VFF, a name may take arguments:
//
//	periodic(t, period=7) * rbf(t, length~90) + matern32(east, north, ard=off)
//
// Bare names are the columns that a term reads, and none means all. Quote one that
// holds more than letters, digits and "_.-". Columns without names, as those of
// svi.InMemory, go by their position from 0: "rbf(0, 2)".
//
// key=value fixes a parameter, and key~value starts it there. The keys are length,
// period, alpha and variance, and ard=off gives a term one length scale for all its
// columns. A length or a period is in the units of its column: for dates in days, or
// with a suffix s, h, d or y. The length of periodic is a pure number. A variance is
// in the target's units squared; that of a product is the product of its factors'.
func ParseKernel(name string) (Kernel, error) {
	if name == "" {
		return Kernel{}, nil
	}
	spec, err := cov.Parse(name)
	if err != nil {
		return Kernel{}, err
	}
	return Kernel{spec.String()}, nil
}

// String returns the kernel's name, which is empty for the zero Kernel.
func (k Kernel) String() string { return k.name }

func (k Kernel) or(fallback Kernel) Kernel {
	if k == (Kernel{}) {
		return fallback
	}
	return k
}
