package model

import (
	"fmt"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/arcgp/arcgp/internal/data/scale"
)

// Relevance turns a weight for each input into shares, in place, or returns nil
// if there is no weight. The length scale of a constant input is never learned,
// and does not count.
func Relevance(weights []float64, inputs *scale.Columns) []float64 {
	for j := range weights {
		if inputs.Constant(j) {
			weights[j] = 0
		}
	}
	total := floats.Sum(weights)
	if total == 0 {
		return nil
	}
	floats.Scale(1/total, weights)
	return weights
}

// Widths spells the widths of hidden layers as the command takes them.
func Widths(hidden []int) string {
	if len(hidden) == 0 {
		return "none"
	}
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(hidden), "[]"), " ", ",")
}
