package svi

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/rows"
)

// An Encoding turns a row in the user's units into the row that an objective reads.
type Encoding[T blas.Float] struct {
	_ [0]func()

	// Inputs and Targets are the widths of an encoded row. 0 keeps the data's.
	Inputs, Targets int

	// Encode overwrites x and y with the encoding of one row, and may be called
	// concurrently. If it is nil the values are only converted to T.
	Encode func(x, y []T, rawX, rawY []float64)
}

// A Set is data with its encoding, ready for any number of calls to [Train].
type Set[T blas.Float] struct {
	source   *rows.Source
	encoding Encoding[T]
	digest   uint64
	x, y     blas.Matrix[T] // this rank's rows; without Data if they are streamed
}

// Encode checks d and prepares it for training. Data in memory is encoded now,
// and streamed data as it is read.
func Encode[T blas.Float](ctx context.Context, d *Data, e Encoding[T]) (*Set[T], error) {
	source := d.source()
	digest, err := source.Digest(ctx)
	if err != nil {
		return nil, err
	}
	if slices.Contains(source.RankRows(), 0) {
		return nil, fmt.Errorf("too few rows to train on: the processes hold %v", source.RankRows())
	}
	_, inputs, targets := source.Dims()
	if e.Inputs == 0 {
		e.Inputs = inputs
	}
	if e.Targets == 0 {
		e.Targets = targets
	}
	if e.Inputs < 0 || e.Targets < 0 || e.Encode == nil && (e.Inputs != inputs || e.Targets != targets) {
		return nil, fmt.Errorf("cannot encode %d inputs and %d targets as %d and %d", inputs, targets, e.Inputs, e.Targets)
	}
	if e.Encode == nil {
		e.Encode = func(x, y []T, rawX, rawY []float64) {
			convert(x, rawX)
			convert(y, rawY)
		}
	}
	s := &Set[T]{source: source, encoding: e, digest: digest}
	if !source.Streamed() || source.LocalRows() <= s.windowRows() {
		err = s.load(ctx)
	}
	if err := source.Agree(err); err != nil {
		return nil, err
	}
	return s, nil
}

// Concurrency returns how many calls to [Train] should use s at once. For
// streamed data, further calls wait their turn so as to keep within its memory.
// For data shared among ranks it is 1, and further calls are a mistake.
func (s *Set[T]) Concurrency() int {
	switch {
	case s.source.Ranks() > 1:
		return 1
	case s.x.Data == nil:
		run := s.streamBytes(newLayout(s.source.LocalRows(), s.windowRows(), 1, 0).capacity())
		return int(max(1, min(s.source.Memory()/2/run, math.MaxInt32)))
	}
	return math.MaxInt32
}

func (s *Set[T]) load(ctx context.Context) error {
	if s.source.LocalRows() > math.MaxInt32 {
		return errors.New("more than 2³¹ rows must be streamed")
	}
	s.x, s.y = s.newMatrices(s.source.LocalRows())
	return s.source.Blocks(ctx, func(x, y *mat.Dense, first int) error {
		s.encode(s.x, s.y, first, x.RawMatrix().Data, y.RawMatrix().Data)
		return nil
	})
}

func (s *Set[T]) newMatrices(n int) (x, y blas.Matrix[T]) {
	matrix := func(cols int) blas.Matrix[T] {
		return blas.Matrix[T]{Rows: n, Cols: cols, Stride: cols, Data: make([]T, n*cols)}
	}
	return matrix(s.encoding.Inputs), matrix(s.encoding.Targets)
}

// encode writes the raw rows into x and y from row first on.
func (s *Set[T]) encode(x, y blas.Matrix[T], first int, rawX, rawY []float64) {
	_, inputs, targets := s.source.Dims()
	for i := range len(rawX) / inputs {
		s.encoding.Encode(
			x.Data[(first+i)*x.Stride:][:x.Cols], y.Data[(first+i)*y.Stride:][:y.Cols],
			rawX[i*inputs:][:inputs], rawY[i*targets:][:targets])
	}
}

func convert[To, From blas.Float](dst []To, src []From) {
	for i, v := range src[:len(dst)] {
		dst[i] = To(v)
	}
}
