package gp

import (
	"testing"

	"github.com/arcgp/arcgp/internal/model/cov"
	"github.com/arcgp/arcgp/internal/model/lik"
	"github.com/arcgp/arcgp/internal/numtest/reference"
)

func TestPriorGradientMatchesDifferences(t *testing.T) {
	spec, err := cov.Parse("periodic(0, length=2)*rq(length~3)+rbf(ard=off)+linear")
	if err != nil {
		t.Fatal(err)
	}
	h := newHyperparameters(cov.New(spec, 3, true), lik.StudentT)
	params := reference.Random(1, len(h.values), 1).Data
	grad, unused := make([]float64, len(params)), make([]float64, len(params))
	h.penalise(0, grad, params, 0.7)
	want := reference.Differences(params, func() float64 { return h.penalise(0, unused, params, 0.7) })
	reference.Close(t, "gradient", grad, want, 1e-6)
}
