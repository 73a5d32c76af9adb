package svi

import (
	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/internal/data/rows"
)

// Data is a table of training inputs and targets, in the user's units. Its rows
// must not change while it is in use. A bad shape, or a value that is not
// finite, is reported by the first call that trains on it. Of several targets, a row
// may lack all but one: NaN stands for those.
type Data rows.Source

// A RowReader gives random access to a table that may not fit in memory.
type RowReader interface {
	// ReadRows fills x with the inputs and y with the targets, row after row,
	// of as many consecutive rows as they hold, starting at row first. It is
	// never asked for rows past the end, and may be called concurrently.
	ReadRows(x, y []float64, first int) error
}

// InMemory returns the table whose inputs are the rows of x and whose targets
// are the rows of y. It does not copy them.
//
// If x is a [mat.RowNonZeroDoer] the table is sparse: x is read by its non-zeros,
// which may come in any order, and a deep GP with random features costs by them.
func InMemory(x, y mat.Matrix) *Data { return newData(rows.InMemory(x, y, rows.Budget{})) }

// Stream returns the table of n rows that r reads.
//
// Training reads it in blocks drawn from all over the table, ahead of need, so
// the rows may be in any order. All the runs that train on it keep their
// buffers within half of memory bytes, and results depend on that number. A
// memory of 0 means half of what the machine or its control group allows.
func Stream(r RowReader, n, inputs, targets int, memory int64) *Data {
	return newData(rows.Stream(r, n, inputs, targets, rows.NewBudget(memory)))
}

// Dims returns the number of rows, over all ranks, and of input and target columns.
func (d *Data) Dims() (n, inputs, targets int) { return d.source().Dims() }

// A Cluster is this process's place among several that train one model, each on
// rows of its own. The zero value is a process on its own.
type Cluster struct {
	_ [0]func()

	Rank, Ranks int // this process is number Rank, from 0, of Ranks

	// Sum replaces its argument by the sum of all ranks' arguments, with the
	// same bits on each, as MPI's all-reduce does.
	Sum func([]float64) error
}

// Share joins d with the tables of the other ranks, for data-parallel training.
//
// Every rank must call Share, and then make the same calls on the result, one
// at a time and in the same order. All ranks end with the same parameters.
//
// If a table is dealt out in turn, row i to rank i mod Ranks, a model samples and
// holds out the same rows as it would in one process.
func (d *Data) Share(c Cluster) (*Data, error) {
	if c.Rank == 0 && (c.Ranks == 0 || c.Ranks == 1) {
		return d, nil
	}
	s, err := d.source().Share(c.Rank, c.Ranks, c.Sum)
	return newData(s), err
}

func newData(s *rows.Source) *Data { return (*Data)(s) }

func (d *Data) source() *rows.Source { return (*rows.Source)(d) }
