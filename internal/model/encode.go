package model

import (
	"context"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/data/scale"
	"github.com/arcgp/arcgp/internal/model/lik"
	"github.com/arcgp/arcgp/svi"
)

// Scale returns the standardisation of columns by their mean and spread.
func Scale(c rows.Columns) *scale.Columns { return scale.New(c.Mean, c.SD, c.Min, c.Max) }

// Encoding standardises a row's inputs, and count of its targets from first on.
// Under a likelihood for two classes, those become −1 and +1. Counts stay as they are.
func Encoding(inputs, targets *scale.Columns, family *lik.Family, first, count int) svi.Encoding[float64] {
	return svi.Encoding[float64]{Inputs: inputs.Len(), Targets: count, Encode: func(x, y, rawX, rawY []float64) {
		scale.Apply(inputs, x, rawX)
		for j, v := range rawY[first:][:count] {
			if family.Targets != lik.Numbers {
				y[j] = family.Label(v)
			} else {
				y[j] = targets.Standard(first+j, v)
			}
		}
	}}
}

// Sample returns n rows of data at random, or all if there are no more, encoded.
func Sample(ctx context.Context, data *rows.Source, e svi.Encoding[float64], n int, seed uint64) (x, y blas.Matrix[float64], err error) {
	rawX, rawY, err := data.Sample(ctx, n, seed)
	if err != nil {
		return x, y, err
	}
	n, _ = rawX.Dims()
	x, y = blas.NewMatrix[float64](n, e.Inputs, nil), blas.NewMatrix[float64](n, e.Targets, nil)
	for i := range n {
		e.Encode(x.Row(i), y.Row(i), rawX.RawRowView(i), rawY.RawRowView(i))
	}
	return x, y, nil
}
