package lbfgs

import (
	"context"
	"errors"
	"math"
	"testing"
	"time"

	"gonum.org/v1/gonum/optimize/functions"

	"github.com/arcgp/arcgp/internal/numtest/reference"
)

func rosenbrock(grad, x []float64) (float64, error) {
	functions.ExtendedRosenbrock{}.Grad(grad, x)
	return functions.ExtendedRosenbrock{}.Func(x), nil
}

func TestMinimize(t *testing.T) {
	fenced := func(grad, x []float64) (float64, error) {
		if x[1] > 1.2 {
			return 0, errors.New("out of reach")
		}
		if x[1] < -0.2 {
			return math.NaN(), nil
		}
		return rosenbrock(grad, x)
	}
	for name, c := range map[string]struct {
		f            Objective
		lower, upper []float64
		want         []float64
	}{
		"free":     {rosenbrock, nil, nil, []float64{1, 1}},
		"bounded":  {rosenbrock, []float64{-2, math.Inf(-1)}, []float64{0.5, math.Inf(1)}, []float64{0.5, 0.25}},
		"failures": {fenced, nil, nil, []float64{1, 1}},
	} {
		x := []float64{-1.2, 1}
		r, err := Minimize(t.Context(), c.f, x, Settings{Lower: c.lower, Upper: c.upper, Tolerance: 1e-10})
		if err != nil || !r.Converged {
			t.Errorf("%s: got %+v, %v", name, r, err)
		}
		reference.Close(t, name, x, c.want, 1e-4)
	}
}

func TestGradientByUnboundedCoordinates(t *testing.T) {
	r := &search{
		Settings: Settings{Lower: []float64{-2, math.Inf(-1)}, Upper: []float64{0.5, 3}},
		f:        rosenbrock, x: make([]float64, 3), grad: make([]float64, 3),
	}
	x := []float64{0.3, -0.4, 0.9}
	u := r.unbounded(x)
	loss := func() float64 {
		if err := r.evaluate(u); err != nil {
			t.Fatal(err)
		}
		return r.loss
	}
	want := reference.Differences(u, loss)
	loss()
	reference.Close(t, "x", r.x, x, 1e-14)
	reference.Close(t, "gradient", r.grad, want, 1e-7)
}

func TestEarlyStops(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	check := func(s Settings, steps int, want error) {
		t.Helper()
		x := []float64{-1.2, 1}
		r, err := Minimize(ctx, rosenbrock, x, s)
		if loss, _ := rosenbrock(make([]float64, 2), x); r.Converged || r.Steps != steps || r.Loss != loss || !errors.Is(err, want) {
			t.Errorf("got %+v, %v at loss %g; want %d steps and %v", r, err, loss, steps, want)
		}
	}
	check(Settings{Steps: 4}, 4, nil)
	check(Settings{Deadline: time.Unix(1, 0)}, 0, nil)
	check(Settings{Progress: func(int, float64) { cancel() }}, 1, context.Canceled)
}

func TestErrorAtStart(t *testing.T) {
	want := errors.New("broken")
	_, err := Minimize(t.Context(), func(_, _ []float64) (float64, error) { return 0, want }, []float64{1}, Settings{})
	if !errors.Is(err, want) {
		t.Errorf("got %v", err)
	}
}

func TestReconcileFollowsTheGradient(t *testing.T) {
	f := func(grad, x []float64) (float64, error) {
		grad[0], grad[1] = 1000*x[0], x[1]-3
		return 500*x[0]*x[0] + (x[1]-3)*(x[1]-3)/2 + 9*x[0] + 0.3*x[1], nil // tilted against its gradient
	}
	x := []float64{-0.005, 0}
	if _, err := Minimize(t.Context(), Reconcile(f), x, Settings{}); err != nil {
		t.Fatal(err)
	}
	reference.Close(t, "x", x, []float64{0, 3}, 1e-3)
}

func TestStridesFindANarrowMinimum(t *testing.T) {
	// A step of 1 would land among the ripples, far from the nearest minimum.
	ripples := func(grad, x []float64) (float64, error) {
		grad[0] = 1000*math.Sin(1000*x[0]) - 5
		return -math.Cos(1000*x[0]) - 5*x[0], nil
	}
	x := []float64{-1e-3}
	r, err := Minimize(t.Context(), ripples, x, Settings{Lower: []float64{-5}, Upper: []float64{3}, Strides: []float64{1e-3}})
	if err != nil || r.Stuck || math.Abs(x[0]) > 1e-4 {
		t.Errorf("got %v with %+v, %v", x, r, err)
	}
}

func TestSearchWithoutAStep(t *testing.T) {
	misleading := func(grad, _ []float64) (float64, error) {
		for i := range grad {
			grad[i] = 5
		}
		return 0, nil
	}
	for size, stuck := range []bool{false, true} {
		if r, err := Minimize(t.Context(), misleading, make([]float64, size), Settings{}); err != nil || r.Stuck != stuck || !r.Converged {
			t.Errorf("in %d dimensions: %+v, %v", size, r, err)
		}
	}
}
