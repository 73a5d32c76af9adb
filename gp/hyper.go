package gp

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/arcgp/arcgp/internal/model/cov"
	"github.com/arcgp/arcgp/internal/model/dense"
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

// floorNoise raises the lower bound of the noise variance, if there is one.
func (h *hyperparameters) floorNoise(variance float64) {
	if h.family.NumParams() > 0 {
		h.lo[h.fn.NumParams()] = math.Log(variance)
	}
}

// scaleSpread is the prior standard deviation of a kernel's log length scales
// about their mean. With many inputs and few rows, the evidence alone overfits
// by switching most inputs off.
const scaleSpread = 1

// loss returns the negative log posterior of the hyperparameters.
//
// Each copy of a row multiplies the evidence by 1/(noise sd), so a few would
// drive the noise to 0. That factor is taken out for the given number of them.
func (h *hyperparameters) loss(ctx context.Context, e evidence, copies int) lbfgs.Objective {
	return func(grad, params []float64) (float64, error) {
		value, err := e(ctx, grad, params)
		floats.Scale(-1, grad)
		if noise := h.fn.NumParams(); noise < len(params) {
			value += float64(copies) / 2 * params[noise]
			grad[noise] -= float64(copies) / 2
		}
		dScales := h.fn.LengthScales(grad)
		for i, scales := range h.fn.LengthScales(params) {
			mean := floats.Sum(scales) / float64(len(scales))
			for j, v := range scales {
				z := (v - mean) / scaleSpread
				value -= z * z / 2
				dScales[i][j] += z / scaleSpread
			}
		}
		return -value, err
	}
}

// copies counts the rows that repeat an earlier one in inputs and target. It
// returns 0 if most repeated inputs have different targets, for then they are
// separate measurements, some of which happen to agree.
func copies(x matrix, y []float64) int {
	order := make([]int, len(y))
	for i := range order {
		order[i] = i
	}
	byInputs := func(i, j int) int { return slices.Compare(x.Row(i), x.Row(j)) }
	slices.SortFunc(order, byInputs)
	var repeated, copied int
	for len(order) > 0 {
		first := order[0]
		agree := true
		n := 1
		for n < len(order) && byInputs(first, order[n]) == 0 {
			agree = agree && y[order[n]] == y[first]
			n++
		}
		repeated += n - 1
		if agree {
			copied += n - 1
		}
		order = order[n:]
	}
	if 2*copied <= repeated {
		return 0
	}
	return copied
}

// pilotRows is the size of the sample on which starting values are chosen.
const pilotRows = 1000

// initial returns hyperparameters from which to start.
//
// From a length scale far too long, the nearest optimum calls everything noise.
// So it tries a grid of scales and noise levels, by exact regression on a
// sample; class labels serve as targets of ±1. On a table much larger than the
// sample, a search there also saves many costly steps.
func (p *problem) initial(ctx context.Context) (*hyperparameters, error) {
	x, y, err := p.sample(ctx, min(pilotRows, int(math.Sqrt(float64(p.memory)/32))))
	if err != nil {
		return nil, err
	}
	if p.likelihood.HeavyTailed { // keep the outliers from steering a Gaussian fit
		for i, v := range y {
			y[i] = max(-1.5, min(v, 1.5))
		}
	}
	fn := p.function()
	pilot := newHyperparameters(fn, lik.Gaussian)
	fn.GuessPeriods(pilot.values, x, y)
	regression := dense.NewRegression(fn, x, y, p.training.Threads)
	p.scan(ctx, pilot, regression)
	if p.rows >= 2*len(y) && p.likelihood.Conjugate {
		s := lbfgs.Settings{Lower: pilot.lo, Upper: pilot.hi, Steps: 50, Tolerance: 0.1, Deadline: p.deadline(0.25)}
		if _, err := lbfgs.Minimize(ctx, pilot.loss(ctx, regression.Evidence, copies(x, y)), pilot.values, s); err != nil {
			return nil, err
		}
	}
	h := newHyperparameters(fn, p.likelihood)
	copy(h.values, pilot.values)  // with the noise, if the likelihood has any
	if p.likelihood.HeavyTailed { // the pilot's noise includes the outliers
		h.values[fn.NumParams()] -= math.Log(10)
	}
	return h, ctx.Err()
}

func newHyperparameters(fn *cov.Function, family *lik.Family) *hyperparameters {
	lo, hi := fn.Bounds()
	familyLo, familyHi := family.Bounds()
	return &hyperparameters{fn, family, slices.Concat(fn.Initial(), family.Initial()), slices.Concat(lo, familyLo), slices.Concat(hi, familyHi)}
}

// safeNoise is a noise variance that leaves no model far too sure, should time
// run out before a better one is found.
const safeNoise = 0.7

// scan moves h to the best point of a grid.
func (p *problem) scan(ctx context.Context, h *hyperparameters, r *dense.Regression) {
	h.values[len(h.values)-1] = math.Log(safeNoise)
	params := slices.Clone(h.values)
	best := math.Inf(-1)
	for range 5 {
		for _, noise := range []float64{safeNoise, 0.2, 0.02} {
			if ctx.Err() != nil || passed(p.deadline(0.25)) {
				return
			}
			params[len(params)-1] = math.Log(noise)
			if value, err := r.Evidence(ctx, nil, params); err == nil && value > best {
				best = value
				copy(h.values, params)
			}
		}
		for _, scales := range h.fn.LengthScales(params) {
			floats.AddConst(-math.Log(3), scales)
		}
	}
}
