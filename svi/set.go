package svi

import (
	"context"
	"fmt"
	"slices"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/data/rows"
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
// They may run at once, unless the data is shared among ranks. On streamed data
// they wait their turn as needed to keep within its memory.
type Set[T blas.Float] struct {
	digest uint64
	rows   rows.Set[T]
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
	s := &Set[T]{digest, rows.Set[T]{Source: source, Inputs: e.Inputs, Targets: e.Targets, Encode: e.Encode}}
	if err := source.Agree(s.rows.Load(ctx)); err != nil {
		return nil, err
	}
	return s, nil
}

func convert[To, From blas.Float](dst []To, src []From) {
	for i, v := range src[:len(dst)] {
		dst[i] = To(v)
	}
}
