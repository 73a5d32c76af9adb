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
// A window of weighted rows gives as many rows as it has, in proportion to their weights.
type Sampler[T blas.Float] struct {
	Pool Block[T]
	Rows []int32 // of Pool: the current batch

	// Weight is how many rows a row of the current batch stands for: the mean weight
	// in its window.
	Weight float64

	stream *stream[T] // nil for data in memory
	index  []int32    // the rows of Pool that a view in memory has; nil for all
	key    uint64

	window int64 // the next one to open, counted over all epochs
	base   int32 // the row of Pool at which the open one starts
	order  shuffle
	weight float64 // the mean of the open one
}

// NewSampler returns a sampler whose first batch is that of the given step.
func NewSampler[T blas.Float](ctx context.Context, e *Encoded[T], batch, step int, key uint64) (*Sampler[T], error) {
	b := &Sampler[T]{Pool: e.pool, Rows: make([]int32, batch), index: e.index, key: rng.Key(key, streamOrder), weight: 1}
	rows := e.source.LocalRows()
	position := int64(step) * int64(batch)
	b.window = position / int64(rows)
	skip := int(position % int64(rows))
	capacity := rows
	if e.streams() {
		l := newLayout(rows, e.windowRows(), batch, rng.Key(key, streamBlocks))
		b.window, skip = l.locate(position)
		stream, err := newStream(ctx, e, l, b.window)
		if err != nil {
			return nil, err
		}
		b.stream = stream
		b.Pool = stream.pool
		capacity = l.capacity()
	}
	b.order.rows = make([]int32, 0, capacity)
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
	b.Weight = b.weight
	if n < len(b.Rows) { // no window is smaller than a batch
		if err := b.open(); err != nil {
			return err
		}
		b.order.draw(b.Rows[n:], b.base)
		b.Weight += (b.weight - b.Weight) * float64(len(b.Rows)-n) / float64(len(b.Rows))
	}
	return nil
}

func (b *Sampler[T]) open() error {
	key := rng.Key(b.key, uint64(b.window))
	switch {
	case b.stream != nil:
		base, n, err := b.stream.take()
		if err != nil {
			return err
		}
		b.base = base
		b.order.reset(n, key)
	case b.index != nil:
		b.order.resetTo(b.index, key)
	default:
		b.order.reset(b.Pool.Len(), key)
	}
	if b.Pool.Weight != nil {
		offset := float64(rng.Key(key, 1)>>11) / (1 << 53) // uniform below 1
		b.weight = b.resample(b.order.rows, offset)
	}
	b.window++
	return nil
}

// resample replaces the rows of the open window by a systematic sample of as many: their
// weights are laid end to end, and read at even steps from offset, which is below 1. It
// returns their mean weight.
func (b *Sampler[T]) resample(rows []int32, offset float64) (mean float64) {
	weight := func(i int) float64 {
		if b.index != nil {
			return b.Pool.Weight[b.index[i]]
		}
		return b.Pool.Weight[int(b.base)+i]
	}
	for i := range rows {
		mean += weight(i)
	}
	mean /= float64(len(rows))
	i := 0
	end := weight(0) // of row i
	for step := range rows {
		for (float64(step)+offset)*mean >= end && i+1 < len(rows) {
			i++
			end += weight(i)
		}
		rows[step] = int32(i)
		if b.index != nil {
			rows[step] = b.index[i]
		}
	}
	return mean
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

// reset starts to shuffle the rows below n.
func (s *shuffle) reset(n int, key uint64) {
	s.rows = s.rows[:n]
	s.state = key
	for i := range s.rows {
		s.rows[i] = int32(i)
	}
}

// resetTo starts to shuffle the given rows, moving each as reset would its position.
func (s *shuffle) resetTo(rows []int32, key uint64) {
	s.rows = append(s.rows[:0], rows...)
	s.state = key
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
		dst[i] = base + rows[j]
		rows[j] = rows[last]
		rows = rows[:last]
	}
	s.rows, s.state = rows, state
	return len(dst)
}
