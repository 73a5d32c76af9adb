package lbfgs

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Reconcile returns an objective for a log likelihood whose value and gradient
// are separate estimates from fixed random probes.
//
// Near the optimum the two disagree about which way is down, and a line search
// fails. So the result's value changes, from the best point so far, by the
// integral of the gradient along the way. That is trusted only as far as the
// error of f's own values could explain the difference.
func Reconcile(f Objective) Objective {
	var bestX, bestGrad []float64
	var best, bestRaw float64
	return func(grad, x []float64) (float64, error) {
		raw, err := f(grad, x)
		if err != nil {
			return 0, err
		}
		value := raw
		if bestX != nil {
			step := floats.SubTo(make([]float64, len(x)), x, bestX)
			before, after := floats.Dot(bestGrad, step), floats.Dot(grad, step)
			change := raw - bestRaw
			// The probes' error grows with the step's length in standard errors.
			slack := math.Sqrt(math.Abs(after - before))
			integral := (before + after) / 2
			value = best + max(change-slack, min(integral, change+slack))
		}
		if bestX == nil || value < best {
			bestX, bestGrad = slices.Clone(x), slices.Clone(grad)
			best, bestRaw = value, raw
		}
		return value, nil
	}
}
