package inducing

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/arcgp/arcgp/internal/model/cov"
	"github.com/arcgp/arcgp/internal/model/cov/family"
	"github.com/arcgp/arcgp/internal/model/lik"
	"github.com/arcgp/arcgp/internal/numtest/reference"
)

func TestBatchInParts(t *testing.T) {
	x, y := reference.Random(10, 2, 1), reference.Random(10, 1, 2).Data
	points := Points{Kernel: cov.New(cov.Spec{Family: family.RBF}, 2, false), Count: 3, Inputs: 2, Nugget: 1e-6}
	s := NewStochastic(points, lik.Gaussian, 1, 1)
	params := s.Problem(slices.Concat(points.Kernel.Initial(), x.Data[:6]), lik.Gaussian.Initial(), 1).Params
	params[s.box.Len()] = 0.5 // away from the prior
	step := func(rows ...int) []float64 {
		grad := make([]float64, len(params))
		loss := must(s.Gradient(grad, params, batchOf(x, y, rows...)))
		return append(grad, loss)
	}
	whole, firstPart := step(), step(0, 1, 2, 3)

	s.PartRows = 4
	reference.Close(t, "in parts", step(), whole, 1e-10)
	s.Deadline = time.Unix(1, 0)
	reference.Close(t, "past the deadline", step(), firstPart, 1e-10)

	s.Deadline, s.Stop = time.Time{}, func() error { return context.Canceled }
	if _, err := s.Gradient(make([]float64, len(params)), params, batchOf(x, y)); !errors.Is(err, context.Canceled) {
		t.Errorf("a stopped step returned %v", err)
	}
}
