package ensemble

import (
	"context"
	"math"
)

// A prior holds a calibration near its start where rows are few.
type prior struct {
	scaleSD, tailsSD, maxTails float64
	start                      Calibration
	free                       [3]bool // the factors that some held-out row tells of
}

// factors returns Doubt, Horizon and Gaps.
func (c *Calibration) factors() [3]*float64 { return [3]*float64{&c.Doubt, &c.Horizon, &c.Gaps} }

// The range of a factor, and the standard deviations of their logarithms.
const leastFactor, mostFactor = 1.0 / 256, 32

var factorSDs = [3]float64{1, 1.5, 1}

func newPrior(trials []Trial, j int) prior {
	e := trials[0].e
	if e.Shares != nil {
		return prior{scaleSD: 0.5, tailsSD: 0.1, maxTails: 0.5}
	}
	p := prior{scaleSD: 2, tailsSD: 1, maxTails: 2}
	switch {
	case !e.Likelihood().Normal:
		p.maxTails = 0
	case e.Targets[j].Log: // the exponential of a heavy tail has a wild mean
		p.maxTails = 0.7
	}
	for k, has := range [3]bool{e.Inputs.HasEffects(), e.Trend != nil, e.Gaps != nil} {
		if has {
			*p.start.factors()[k] = 1
		}
	}
	for _, t := range trials {
		for _, row := range t.extras {
			for k, variance := range [3]float64{row[j].doubt, row[j].horizon, row[j].gaps} {
				p.free[k] = p.free[k] || variance > 0
			}
		}
	}
	return p
}

func (p prior) penalty(c Calibration) float64 {
	squares := c.Scale*c.Scale/(p.scaleSD*p.scaleSD) + c.Tails*c.Tails/(p.tailsSD*p.tailsSD)
	for k, factor := range c.factors() {
		if p.free[k] {
			z := math.Log(*factor) / factorSDs[k]
			squares += z * z
		}
	}
	return squares / 2
}

// directions is the number of ways in which a calibration can move: each of its
// fields up, and down.
const directions = 10

// step returns c moved in a direction, by a step of the given size. It returns c
// itself at a bound.
func (p prior) step(c Calibration, direction int, size float64) Calibration {
	sign := float64(1 - 2*(direction%2))
	switch field := direction / 2; field {
	case 0:
		c.Scale = min(max(c.Scale+sign*size*p.scaleSD/4, -20), 20)
	case 1:
		c.Tails = min(max(c.Tails+sign*size*p.tailsSD/2, 0), p.maxTails)
	default:
		if factor := c.factors()[field-2]; p.free[field-2] {
			*factor = min(max(*factor*math.Pow(max(4*size, 2), sign), leastFactor), mostFactor)
		}
	}
	return c
}

// descend minimises f by compass search.
func (p prior) descend(ctx context.Context, halvings int, f func(Calibration) float64) (at Calibration, least float64) {
	at = p.start
	least = f(at)
	seen := map[Calibration]bool{at: true}
	for halving := range halvings {
		for moved := true; moved; {
			moved = false
			for direction := range directions {
				next := p.step(at, direction, math.Ldexp(1, -halving))
				if seen[next] || ctx.Err() != nil {
					continue
				}
				seen[next] = true
				if value := f(next); value < least {
					at, least = next, value
					moved = true
				}
			}
		}
	}
	return at, least
}
