package gp

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/arcgp/arcgp/internal/num/lbfgs"
)

// A checkpoint knows a run by its first loss. So a fit that resumes one of format 1
// must scale and start as the program that wrote it did, which this file keeps possible.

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
