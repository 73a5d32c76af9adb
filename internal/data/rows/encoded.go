package rows

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/num/pool"
)

// An Encoding turns a row in the user's units into the row that an objective reads.
type Encoding[T blas.Float] struct {
	Inputs, Targets int // of an encoded row

	// One of these overwrites x and y, and may be called concurrently. Encode is
	// given every input, and EncodeRow the row as it is stored.
	Encode    func(x, y []T, rawX, rawY []float64)
	EncodeRow func(x, y []T, raw Row, rawY []float64)

	Threads int // that encode a table in memory; 0 for all

	// MostBytes, unless it is 0, bounds the encoded table. A larger one is encoded a window at a time.
	MostBytes float64
}

// newPool returns room for encoded rows, and for their weights.
func (e *Encoded[T]) newPool(rows int) Block[T] {
	b := newBlock[T](rows, e.encoding.Inputs, e.encoding.Targets)
	b.Weight = sized(b.Weight, e.source.Weighted(), rows)
	return b
}

// apply writes the encoding of raw to dst, from row first on.
func (e *Encoding[T]) apply(dst *Block[T], first int, raw *Block[float64]) {
	copyRun(dst.Weight, first, raw.Weight, 0, raw.Len())
	for i := range raw.Len() {
		x, y := dst.X.Row(first+i), dst.Y.Row(first+i)
		if e.EncodeRow != nil {
			e.EncodeRow(x, y, RowAt(raw, i), raw.Y.Row(i))
		} else {
			e.Encode(x, y, raw.X.Row(i), raw.Y.Row(i))
		}
	}
}

// Encoded is a table, or a view of one, that is ready to give batches. It is safe
// for concurrent use unless it is shared among ranks.
type Encoded[T blas.Float] struct {
	source   *Source
	digest   uint64
	weight   float64
	encoding Encoding[T]

	// Unless they are streamed, this rank's rows are those of pool that index lists.
	pool  Block[T]
	index []int32 // nil for all of them
}

// Encode checks s, and encodes this rank's rows unless they are to be streamed.
// It is collective.
func Encode[T blas.Float](ctx context.Context, s *Source, e Encoding[T]) (*Encoded[T], error) {
	encoded, err := newEncoded(ctx, s, e)
	if err != nil {
		return nil, err
	}
	if err := s.Agree(encoded.load(ctx)); err != nil {
		return nil, err
	}
	return encoded, nil
}

// View returns the encoding of part, which must be e's table or a view of it. It
// gives the batches that Encode would give for part, but from the rows that e has
// encoded. It is collective.
func (e *Encoded[T]) View(ctx context.Context, part *Source) (*Encoded[T], error) {
	if part == e.source {
		return e, nil
	}
	view, err := newEncoded(ctx, part, e.encoding)
	if err != nil {
		return nil, err
	}
	if e.streams() {
		// There is nothing to share, but the part may fit in one window.
		err = view.load(ctx)
	} else {
		view.pool = e.pool
		view.index = e.poolRows(part)
	}
	if err := part.Agree(err); err != nil {
		return nil, err
	}
	return view, nil
}

// poolRows returns the rows of the pool that make up part.
func (e *Encoded[T]) poolRows(part *Source) []int32 {
	rows := part.rowsIn(e.source)
	if e.index != nil {
		for i, row := range rows {
			rows[i] = e.index[row]
		}
	}
	return rows
}

func newEncoded[T blas.Float](ctx context.Context, s *Source, e Encoding[T]) (*Encoded[T], error) {
	digest, err := s.Digest(ctx)
	if err != nil {
		return nil, err
	}
	if slices.Contains(s.counts, 0) {
		return nil, fmt.Errorf("too few rows to train on: the processes hold %v", s.counts)
	}
	weight, err := s.TotalWeight(ctx)
	return &Encoded[T]{source: s, digest: digest, weight: weight, encoding: e}, err
}

func (e *Encoded[T]) load(ctx context.Context) error {
	if e.streams() {
		return nil
	}
	if e.source.LocalRows() > math.MaxInt32 {
		return errors.New("more than 2³¹ rows must be streamed")
	}
	source := e.rawSource()
	rows := source.LocalRows()
	size := source.blockRows()
	e.pool = e.newPool(rows)
	buffers := make([]Block[float64], pool.Workers(e.encoding.Threads))
	errs := make([]error, (rows+size-1)/size)
	pool.For(len(buffers), len(errs), func(k, worker int) {
		errs[k] = ctx.Err()
		if errs[k] != nil {
			return
		}
		first := k * size
		raw := &buffers[worker]
		errs[k] = source.fill(raw, first, min(size, rows-first))
		if errs[k] == nil {
			e.encoding.apply(&e.pool, first, raw)
		}
	})
	return cmp.Or(errs...)
}

// rawSource returns the source in the form that the encoding reads.
func (e *Encoded[T]) rawSource() *Source {
	if e.encoding.EncodeRow == nil {
		return e.source.Densified()
	}
	return e.source
}

// streams reports whether this rank's rows are encoded a window at a time. Encoded
// rows are all of one width, so a sparse table may fit where its encoding does not.
func (e *Encoded[T]) streams() bool {
	s := e.source
	outgrows := s.sparse && int64(s.LocalRows())*e.rowBytes() > s.budget.forBuffers()
	wholeBytes := float64(slices.Max(s.Whole().counts)) * float64(e.rowBytes())
	overBound := e.encoding.MostBytes > 0 && wholeBytes > e.encoding.MostBytes
	return (s.Streamed() || outgrows || overBound) && s.LocalRows() > e.windowRows()
}

// Source returns the table or view that e encodes.
func (e *Encoded[T]) Source() *Source { return e.source }

// Digest returns the source's [Source.Digest].
func (e *Encoded[T]) Digest() uint64 { return e.digest }

// TotalWeight returns the source's [Source.TotalWeight].
func (e *Encoded[T]) TotalWeight() float64 { return e.weight }

// Concurrency returns how many runs should train on e at once. For streamed
// rows, further ones wait their turn so as to keep within the budget. For
// rows shared among ranks it is 1, and further ones are a mistake.
func (e *Encoded[T]) Concurrency() int {
	switch {
	case e.source.Ranks() > 1:
		return 1
	case e.streams():
		window := newLayout(e.source.LocalRows(), e.windowRows(), 1, 0).capacity()
		runs := e.source.budget.forBuffers() / e.streamBytes(window)
		return int(max(1, min(runs, math.MaxInt32)))
	}
	return math.MaxInt32
}
