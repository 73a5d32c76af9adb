package rows

import (
	"cmp"
	"math"

	"github.com/arcgp/arcgp/internal/sys/memlimit"
)

// A Budget is the memory that a table and the work on it may take. Whatever
// allocates by the size of the data asks it first. The zero value has the default
// cap: half of what the machine or its control group allows.
type Budget struct {
	limit    int64 // 0 for the default
	streamed bool  // the rows are read on demand
}

// NewBudget returns the budget with a cap in bytes, or the default for 0.
func NewBudget(limit int64) Budget { return Budget{limit: limit} }

// Cap returns the bytes that the rows and their buffers may take.
func (b Budget) Cap() int64 { return cmp.Or(b.limit, memlimit.Default()) }

// HoldsBytes reports whether a table of that size should be kept in memory. It may take
// a quarter of the cap, since models keep encodings of it beside it.
func (b Budget) HoldsBytes(size float64) bool { return size <= float64(b.Cap()/4) }

// Portion returns the bytes for a copy of some rows that may take one of so many
// parts of the cap. A table in memory has room for a copy of any of its rows, and
// gets math.MaxInt64: a model of it must not depend on the machine's size.
func (b Budget) Portion(parts int64) int64 {
	if !b.streamed {
		return math.MaxInt64
	}
	return b.Cap() / parts
}

// forBuffers returns the bytes that all the streams of a table may take at once.
func (b Budget) forBuffers() int64 { return b.Cap() / 2 }

// ModelCap returns the bytes beyond which a model is refused: the limit in its own
// settings, or the default cap if that is 0. The cap of a table refuses no model.
func (Budget) ModelCap(own int64) int64 { return NewBudget(own).Cap() }
