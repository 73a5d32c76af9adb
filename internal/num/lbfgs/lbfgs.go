// Package lbfgs drives gonum's L-BFGS for fitting hyperparameters. It adds
// bounds, cancellation, a deadline and an objective that may fail.
package lbfgs

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"
)

// An Objective overwrites grad with the gradient of its loss at x.
type Objective = func(grad, x []float64) (loss float64, err error)

// Settings say where to search and when to stop.
type Settings struct {
	// Lower and Upper bound x. An element is free unless it has both bounds,
	// and both are finite.
	Lower, Upper []float64

	// Strides holds a natural size of step for each of the first elements of x.
	// That of the rest is 1.
	Strides []float64

	Steps     int       // most iterations; 0 means 200
	History   int       // steps remembered, at two vectors each; 0 means 30
	Tolerance float64   // converged when three steps running gain less than this; 0 means 1e-4
	Deadline  time.Time // zero means none
	Progress  func(step int, loss float64)
}

// A Result says how a search ended.
type Result struct {
	Steps     int
	Loss      float64
	Converged bool // false if the steps or the time ran out, or on cancellation
	Stuck     bool // it ended without a step, although the gradient promised a gain
}

var errNotFinite = errors.New("the objective or its gradient is not finite")

// Minimize searches from x, and sets x to the best point that it saw.
//
// It returns an error of f at the first point. At later ones an error only
// shortens the step. If ctx ends, it returns ctx's error, and x is still usable.
func Minimize(ctx context.Context, f Objective, x []float64, s Settings) (Result, error) {
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	r := &search{
		Settings: s, f: f, best: x, result: Result{Loss: math.Inf(1)},
		x: make([]float64, len(x)), grad: make([]float64, len(x)),
	}
	r.Steps = cmp.Or(s.Steps, 200)
	r.Tolerance = cmp.Or(s.Tolerance, 1e-4)
	r.interrupted = func() bool {
		return ctx.Err() != nil || !s.Deadline.IsZero() && time.Now().After(s.Deadline)
	}
	if err := r.evaluate(r.unbounded(x)); err != nil {
		return Result{}, err
	}
	if len(x) == 0 {
		r.result.Converged = true
		return r.result, nil
	}
	steep := floats.Norm(r.grad, math.Inf(1)) > 1
	// A line search gives up at a kink, or when rounding hides the slope. A
	// fresh start tells the two apart: at a minimum it gains nothing.
	for !r.result.Converged && !r.exhausted() {
		before := r.result.Loss
		ended := r.descend(r.unbounded(x))
		r.result.Converged = !r.exhausted() && (ended || before-r.result.Loss < r.Tolerance)
	}
	r.result.Stuck = r.result.Converged && r.result.Steps == 0 && steep
	return r.result, ctx.Err()
}

// A search works on unbounded coordinates u, in strides, which tanh takes into the bounds.
type search struct {
	Settings
	f           Objective
	interrupted func() bool

	u, x, grad []float64 // of the last evaluation; grad is by u
	loss       float64
	trials     int // evaluations since the last step

	best   []float64
	result Result
}

// maxTrials bounds the evaluations of one line search.
const maxTrials = 12

func (r *search) exhausted() bool { return r.result.Steps >= r.Steps || r.interrupted() }

// descend runs L-BFGS from u, and reports whether it met the tolerance.
func (r *search) descend(u []float64) bool {
	r.trials = 0
	problem := optimize.Problem{
		Func: func(u []float64) float64 {
			if r.evaluate(u) != nil {
				return math.Inf(1)
			}
			return r.loss
		},
		Grad: func(grad, u []float64) {
			if r.evaluate(u) != nil {
				clear(r.grad)
			}
			copy(grad, r.grad)
		},
		Status: func() (optimize.Status, error) {
			if r.exhausted() || r.trials > maxTrials {
				return optimize.Failure, nil
			}
			return optimize.NotTerminated, nil
		},
	}
	settings := &optimize.Settings{
		Recorder:  r,
		Converger: &optimize.FunctionConverge{Absolute: r.Tolerance, Iterations: 3},
	}
	result, err := optimize.Minimize(problem, u, settings, &optimize.LBFGS{Store: cmp.Or(r.History, 30)})
	return err == nil && !result.Status.Early()
}

// Init and Record make a search an optimize.Recorder.
func (r *search) Init() error { return nil }

func (r *search) Record(_ *optimize.Location, op optimize.Operation, stats *optimize.Stats) error {
	if op == optimize.MajorIteration && stats.MajorIterations > 1 { // the first is the start
		r.trials = 0
		r.result.Steps++
		if r.Progress != nil {
			r.Progress(r.result.Steps, r.result.Loss)
		}
	}
	return nil
}

// evaluate sets loss and grad for u, unless they are already set for it.
func (r *search) evaluate(u []float64) (err error) {
	if r.u != nil && slices.Equal(u, r.u) {
		if math.IsInf(r.loss, 1) {
			return errNotFinite
		}
		return nil
	}
	r.u = append(r.u[:0], u...)
	r.trials++
	for i, v := range u {
		v *= r.stride(i)
		r.x[i] = v
		if mid, half, ok := r.interval(i); ok {
			r.x[i] = mid + half*math.Tanh(v/half)
		}
	}
	r.loss, err = r.f(r.grad, r.x)
	sum := r.loss + floats.Sum(r.grad)
	if err == nil && (math.IsNaN(sum) || math.IsInf(sum, 0)) {
		err = errNotFinite
	}
	if err != nil {
		r.loss = math.Inf(1)
		return err
	}
	if r.loss < r.result.Loss {
		r.result.Loss = r.loss
		copy(r.best, r.x)
	}
	for i, v := range r.x {
		if mid, half, ok := r.interval(i); ok {
			t := (v - mid) / half
			r.grad[i] *= 1 - t*t
		}
		r.grad[i] *= r.stride(i)
	}
	return nil
}

// unbounded returns the coordinates of x, moved just inside the bounds.
func (r *search) unbounded(x []float64) []float64 {
	const edge = 1 - 1e-4
	u := slices.Clone(x)
	for i, v := range x {
		if mid, half, ok := r.interval(i); ok {
			u[i] = half * math.Atanh(max(-edge, min((v-mid)/half, edge)))
		}
		u[i] /= r.stride(i)
	}
	return u
}

func (r *search) stride(i int) float64 {
	if i < len(r.Strides) {
		return r.Strides[i]
	}
	return 1
}

func (r *search) interval(i int) (mid, half float64, bounded bool) {
	if i >= min(len(r.Lower), len(r.Upper)) {
		return 0, 0, false
	}
	half = (r.Upper[i] - r.Lower[i]) / 2
	return r.Lower[i] + half, half, !math.IsInf(half, 0)
}
