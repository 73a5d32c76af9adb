package rows

import (
	"context"
	"reflect"
	"sync/atomic"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/num/rng"
)

const (
	// A window takes this share of the memory limit, so that several runs fit.
	windowsPerLimit = 48
	// A larger window mixes no better, and falls out of the processor's cache.
	maxWindowBytes = 16 << 20
	// maxStrata is the number of places in the table that a window draws on.
	maxStrata = 256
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

// A layout divides a table into strata of consecutive rows, and each stratum
// into one block for every window of an epoch. A window takes one block from
// every stratum, so even in a sorted table it is a fair sample of the whole.
type layout struct {
	rows, strata, windows int64
	key                   uint64
}

// newLayout returns a layout whose windows hold about windowRows rows or fewer,
// but never less than a batch, which must not exceed the table.
func newLayout(rows, windowRows, batch int, key uint64) layout {
	strata := min(maxStrata, max(windowRows, batch)/4+1, rows)
	windows := max(1, min((rows-1)/windowRows+1, rows/(batch+strata)))
	return layout{rows: int64(rows), strata: int64(strata), windows: int64(windows), key: key}
}

// capacity returns a bound on the rows of any window.
func (l layout) capacity() int { return int(l.rows/l.windows + l.strata) }

// block returns the rows that a window, counted over all epochs, takes from a stratum.
func (l layout) block(window, stratum int64) (from, to int) {
	turn := int64(rng.Key(l.key, uint64(window/l.windows), uint64(stratum)) % uint64(l.windows))
	start := l.rows * stratum / l.strata
	end := l.rows * (stratum + 1) / l.strata
	i := (window + turn) % l.windows
	return int(start + (end-start)*i/l.windows), int(start + (end-start)*(i+1)/l.windows)
}

// locate returns the window that holds the given position of the endless run of
// rows, and the number of its rows that come before.
func (l layout) locate(position int64) (window int64, skip int) {
	window = position / l.rows * l.windows
	skip = int(position % l.rows)
	for ; ; window++ {
		size := 0
		for stratum := range l.strata {
			from, to := l.block(window, stratum)
			size += to - from
		}
		if skip < size {
			return window, skip
		}
		skip -= size
	}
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
