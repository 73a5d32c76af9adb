package main

import (
	"strings"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/features"
)

// featureMap returns one direction of one map, as in forward-rbf.
func featureMap[T blas.Float](routine string, rows, frequencies, inputs int) func() {
	direction, name, _ := strings.Cut(routine, "-")
	m, ok := map[string]features.Map{"arccos": features.ArcCosine1, "rbf": features.RBF}[name]
	if !ok {
		return nil
	}
	const scale = 0.5
	x := uniform[T](rows, inputs, 1)
	omega := uniform[T](inputs, frequencies, 1)
	phi := uniform[T](rows, m.Columns(frequencies), 1)
	forward := func() { features.Forward(phi, m, scale, x, omega, nil) }
	if direction == "forward" {
		return forward
	}
	forward()
	dX := uniform[T](rows, inputs, 1)
	dOmega := uniform[T](inputs, frequencies, 1)
	// Backward overwrites dPhi. Zeros take as long as any numbers, and cannot
	// decay into subnormal ones.
	dPhi := uniform[T](rows, phi.Cols, 0)
	return func() { features.Backward(dX, dOmega, dPhi, phi, m, scale, x, omega, nil) }
}
