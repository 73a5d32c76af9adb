package gp

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/arcgp/arcgp/internal/model/cov"
)

// scaleSpread is the prior standard deviation of a kernel's log length scales
// about their mean. With many inputs and few rows, the evidence alone overfits
// by switching most inputs off.
const scaleSpread = 1

// A pull is a weak prior on a log: −log p = slope·log cosh(v − centre). Its force is
// bounded, so data that speak clearly move v as far as they like.
type pull struct{ centre, slope float64 }

// With a handful of rows, the best evidence is mostly that of a model far too sure.
// These lean the other way, enough for 95% intervals to hold about that share of new
// rows, as TestFewRowsAreCovered checks. The kernel's centres count from its initial
// values, and are those values where they are anchored.
var (
	variancePull = pull{centre: 2.5, slope: 2}
	lengthPull   = pull{centre: -0.3, slope: 3}
	noisePull    = pull{centre: -0.5, slope: 1}
)

// pullStrength returns the share of the pulls that acts on a fit to n rows. Many rows
// need none, and a term that they do not call for must be free to vanish.
func (p *problem) pullStrength(n int) float64 {
	const halved, none = 25, 200
	if !p.measured() || n >= none {
		return 0
	}
	ratio := float64(n) / halved
	return 1 / (1 + ratio*ratio)
}

// at returns the pull's penalty at v, and its derivative.
func (u pull) at(v float64) (value, slope float64) {
	d := v - u.centre
	return u.slope * math.Log(math.Cosh(d)), u.slope * math.Tanh(d)
}

// penalise returns total plus the negative log prior of params, whose gradient it adds to grad.
func (h *hyperparameters) penalise(total float64, grad, params []float64, strength float64) float64 {
	dScales := h.fn.LengthScales(grad)
	for i, scales := range h.fn.LengthScales(params) {
		mean := floats.Sum(scales) / float64(len(scales))
		for j, v := range scales {
			z := (v - mean) / scaleSpread
			total += z * z / 2
			dScales[i][j] += z / scaleSpread
		}
	}
	add := func(i int, u pull, origin float64) {
		if i < h.fn.NumParams() && h.fn.Anchored(i) {
			u.centre = 0
		}
		value, slope := u.at(params[i] - origin)
		total += strength * value
		grad[i] += strength * slope
	}
	initial := h.fn.Initial()
	for i, origin := range initial {
		switch h.fn.Key(i) {
		case cov.Variance:
			add(i, variancePull, origin)
		case cov.Length:
			add(i, lengthPull, origin)
		}
	}
	if noise := len(initial); noise < len(params) {
		add(noise, noisePull, 0)
	}
	return total
}
