package gp

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/arcgp/arcgp/internal/model/cov"
	"github.com/arcgp/arcgp/internal/model/lik"
	"github.com/arcgp/arcgp/internal/num/lbfgs"
)

// An evidence returns a log marginal likelihood, or an approximation of it,
// and overwrites grad with its gradient.
type evidence func(ctx context.Context, grad, params []float64) (float64, error)

// hyperparameters are those of a kernel followed by those of a likelihood,
// with the range in which to look for them.
type hyperparameters struct {
	fn             *cov.Function
	family         *lik.Family
	values, lo, hi []float64
}

func (h *hyperparameters) theta() []float64 { return h.values[:h.fn.NumParams()] }

func (h *hyperparameters) likelihood() lik.Likelihood {
	return h.family.New(h.values[h.fn.NumParams():])
}

// iterativeNoise is the least noise variance for methods that iterate, which
// rounding would otherwise keep from converging.
const iterativeNoise = 1e-6

// floorNoise raises the lower bound of the noise variance in h, if there is one.
func (p *problem) floorNoise(h *hyperparameters, variance float64) {
	p.noiseFloor = variance
	if h.family.NumParams() > 0 {
		h.lo[h.fn.NumParams()] = math.Log(variance)
	}
}

// loss returns the negative log posterior of the hyperparameters, with the pulls of
// the prior at the given strength.
func (h *hyperparameters) loss(ctx context.Context, e evidence, strength float64) lbfgs.Objective {
	return func(grad, params []float64) (float64, error) {
		value, err := e(ctx, grad, params)
		floats.Scale(-1, grad)
		return h.penalise(-value, grad, params, strength), err
	}
}

func newHyperparameters(fn *cov.Function, family *lik.Family) *hyperparameters {
	lo, hi := fn.Bounds()
	familyLo, familyHi := family.Bounds()
	return &hyperparameters{fn, family, slices.Concat(fn.Initial(), family.Initial()), slices.Concat(lo, familyLo), slices.Concat(hi, familyHi)}
}

// firstStrides returns the strides for a search from h. Near an optimum they are
// short, or the first line search would spend several evaluations coming back.
func (p *problem) firstStrides(h *hyperparameters) []float64 {
	strides := append(h.fn.Strides(h.values), ones(h.family.NumParams())...)
	if p.searched {
		floats.Scale(0.02, strides)
	}
	return strides
}

func ones(n int) []float64 { return slices.Repeat([]float64{1}, n) }
