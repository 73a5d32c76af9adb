package rows

import (
	"context"
	"reflect"
	"sync/atomic"

	"github.com/arcgp/arcgp/blas"
)

const (
	// A window takes this share of the memory limit, so that several runs fit.
	windowsPerLimit = 48
	// A larger window mixes no better, and falls out of the processor's cache.
	maxWindowBytes = 16 << 20
)

// rowBytes returns the size of an encoded row.
func (e *Encoded[T]) rowBytes() int64 {
	size := int64(e.encoding.Inputs+e.encoding.Targets) * int64(reflect.TypeFor[T]().Size())
	if e.source.Weighted() {
		size += 8
	}
	return size
}

// windowRows returns how many streamed rows are shuffled together.
func (e *Encoded[T]) windowRows() int {
	bytes := min(e.source.budget.Cap()/windowsPerLimit, maxWindowBytes)
	return int(max(1, bytes/e.rowBytes()))
}

// streamBytes returns the memory of a run: two windows, and the order of one.
func (e *Encoded[T]) streamBytes(windowRows int) int64 {
	return int64(windowRows) * (2*e.rowBytes() + 4)
}

// A stream holds two windows in the halves of its pool. A goroutine reads and
// encodes one while the other is trained on.
type stream[T blas.Float] struct {
	pool   Block[T]
	table  *Encoded[T]
	layout layout

	raw      Block[float64]
	window   int64 // the next one to take
	reading  bool  // whether it has been asked for
	requests chan int64
	results  chan filled
	closed   atomic.Bool
	release  func()
}

type filled struct {
	rows int
	err  error
}

func newStream[T blas.Float](ctx context.Context, table *Encoded[T], l layout, window int64) (*stream[T], error) {
	release, err := table.source.reserve(ctx, table.streamBytes(l.capacity()))
	if err != nil {
		return nil, err
	}
	s := &stream[T]{
		pool:     table.newPool(2 * l.capacity()),
		table:    table,
		layout:   l,
		window:   window,
		requests: make(chan int64, 1),
		results:  make(chan filled, 1),
		release:  release,
	}
	go func() {
		defer close(s.results)
		for window := range s.requests {
			n, err := s.fill(window)
			s.results <- filled{n, err}
		}
	}()
	return s, nil
}

// prefetch starts on the next window, over the one before the last taken.
func (s *stream[T]) prefetch() {
	if !s.reading {
		s.reading = true
		s.requests <- s.window
	}
}

// take waits for the next window, and returns where it lies in the pool.
func (s *stream[T]) take() (base int32, n int, err error) {
	s.prefetch()
	result := <-s.results
	base = int32(s.base(s.window))
	s.window++
	s.reading = false
	return base, result.rows, result.err
}

func (s *stream[T]) base(window int64) int { return int(window%2) * s.layout.capacity() }

// fill reads and encodes a window, and returns the number of its rows.
func (s *stream[T]) fill(window int64) (n int, err error) {
	source := s.table.rawSource()
	for stratum := range s.layout.strata {
		from, to := s.layout.block(window, stratum)
		for from < to && !s.closed.Load() {
			if err := source.fill(&s.raw, from, min(to-from, source.blockRows())); err != nil {
				return 0, err
			}
			s.table.encoding.apply(&s.pool, s.base(window)+n, &s.raw)
			from += s.raw.Len()
			n += s.raw.Len()
		}
	}
	return n, nil
}

// close returns once the reader is no longer in use.
func (s *stream[T]) close() {
	s.closed.Store(true)
	close(s.requests)
	for range s.results {
		continue // the window in progress is dropped
	}
	s.release()
}
