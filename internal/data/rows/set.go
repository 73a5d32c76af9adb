package rows

import (
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/blas"
)

// A Set is a table with its encoding.
type Set[T blas.Float] struct {
	Source          *Source
	Inputs, Targets int // of an encoded row
	Encode          func(x, y []T, rawX, rawY []float64)

	x, y blas.Matrix[T] // this rank's rows, once loaded
}

// Load encodes this rank's rows, unless they are to be streamed.
func (s *Set[T]) Load(ctx context.Context) error {
	if s.streams() {
		return nil
	}
	if s.Source.LocalRows() > math.MaxInt32 {
		return errors.New("more than 2³¹ rows must be streamed")
	}
	s.x, s.y = s.newMatrices(s.Source.LocalRows())
	return s.Source.Blocks(ctx, func(x, y *mat.Dense, first int) error {
		s.encode(s.x, s.y, first, x.RawMatrix().Data, y.RawMatrix().Data)
		return nil
	})
}

func (s *Set[T]) streams() bool { return s.Source.Streamed() && s.Source.LocalRows() > s.windowRows() }

// Concurrency returns how many runs should train on s at once. For streamed
// rows, further ones wait their turn so as to keep within the memory limit. For
// rows shared among ranks it is 1, and further ones are a mistake.
func (s *Set[T]) Concurrency() int {
	switch {
	case s.Source.Ranks() > 1:
		return 1
	case s.streams():
		run := s.streamBytes(newLayout(s.Source.LocalRows(), s.windowRows(), 1, 0).capacity())
		return int(max(1, min(s.Source.Memory()/2/run, math.MaxInt32)))
	}
	return math.MaxInt32
}

func (s *Set[T]) newMatrices(n int) (x, y blas.Matrix[T]) {
	return blas.NewMatrix[T](n, s.Inputs, nil), blas.NewMatrix[T](n, s.Targets, nil)
}

// encode writes the raw rows into x and y from row first on.
func (s *Set[T]) encode(x, y blas.Matrix[T], first int, rawX, rawY []float64) {
	_, inputs, targets := s.Source.Dims()
	for i := range len(rawX) / inputs {
		s.Encode(x.Row(first+i), y.Row(first+i), rawX[i*inputs:][:inputs], rawY[i*targets:][:targets])
	}
}
