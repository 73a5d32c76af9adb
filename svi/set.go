package svi

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/data/rows"
)

// An Encoding turns a row in the user's units into the row that an objective reads.
type Encoding[T blas.Float] struct {
	_ [0]func()

	// Inputs and Targets are the widths of an encoded row. 0 keeps the data's.
	Inputs, Targets int

	// Encode overwrites x and y with the encoding of one row, and may be called
	// concurrently. A missing target is NaN. If it is nil the values are only converted to T.
	Encode func(x, y []T, rawX, rawY []float64)
}

// A Set is data with its encoding, ready for any number of calls to [Train].
// They may run at once, unless the data is shared among ranks. On streamed data
// they wait their turn as needed to keep within its memory.
type Set[T blas.Float] rows.Encoded[T]

func (s *Set[T]) encoded() *rows.Encoded[T] { return (*rows.Encoded[T])(s) }

// Encode checks d and prepares it for training. Data in memory is encoded now,
// and streamed data as it is read.
func Encode[T blas.Float](ctx context.Context, d *Data, e Encoding[T]) (*Set[T], error) {
	source := d.source()
	if err := source.Check(ctx); err != nil {
		return nil, err
	}
	summary, err := source.Whole().Summary(ctx)
	if err != nil {
		return nil, err
	}
	if summary.Partial() && e.Encode == nil {
		return nil, errors.New("some targets are NaN, which needs an Encode function that deals with them")
	}
	_, inputs, targets := source.Dims()
	encoding := rows.Encoding[T]{
		Inputs:  cmp.Or(e.Inputs, inputs),
		Targets: cmp.Or(e.Targets, targets),
		Encode:  e.Encode,
		Threads: 1,
	}
	reshapes := encoding.Inputs != inputs || encoding.Targets != targets
	if e.Inputs < 0 || e.Targets < 0 || reshapes && e.Encode == nil {
		return nil, fmt.Errorf("cannot encode %d inputs and %d targets as %d and %d", inputs, targets, encoding.Inputs, encoding.Targets)
	}
	if e.Encode == nil {
		encoding.Encode = func(x, y []T, rawX, rawY []float64) {
			convert(x, rawX)
			convert(y, rawY)
		}
	}
	encoded, err := rows.Encode(ctx, source, encoding)
	return (*Set[T])(encoded), err
}

func convert[To, From blas.Float](dst []To, src []From) {
	for i, v := range src[:len(dst)] {
		dst[i] = To(v)
	}
}
