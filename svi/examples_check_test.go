package svi_test

import (
	"testing"

	"github.com/arcgp/arcgp/internal/numtest/reference"
	"github.com/arcgp/arcgp/svi"
)

// People copy the examples, so their gradients are held to differences too.
func TestExampleGradients(t *testing.T) {
	b := &svi.Batch[float64]{PoolX: reference.Random(4, 1, 1), PoolY: reference.Random(4, 1, 2), Indices: []int32{3, 0, 3}, Local: 2, Global: 0.5}
	for size, objective := range map[int]svi.Objective[float64]{2: line{}, 3 * frequencies: new(network)} {
		params, got := reference.Random(size, 1, 3).Data, make([]float64, size)
		loss := func() float64 {
			value, _ := objective.Gradient(got, params, b)
			return value
		}
		want := reference.Differences(params, loss)
		loss()
		reference.Close(t, "gradient", got, want, 1e-5)
	}
}
