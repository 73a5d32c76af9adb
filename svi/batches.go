package svi

import (
	"context"
	"math/bits"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/rng"
)

// The random streams that derive from a run's seed and the rank.
const (
	streamOrder = iota
	streamBlocks
	streamSteps
)

// A sampler cuts batches from an endless run of shuffled epochs. An epoch is a
// run of windows, each shuffled by itself; data in memory is a single window.
type sampler[T blas.Float] struct {
	x, y   blas.Matrix[T]
	rows   []int32    // the current batch
	stream *stream[T] // nil for data in memory
	key    uint64

	window int64 // the next one to open, counted over all epochs
	base   int32 // the row of x and y at which the open one starts
	order  shuffle
}

// newSampler returns a sampler whose first batch is that of the given step.
func newSampler[T blas.Float](ctx context.Context, s *Set[T], batch, step int, key uint64) (*sampler[T], error) {
	b := &sampler[T]{x: s.x, y: s.y, rows: make([]int32, batch), key: rng.Key(key, streamOrder)}
	n, position := int64(s.source.LocalRows()), int64(step)*int64(batch)
	window, skip, capacity := position/n, int(position%n), s.x.Rows
	if s.x.Data == nil {
		l := newLayout(int(n), s.windowRows(), batch, rng.Key(key, streamBlocks))
		window, skip = l.locate(position)
		var err error
		if b.stream, err = newStream(ctx, s, l, window); err != nil {
			return nil, err
		}
		b.x, b.y, capacity = b.stream.x, b.stream.y, l.capacity()
	}
	b.window, b.order.rows = window, make([]int32, 0, capacity)
	if err := b.open(); err != nil {
		b.close()
		return nil, err
	}
	for skip > 0 {
		skip -= b.order.draw(b.rows[:min(skip, batch)], 0)
	}
	return b, nil
}

// next overwrites b.rows with the following batch.
func (b *sampler[T]) next() error {
	if b.stream != nil {
		b.stream.prefetch()
	}
	n := b.order.draw(b.rows, b.base)
	if n < len(b.rows) { // no window is smaller than a batch
		if err := b.open(); err != nil {
			return err
		}
		b.order.draw(b.rows[n:], b.base)
	}
	return nil
}

func (b *sampler[T]) open() (err error) {
	n := b.x.Rows
	if b.stream != nil {
		if b.base, n, err = b.stream.take(); err != nil {
			return err
		}
	}
	b.order.reset(n, rng.Key(b.key, uint64(b.window)))
	b.window++
	return nil
}

func (b *sampler[T]) close() {
	if b.stream != nil {
		b.stream.close()
	}
}

// A shuffle is a Fisher–Yates shuffle done a few rows at a time, so that every
// step pays for its own batch and no more.
type shuffle struct {
	rows  []int32 // not drawn yet
	state uint64
}

func (s *shuffle) reset(n int, key uint64) {
	s.rows, s.state = s.rows[:n], key
	for i := range s.rows {
		s.rows[i] = int32(i)
	}
}

// draw fills dst with the next rows, plus base, and returns how many there were.
// The generator is wyrand, written out because a call costs more than it does.
func (s *shuffle) draw(dst []int32, base int32) int {
	rows, state := s.rows, s.state
	dst = dst[:min(len(dst), len(rows))]
	for i := range dst {
		state += 0xa0761d6478bd642f
		hi, lo := bits.Mul64(state, state^0xe7037ed1a0b428db)
		j, _ := bits.Mul64(hi^lo, uint64(len(rows)))
		last := len(rows) - 1
		dst[i], rows[j] = base+rows[j], rows[last]
		rows = rows[:last]
	}
	s.rows, s.state = rows, state
	return len(dst)
}
