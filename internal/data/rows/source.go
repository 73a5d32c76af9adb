// Package rows is what the models see of their training data: its shape, its
// column statistics, samples and cross-validation folds, whether the rows lie
// in memory, on disk or on several machines.
//
// A *svi.Data converts to a *Source and back.
//
// When the rows are shared among ranks, the methods marked collective must be
// called by every rank in the same order, and give every rank the same answer.
package rows

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"golang.org/x/sync/semaphore"
	"gonum.org/v1/gonum/mat"
)

// A Reader fills x and y, row-major, with consecutive rows from first on. It is
// safe for concurrent use.
type Reader interface {
	ReadRows(x, y []float64, first int) error
}

// A Source is a table of inputs and targets. It is safe for concurrent use
// unless it is shared among ranks.
type Source struct {
	reader          Reader
	inputs, targets int
	err             error // what is wrong with the shape, reported at first use

	counts []int // rows held by each rank
	rank   int
	sum    func([]float64) error // nil in a lone process

	// place returns the rank that holds a row of the table and, if it is this
	// one, the row's number there. A rank holds its rows in the table's order.
	place func(row int) (rank, local int)

	memory  int64 // 0 unless streamed
	buffers *semaphore.Weighted

	whole *Source // the table that this one is a part of, or nil
	part  uint64  // tells the parts of one table apart
	cache *summaryCache
}

type summaryCache struct {
	sync.Mutex
	summary *Summary
}

var errNoData = errors.New("no training data")

// New returns the table that r reads. A memory of 0 says that its rows are in
// memory already; otherwise they are streamed within that many bytes.
func New(r Reader, rows, inputs, targets int, memory int64) *Source {
	s := &Source{
		reader: r, inputs: inputs, targets: targets, counts: []int{rows}, place: alone,
		memory: memory, buffers: semaphore.NewWeighted(memory / 2), cache: new(summaryCache),
	}
	switch {
	case r == nil:
		s.err = errNoData
	case rows < 1 || inputs < 1 || targets < 1:
		s.err = fmt.Errorf("the training data has %d rows, %d inputs and %d targets; it needs at least one of each", rows, inputs, targets)
	case memory < 0:
		s.err = fmt.Errorf("the memory limit of %d bytes is negative", memory)
	}
	return s
}

func alone(row int) (rank, local int) { return 0, row }

// Err reports what is wrong with the shape of s, without reading any rows.
func (s *Source) Err() error {
	if s == nil || s.cache == nil {
		return errNoData
	}
	return s.err
}

// Dims returns the shape of the table, counting the rows of all ranks.
func (s *Source) Dims() (rows, inputs, targets int) {
	if s == nil {
		return 0, 0, 0
	}
	for _, n := range s.counts {
		rows += n
	}
	return rows, s.inputs, s.targets
}

// LocalRows returns the number of rows that this rank holds.
func (s *Source) LocalRows() int { return s.counts[s.rank] }

// Streamed reports whether the rows are read on demand rather than held in memory.
func (s *Source) Streamed() bool { return s.memory > 0 }

// Memory returns the limit in bytes of a streamed table, and 0 for any other.
func (s *Source) Memory() int64 { return s.memory }

// Reserve waits until n bytes of buffers fit in the half of the memory limit
// that a streamed table and its parts set aside for them. A larger request
// waits for all of it.
func (s *Source) Reserve(ctx context.Context, n int64) (release func(), err error) {
	n = min(n, s.memory/2)
	if err := s.buffers.Acquire(ctx, n); err != nil {
		return nil, err
	}
	return func() { s.buffers.Release(n) }, nil
}

// ReadRows reads from this rank's rows.
func (s *Source) ReadRows(x, y []float64, first int) error {
	return s.reader.ReadRows(x, y, first)
}

// blockValues is the size of a block of rows in transit: it stays in the L2 cache.
const blockValues = 1 << 15

// BlockRows returns how many rows are best read at a time.
func (s *Source) BlockRows() int { return max(1, blockValues/(s.inputs+s.targets)) }

// Blocks calls f on this rank's rows, a block at a time and in order, until it
// fails. x and y are f's to change, but not to keep.
func (s *Source) Blocks(ctx context.Context, f func(x, y *mat.Dense, first int) error) error {
	if err := s.Err(); err != nil {
		return err
	}
	rows := s.LocalRows()
	size := min(rows, s.BlockRows())
	x, y := make([]float64, size*s.inputs), make([]float64, size*s.targets)
	for first := 0; first < rows; first += size {
		if err := ctx.Err(); err != nil {
			return err
		}
		n := min(size, rows-first)
		x, y = x[:n*s.inputs], y[:n*s.targets]
		if err := s.ReadRows(x, y, first); err != nil {
			return err
		}
		if err := f(mat.NewDense(n, s.inputs, x), mat.NewDense(n, s.targets, y), first); err != nil {
			return err
		}
	}
	return nil
}
