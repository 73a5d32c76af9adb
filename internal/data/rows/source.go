// Package rows is what the models see of their training data, whether the rows
// lie in memory, on disk or on several machines.
//
// A [Source] is a table in the user's units, with a description of its inputs and
// a memory [Budget]. Folds and samples are views of it by row index. [Encode]
// turns it into what an objective reads, once for all its views, and a [Sampler]
// cuts batches from that.
//
// A table is stored either dense or sparse. Its inputs mean the same both ways, but
// a sparse one costs by its non-zeros wherever it is read as a [Row].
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
)

// A reader fills a block with consecutive rows from first on. The block has been
// shaped for its table. It is safe for concurrent use.
type reader interface {
	read(dst Block[float64], first int) error
}

// A Source is a table of inputs and targets, or a view of some of its rows. It is
// safe for concurrent use unless it is shared among ranks.
type Source struct {
	reader          reader // of this rank's rows
	inputs, targets int
	sparse          bool
	rowValues       int     // the inputs stored for a typical row
	descriptions    []Input // nil for unnamed numbers
	logTargets      []int
	has             Annotated
	err             error // what is wrong with the shape, reported at first use

	counts []int // rows held by each rank
	rank   int
	sum    func([]float64) error // nil in a lone process

	// place returns the rank that holds a row of the table and, if it is this
	// one, the row's number there. A rank holds its rows in the table's order.
	place func(row int) (rank, local int)

	budget   Budget
	leastCap int64               // of any rank
	buffers  *semaphore.Weighted // of streams, shared with the views

	view  *selection // nil for a whole table
	id    uint64     // tells the views of one table apart
	cache *derived
}

// derived holds what is worked out once for a table or a view.
type derived struct {
	sync.Mutex
	summary *Summary
	sparse  *Source // whose summary serves, or nil

	densify sync.Once
	dense   *Source
}

var errNoData = errors.New("no training data")

func newSource(r reader, rows, inputs, targets int, budget Budget) *Source {
	s := &Source{
		reader:    r,
		inputs:    inputs,
		targets:   targets,
		rowValues: inputs,
		leastCap:  budget.Cap(),
		counts:    []int{rows},
		place:     alone,
		budget:    budget,
		buffers:   semaphore.NewWeighted(budget.forBuffers()),
		cache:     new(derived),
	}
	switch {
	case r == nil:
		s.err = errNoData
	case rows < 1 || inputs < 1 || targets < 1:
		s.err = fmt.Errorf("the training data has %d rows, %d inputs and %d targets; it needs at least one of each", rows, inputs, targets)
	case budget.limit < 0:
		s.err = fmt.Errorf("the memory limit of %d bytes is negative", budget.limit)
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
func (s *Source) Streamed() bool { return s.budget.streamed }

// Sparse reports whether the inputs are stored by their non-zeros.
func (s *Source) Sparse() bool { return s != nil && s.sparse }

// Budget returns the memory budget of the table.
func (s *Source) Budget() Budget { return s.budget }

// reserve waits until n bytes of buffers fit in what the budget sets aside for
// them. A larger request waits for all of that.
func (s *Source) reserve(ctx context.Context, n int64) (release func(), err error) {
	n = min(n, s.budget.forBuffers())
	if err := s.buffers.Acquire(ctx, n); err != nil {
		return nil, err
	}
	return func() { s.buffers.Release(n) }, nil
}

// blockValues is the size of a block of rows in transit: it stays in the L2 cache.
const blockValues = 1 << 15

// blockRows returns how many rows are best read at a time.
func (s *Source) blockRows() int { return max(1, blockValues/(s.rowValues+s.targets)) }

// fill makes b hold n of this rank's rows from first on, as they are stored.
func (s *Source) fill(b *Block[float64], first, n int) error {
	s.shape(b, n)
	return s.reader.read(*b, first)
}

// Scan calls visit on this rank's rows, a block at a time and in order, until it
// fails. first is the number of the block's first row on this rank. The block is
// dense, and visit's to change, but not to keep.
func (s *Source) Scan(ctx context.Context, visit func(b Block[float64], first int) error) error {
	return s.Densified().ScanRows(ctx, visit)
}

// ScanRows is like Scan, but leaves the blocks as they are stored. [RowAt] and
// [Inputs] read them.
func (s *Source) ScanRows(ctx context.Context, visit func(b Block[float64], first int) error) error {
	if err := s.Err(); err != nil {
		return err
	}
	rows := s.LocalRows()
	size := min(rows, s.blockRows())
	var b Block[float64]
	for first := 0; first < rows; first += size {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := s.fill(&b, first, min(size, rows-first)); err != nil {
			return err
		}
		if err := visit(b, first); err != nil {
			return err
		}
	}
	return nil
}
