package ensemble

import (
	"context"
	"math"
)

// The fields of a Calibration that the search moves, in the order in which it does.
const (
	scaleField = iota
	tailsField
	levelField
	contrastField
	doubtField
	horizonField
	gapsField
	fields
)

func (c *Calibration) field(i int) *float64 {
	return [fields]*float64{&c.Scale, &c.Tails, &c.Level, &c.Contrast, &c.Doubt, &c.Horizon, &c.Gaps}[i]
}

// A prior holds a calibration near its start where rows are few.
type prior struct {
	scaleSD, tailsSD, maxTails float64
	start                      Calibration
	free                       [fields]bool // those that may move
}

// The range of the factors Doubt, Horizon and Gaps.
const leastFactor, mostFactor = 1.0 / 256, 32

// factorSDs are the standard deviations of their logarithms.
var factorSDs = [fields]float64{doubtField: 1, horizonField: 1.5, gapsField: 1}

// tiltSD is the standard deviation of Level and of Contrast, and mostTilt their bound.
const tiltSD, mostTilt = 0.3, 2

func newPrior(trials []Trial, j int, s Search) prior {
	e := trials[0].e
	free := [fields]bool{scaleField: true, tailsField: true}
	if e.Shares != nil {
		return prior{scaleSD: 0.5, tailsSD: 0.1, maxTails: 0.5, free: free}
	}
	p := prior{scaleSD: 2, tailsSD: 1, maxTails: 2, free: free}
	switch {
	case !e.Likelihood().Normal:
		p.maxTails = 0
	case e.Targets[j].Log: // the exponential of a heavy tail has a wild mean
		p.maxTails = 0.7
	case s.Tilts:
		p.free[levelField] = true
		p.free[contrastField] = e.Likelihood().Varying
	}
	if p.free[contrastField] {
		p.start.Pivot = meanLogFactor(trials, j)
	}
	if e.Inputs.HasEffects() {
		p.start.Doubt = 1
	}
	if e.Trend != nil {
		p.start.Horizon = 1
	}
	if e.Gaps != nil {
		p.start.Gaps = 1
	}

	// A factor moves only if some held-out row tells of it.
	for _, t := range trials {
		for _, row := range t.extras {
			p.free[doubtField] = p.free[doubtField] || row[j].doubt > 0
			p.free[horizonField] = p.free[horizonField] || row[j].horizon > 0
			p.free[gapsField] = p.free[gapsField] || row[j].gaps > 0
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
				mean += (clamp(float64(v), leastLogFactor, mostLogFactor) - mean) / count
			}
		}
	}
	return mean
}

func (p prior) penalty(c Calibration) float64 {
	squares := c.Scale*c.Scale/(p.scaleSD*p.scaleSD) + c.Tails*c.Tails/(p.tailsSD*p.tailsSD)
	squares += (c.Level*c.Level + c.Contrast*c.Contrast) / (tiltSD * tiltSD)
	for field := doubtField; field < fields; field++ {
		if p.free[field] {
			z := math.Log(*c.field(field)) / factorSDs[field]
			squares += z * z
		}
	}
	return squares / 2
}

// step returns c with a field moved up, for a sign of 1, or down, for −1. It
// returns c itself at a bound, or if the field is not free.
func (p prior) step(c Calibration, field int, sign, size float64) Calibration {
	if !p.free[field] {
		return c
	}
	v := c.field(field)
	switch field {
	case scaleField:
		*v = clamp(*v+sign*size*p.scaleSD/4, -20, 20)
	case tailsField:
		*v = clamp(*v+sign*size*p.tailsSD/2, 0, p.maxTails)
	case levelField, contrastField:
		*v = clamp(*v+sign*size/4, -mostTilt, mostTilt)
	default:
		ratio := math.Pow(max(4*size, 2), sign)
		*v = clamp(*v*ratio, leastFactor, mostFactor)
	}
	return c
}

// descend minimises f by compass search.
func (p prior) descend(ctx context.Context, halvings int, f func(Calibration) float64) (at Calibration, least float64) {
	at = p.start
	least = f(at)
	seen := map[Calibration]bool{at: true}
	try := func(next Calibration) {
		if seen[next] || ctx.Err() != nil {
			return
		}
		seen[next] = true
		value := f(next)
		if value < least {
			at, least = next, value
		}
	}
	for halving := range halvings {
		size := math.Ldexp(1, -halving)
		for moved := true; moved; {
			before := least
			for field := range fields {
				try(p.step(at, field, 1, size))
				try(p.step(at, field, -1, size))
			}
			moved = least < before
		}
	}
	return at, least
}

func clamp[T float32 | float64](v, lo, hi T) T { return min(max(v, lo), hi) }
