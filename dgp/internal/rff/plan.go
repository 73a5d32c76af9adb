package rff

import "github.com/arcgp/arcgp/internal/num/microkernel"

// How a batch is cut up follows from the shapes alone, so the order of every
// sum is the same on any number of threads. BenchmarkStep in package dgp set
// these figures.
const (
	tileRows     = 100     // Φ then spills from L1 to L2, but 48 was up to 6% slower for its extra calls
	panelRows    = 128     // in place of tileRows where sparse products have several panels, since each tile passes over each
	wideOmega    = 1 << 14 // elements above which Ω is wide
	narrowRows   = 16      // the least in a chunk
	wideRows     = 48      // the same with a wide Ω, to pay for streaming it from L3
	sparseHeight = 96      // the same with sparse inputs, whose rows are cheap beside a chunk's sums
	maxChunks    = 64
	chunkWork    = 2 << 20 // the least multiply-adds that pay for another goroutine
	chunkRatio   = 150     // the least multiply-adds for each element of a chunk's sums
)

// A tile is the rows [first, end) of a batch.
type tile struct{ first, end int }

// padded returns the rows that the tile is computed on.
func (t tile) padded() int { return microkernel.RoundUp(t.end-t.first, microkernel.RowGroup) }

// A plan cuts a batch into chunks of tiles. A chunk is one task, and sums its
// tiles' gradients in memory of its own. The gradient of a wide Ω would be too
// big for that: tiles put by what it is made from, and a later phase forms it,
// a strip to a task.
type plan struct {
	rows    int
	tiles   []tile
	chunks  []Span // of tiles
	tallest int
}

func (l *Layout) wide(layer int) bool { return l.Layers[layer].Dense*l.Features > wideOmega }

// countChunks returns the number of chunks for a batch, which is a power of two.
func (l *Layout) countChunks(rows, samples int) int {
	sums := l.Ws.Len()
	height := narrowRows
	for i, y := range l.Layers {
		if l.wide(i) {
			height = wideRows
		} else {
			sums += y.Dense * l.Features
		}
	}
	if l.SparseInputs() > 0 {
		height = max(height, sparseHeight)
	}
	rowWork := l.Work(samples)
	least := max(chunkWork, chunkRatio*float64(sums), float64(height)*rowWork)
	chunks := 1
	for chunks < maxChunks && float64(rows)*rowWork >= float64(2*chunks)*least {
		chunks *= 2
	}
	return chunks
}

func (l *Layout) newPlan(rows, samples int) plan {
	p := plan{rows: rows}
	chunks := l.countChunks(rows, samples)
	limit := tileRows
	if l.SparseInputs() > 0 && l.Features > panelWidth {
		limit = panelRows
	}
	groups := microkernel.CeilDiv(rows, microkernel.RowGroup)
	edge := func(chunk int) int { return min(rows, groups*chunk/chunks*microkernel.RowGroup) }
	for c := range chunks {
		start, end := edge(c), edge(c+1)
		step := microkernel.Even(end-start, limit, microkernel.RowGroup)
		firstTile := len(p.tiles)
		for first := start; first < end; first += step {
			p.tiles = append(p.tiles, tile{first, min(first+step, end)})
		}
		p.chunks = append(p.chunks, Span{firstTile, len(p.tiles)})
		p.tallest = max(p.tallest, step)
	}
	return p
}
