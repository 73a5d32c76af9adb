package rows

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/blas"
)

// Memory returns the cap of a streamed table, and 0 for any other.
func (s *Source) Memory() int64 {
	if !s.Streamed() {
		return 0
	}
	return s.budget.Cap()
}

// Blocks is [Source.Scan] with gonum's matrices.
func (s *Source) Blocks(ctx context.Context, visit func(x, y *mat.Dense, first int) error) error {
	return s.Scan(ctx, func(b Block[float64], first int) error {
		x, y := Dense(b)
		return visit(x, y, first)
	})
}

// A Set is a table with the widths of an encoded row.
type Set[T blas.Float] struct {
	Source          *Source
	Inputs, Targets int
}

// Concurrency is [Encoded.Concurrency] for an encoding of these widths.
func (s *Set[T]) Concurrency() int {
	e := Encoded[T]{source: s.Source, encoding: Encoding[T]{Inputs: s.Inputs, Targets: s.Targets}}
	return e.Concurrency()
}
