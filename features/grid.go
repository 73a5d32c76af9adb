package features

import (
	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/num/gemm"
	"github.com/arcgp/arcgp/internal/num/microkernel"
	"github.com/arcgp/arcgp/internal/num/pool"
)

// A span is the rows, inputs or frequencies [first, end).
type span struct{ first, end int }

func (s span) len() int { return s.end - s.first }

// piece returns the part of s from first on, of at most the given size.
func (s span) piece(first, size int) span { return span{first, min(first+size, s.end)} }

// A grid cuts a product's result into tasks. The cuts change no bit of it.
type grid struct {
	workers       int
	rows, cols    span
	height, width int // of a task
}

// newGrid cuts a result whose elements are sums of depth terms. Each task packs
// its own columns, so those are split first.
func newGrid[T blas.Float](k *microkernel.Set[T], rows, cols, depth int, o *blas.Options) grid {
	g := grid{workers: 1, rows: span{0, rows}, cols: span{0, cols}, height: rows, width: cols}
	shares := float64(rows) * float64(cols) * float64(depth) / k.Tuning.MinShare
	if shares < 2 {
		return g
	}
	threads := 0
	if o != nil {
		threads = o.Threads
	}
	g.workers = int(min(shares, float64(pool.Workers(threads))))
	if g.workers == 1 {
		return g
	}
	g.width = microkernel.Even(cols, k.Tuning.Tiles.Cols, k.NR)
	g.height = gemm.TaskRows(k, rows, g.across(), g.workers)
	return g
}

func (g grid) across() int { return microkernel.CeilDiv(g.cols.end, g.width) }

// run calls task on every piece of the grid.
func (g grid) run(task func(rows, cols span)) {
	across := g.across()
	down := microkernel.CeilDiv(g.rows.end, g.height)
	pool.For(g.workers, down*across, func(i, _ int) {
		rows := g.rows.piece(i/across*g.height, g.height)
		cols := g.cols.piece(i%across*g.width, g.width)
		task(rows, cols)
	})
}
