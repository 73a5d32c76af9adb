package gp

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/data/svidata"
	"github.com/arcgp/arcgp/internal/num/lbfgs"
	"github.com/arcgp/arcgp/svi"
)

// A checkpoint knows a run by its first loss. So a fit that resumes one of format 1
// must scale and start as the program that wrote it did, which this file keeps possible.

// resumesFormat1 reports whether c is of format 1. If not, it gives c a plan, which
// is what tells the formats apart. It is collective.
func resumesFormat1(source *rows.Source, c *svi.Checkpoint) (bool, error) {
	old := []float64{0}
	var plan map[string]any
	planned, err := svidata.Plan(c, &plan)
	switch {
	case svidata.Unplanned(c):
		old[0] = 1
	case err == nil && !planned:
		err = svidata.SetPlan(c, map[string]string{"kind": fileKind})
	}
	if err := source.Agree(err); err != nil {
		return false, err
	}
	err = source.Broadcast(old, 0)
	return old[0] == 1, err
}

// format1Initial is the best point of one grid, and on a large table a search from there.
func (p *problem) format1Initial(ctx context.Context) (*hyperparameters, error) {
	o, err := p.sample(ctx, p.pilotSize())
	if err != nil {
		return nil, err
	}
	t := p.newPilot(o)
	x, y := t.x, t.y
	p.fn.StrongestPeriods(t.values, x, y)
	noise := len(t.values) - 1
	params, best := slices.Clone(t.values), math.Inf(-1)
	for range 5 {
		for _, variance := range []float64{0.7, 0.2, 0.02} {
			params[noise] = math.Log(variance)
			if value, err := t.regression.Evidence(ctx, nil, params); err == nil && value > best {
				best = value
				copy(t.values, params)
			}
		}
		for _, scales := range p.fn.LengthScales(params) {
			floats.AddConst(-math.Log(3), scales)
		}
	}
	if p.rows < 2*len(y) || !p.likelihood.Conjugate {
		return p.fromPilot(t.values), ctx.Err()
	}

	copied := float64(len(copies(x, y, 0, 0)))
	withoutCopies := func(ctx context.Context, grad, params []float64) (float64, error) {
		value, err := t.regression.Evidence(ctx, grad, params)
		grad[noise] += copied / 2
		return value + copied/2*params[noise], err
	}
	s := lbfgs.Settings{Lower: t.lo, Upper: t.hi, Steps: 50, Tolerance: 0.1}
	if _, err := lbfgs.Minimize(ctx, t.loss(ctx, withoutCopies, 0), t.values, s); err != nil {
		return nil, err
	}
	return p.fromPilot(t.values), nil
}
