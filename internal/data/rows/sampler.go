package rows

import (
	"context"
	"math/bits"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/num/rng"
)

// The random streams that derive from a sampler's key. Those from Streams on are
// left to the caller.
const (
	streamOrder = iota
	streamBlocks
	Streams
)

// A Sampler cuts batches from an endless run of shuffled epochs. An epoch is a
// run of windows, each shuffled by itself; data in memory is a single window.
type Sampler[T blas.Float] struct {
	X, Y blas.Matrix[T]
	Rows []int32 // of X and Y: the current batch

	stream *stream[T] // nil for data in memory
	key    uint64

	window int64 // the next one to open, counted over all epochs
	base   int32 // the row of X and Y at which the open one starts
	order  shuffle
}

// NewSampler returns a sampler whose first batch is that of the given step.
func NewSampler[T blas.Float](ctx context.Context, s *Set[T], batch, step int, key uint64) (*Sampler[T], error) {
	b := &Sampler[T]{X: s.x, Y: s.y, Rows: make([]int32, batch), key: rng.Key(key, streamOrder)}
	n, position := int64(s.Source.LocalRows()), int64(step)*int64(batch)
	window, skip, capacity := position/n, int(position%n), s.x.Rows
	if s.streams() {
		l := newLayout(int(n), s.windowRows(), batch, rng.Key(key, streamBlocks))
		window, skip = l.locate(position)
		var err error
		if b.stream, err = newStream(ctx, s, l, window); err != nil {
			return nil, err
		}
		b.X, b.Y, capacity = b.stream.x, b.stream.y, l.capacity()
	}
	b.window, b.order.rows = window, make([]int32, 0, capacity)
	if err := b.open(); err != nil {
		b.Close()
		return nil, err
	}
	for skip > 0 {
		skip -= b.order.draw(b.Rows[:min(skip, batch)], 0)
	}
	return b, nil
}

// Next overwrites b.Rows with the following batch.
func (b *Sampler[T]) Next() error {
	if b.stream != nil {
		b.stream.prefetch()
	}
	n := b.order.draw(b.Rows, b.base)
	if n < len(b.Rows) { // no window is smaller than a batch
		if err := b.open(); err != nil {
			return err
		}
		b.order.draw(b.Rows[n:], b.base)
	}
	return nil
}

func (b *Sampler[T]) open() (err error) {
	n := b.X.Rows
	if b.stream != nil {
		if b.base, n, err = b.stream.take(); err != nil {
			return err
		}
	}
	b.order.reset(n, rng.Key(b.key, uint64(b.window)))
	b.window++
	return nil
}

// Close returns once the table is no longer being read.
func (b *Sampler[T]) Close() {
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
