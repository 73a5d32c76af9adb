package gp

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/arcgp/arcgp/internal/model/dense"
	"github.com/arcgp/arcgp/internal/model/lik"
	"github.com/arcgp/arcgp/internal/num/lbfgs"
)

// pilotRows is the size of the sample on which starting values are chosen.
const pilotRows = 1000

// safeNoise is a noise variance that leaves no model far too sure, should time
// run out before a better one is found.
const safeNoise = 0.7

// The grid of starts has gridScales length scales, each a gridRatio below the last,
// and these noise variances.
const gridScales, gridRatio = 5, 3

var gridNoises = []float64{safeNoise, 0.2, 0.02}

// restarts returns from how many length scales to search on n rows. The fewer the
// rows, the more optima there are, and the less a search costs.
func restarts(n int) int {
	switch {
	case n <= 100:
		return gridScales
	case n <= 400:
		return 3
	default:
		return 1
	}
}

// A pilot is exact regression on a sample, where class labels serve as targets of ±1,
// and counts by their logarithms.
type pilot struct {
	*hyperparameters
	x          matrix
	y          []float64
	regression *dense.Regression
}

// A candidate is a value of a pilot's hyperparameters.
type candidate struct {
	values []float64
	loss   float64
}

func byLoss(a, b candidate) int { return cmp.Compare(a.loss, b.loss) }

func (p *problem) pilotSize() int {
	const copies = 8
	n := min(pilotRows, int(math.Sqrt(float64(p.memory)/32)))
	return p.allowance.SampleRows(n, p.inputs, copies)
}

func (p *problem) newPilot(o observations) *pilot {
	o, _ = p.forLearning(o)
	x, y := o.x, o.y
	if p.counts() {
		for i, count := range y {
			y[i] = p.likelihood.LatentNear(count)
		}
	}
	if p.likelihood.HeavyTailed { // keep the outliers from steering a Gaussian fit
		for i, v := range y {
			y[i] = max(-1.5, min(v, 1.5))
		}
	}
	h := newHyperparameters(p.fn, lik.Gaussian)
	h.values[len(h.values)-1] = math.Log(safeNoise)
	regression := dense.NewRegression(p.fn, x, y, p.training.Threads)
	regression.Rows = o.rows
	return &pilot{h, x, y, regression}
}

// fromPilot returns the hyperparameters that start at the pilot's.
func (p *problem) fromPilot(values []float64) *hyperparameters {
	h := newHyperparameters(p.fn, p.likelihood)
	if p.counts() { // whose noise is of another kind
		values = values[:p.fn.NumParams()]
	}
	copy(h.values, values)        // with the noise, if the likelihood has any
	if p.likelihood.HeavyTailed { // the pilot's noise includes the outliers
		h.values[p.fn.NumParams()] -= math.Log(10)
	}
	return h
}

// initial returns hyperparameters from which to start. Any others given compete.
//
// From a length scale far too long, the nearest optimum calls everything noise, and
// from a wrong period there is no way to the right one. So a pilot tries a grid for
// each guess at the periods, and searches from its best points. On a table much
// larger than the sample, that also saves many costly steps.
func (p *problem) initial(ctx context.Context, others ...[]float64) (*hyperparameters, error) {
	if p.format1 {
		return p.format1Initial(ctx)
	}
	o, err := p.distinctSample(ctx, p.pilotSize())
	if err != nil {
		return nil, err
	}
	sampled := p.rows >= 2*p.pilotSize()
	if !sampled { // a sample's rows lie further apart than the table's
		p.checkPeriods(o.x)
	}
	return p.fromPilot(p.bestStart(ctx, p.newPilot(o), sampled, others)), ctx.Err()
}

// checkPeriods gives a notice for each given period that the rows of x cannot show.
func (p *problem) checkPeriods(x matrix) {
	for _, k := range p.fn.PeriodsBelowSpacing(x) {
		advice := "it is in the units of its column"
		if k.TimeUnit == "d" {
			advice = "on dates it counts days, and a year is 1y"
		}
		p.notice("%s is %g%s, which is less than the distance between any two rows; %s", k.Name(), k.Value, k.TimeUnit, advice)
	}
}

// bestStart returns the pilot's best values. Unless its rows are sampled from others,
// on which the fit will go on, a lone candidate is not worth a search.
func (p *problem) bestStart(ctx context.Context, t *pilot, sampled bool, others [][]float64) []float64 {
	timed, cancel := p.within(ctx, 0.25)
	defer cancel()
	var candidates []candidate
	for _, values := range others {
		candidates = append(candidates, candidate{values, math.Inf(1)})
	}
	for _, theta := range p.fn.PeriodStarts(timed, t.x, t.y) {
		grid := p.scan(ctx, t, theta)
		slices.SortStableFunc(grid, byLoss)
		candidates = append(candidates, grid[:min(len(grid), restarts(len(t.y)))]...)
	}
	if p.likelihood.Conjugate && (sampled || len(candidates) > 1) {
		steps := 50
		if !sampled && p.training.Steps > 0 {
			steps = min(steps, p.training.Steps)
		}
		for i := range candidates {
			p.refine(ctx, t, &candidates[i], steps)
		}
	}
	return slices.MinFunc(candidates, byLoss).values
}

// scan returns, for each length scale of the grid from theta down, its best noise.
// However short the time, there is one candidate.
func (p *problem) scan(ctx context.Context, t *pilot, theta []float64) (grid []candidate) {
	params := append(slices.Clone(theta), math.Log(safeNoise))
	unused := make([]float64, len(params))
	for range gridScales {
		grid = append(grid, candidate{slices.Clone(params), math.Inf(1)})
		best := &grid[len(grid)-1]
		for _, noise := range gridNoises {
			if ctx.Err() != nil || passed(p.deadline(0.25)) {
				return grid
			}
			params[len(theta)] = math.Log(noise)
			value, err := t.regression.Evidence(ctx, nil, params)
			loss := t.penalise(-value, unused, params, p.pullStrength(len(t.y)))
			if err == nil && loss < best.loss {
				*best = candidate{slices.Clone(params), loss}
			}
		}
		// Under a given length scale, more variance is what lets a function vary faster.
		if !p.fn.Shorten(params, gridRatio) && !p.fn.Amplify(params, gridRatio*gridRatio) {
			break
		}
	}
	return grid
}

// refine moves c near the closest optimum. If the search fails, c stays as it is.
func (p *problem) refine(ctx context.Context, t *pilot, c *candidate, steps int) {
	if passed(p.deadline(0.25)) {
		return
	}
	s := lbfgs.Settings{
		Lower: t.lo, Upper: t.hi, Strides: p.fn.Strides(c.values),
		Steps: steps, Tolerance: 10 * tolerance(len(t.y)), Deadline: p.deadline(0.25),
	}
	timed, cancel := p.within(ctx, 0.25)
	defer cancel()
	loss := t.loss(timed, t.regression.Evidence, p.pullStrength(len(t.y)))
	if result, err := lbfgs.Minimize(ctx, loss, c.values, s); err == nil {
		c.loss = result.Loss
		p.searched = p.searched || result.Steps > 0
	}
}
