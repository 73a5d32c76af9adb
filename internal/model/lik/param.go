package lik

import (
	"fmt"
	"math"
)

const maxParams = 2

// A param is a parameter, which is learned as a logarithm. If a family has any,
// the first is the noise's squared scale, and the others set its shape.
type param struct {
	name            string
	initial, lo, hi float64 // on standardised targets, before the logarithm is taken
	minLog, maxLog  float64 // of what a model file may hold

	// A Head has no bounds, and so may learn a shape in a form of its own.
	headInitial float64
	fromHead    func(float64) float64
}

// squaredScale returns the first parameter, under the name that its root has.
func squaredScale(name string) param {
	return param{name: name, initial: 0.1, lo: 1e-8, hi: 100, minLog: -40, maxLog: 40, headInitial: -2}
}

// NumParams returns the number of parameters for one target.
func (f *Family) NumParams() int { return len(f.params) }

// Initial returns parameters from which to start on standardised targets.
func (f *Family) Initial() (params []float64) {
	for _, p := range f.params {
		params = append(params, math.Log(p.initial))
	}
	return params
}

// Bounds returns the range in which to look for the parameters.
func (f *Family) Bounds() (lo, hi []float64) {
	for _, p := range f.params {
		lo = append(lo, math.Log(p.lo))
		hi = append(hi, math.Log(p.hi))
	}
	return lo, hi
}

// Validate checks parameters that come from a file.
func (f *Family) Validate(params []float64) error {
	for i, p := range f.params {
		if params[i] < p.minLog || params[i] > p.maxLog {
			return fmt.Errorf("the likelihood's parameters %v are out of range", params)
		}
	}
	return nil
}

// Describe returns the name and the value of parameter i, for a target whose
// standardised unit is the given one.
func (f *Family) Describe(i int, param, unit float64) (name, value string) {
	if i == 0 {
		return f.params[i].name, fmt.Sprintf("%.4g", math.Exp(param/2)*unit)
	}
	return f.params[i].name, fmt.Sprintf("%.3g", math.Exp(param))
}
