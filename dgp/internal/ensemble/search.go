package ensemble

import (
	"context"
	"math"
)

// A prior holds a calibration near its start where rows are few.
type prior struct {
	scaleSD, tailsSD, maxTails float64
	tilts                      [2]bool // whether Level and Contrast may move
	start                      Calibration
	free                       [3]bool // the factors that some held-out row tells of
}

// factors returns Doubt, Horizon and Gaps.
func (c *Calibration) factors() [3]*float64 { return [3]*float64{&c.Doubt, &c.Horizon, &c.Gaps} }

// The range of a factor, and the standard deviations of their logarithms.
const leastFactor, mostFactor = 1.0 / 256, 32

var factorSDs = [3]float64{1, 1.5, 1}

// tiltSD is the standard deviation of Level and of Contrast, and mostTilt their bound.
const tiltSD, mostTilt = 0.3, 2

func newPrior(trials []Trial, j int, s Search) prior {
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
	if s.Tilts && e.Likelihood().Normal && !e.Targets[j].Log {
		p.tilts = [2]bool{true, e.Likelihood().Varying}
	}
	if p.tilts[1] {
		p.start.Pivot = meanLogFactor(trials, j)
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

// meanLogFactor returns that of a target's varying noise, over the trials' rows.
func meanLogFactor(trials []Trial, j int) (mean float64) {
	var count float64
	for _, t := range trials {
		for i := range t.moments.Rows {
			logFactors, _ := t.moments.At(len(t.e.Targets)+j, i)
			for _, v := range logFactors {
				count++
				mean += (min(max(float64(v), leastLogFactor), mostLogFactor) - mean) / count
			}
		}
	}
	return mean
}

func (p prior) penalty(c Calibration) float64 {
	squares := c.Scale*c.Scale/(p.scaleSD*p.scaleSD) + c.Tails*c.Tails/(p.tailsSD*p.tailsSD)
	squares += (c.Level*c.Level + c.Contrast*c.Contrast) / (tiltSD * tiltSD)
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
const directions = 14

// step returns c moved in a direction, by a step of the given size. It returns c
// itself at a bound.
func (p prior) step(c Calibration, direction int, size float64) Calibration {
	sign := float64(1 - 2*(direction%2))
	switch field := direction / 2; field {
	case 0:
		c.Scale = min(max(c.Scale+sign*size*p.scaleSD/4, -20), 20)
	case 1:
		c.Tails = min(max(c.Tails+sign*size*p.tailsSD/2, 0), p.maxTails)
	case 2, 3:
		if tilt := [2]*float64{&c.Level, &c.Contrast}[field-2]; p.tilts[field-2] {
			*tilt = min(max(*tilt+sign*size/4, -mostTilt), mostTilt)
		}
	default:
		if factor := c.factors()[field-4]; p.free[field-4] {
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
