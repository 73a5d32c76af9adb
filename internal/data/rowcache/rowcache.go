// Package rowcache keeps a table of numbers in a temporary file, for training
// on more rows than fit in memory.
//
// The file is a run of chunks of dense or sparse rows. Within a chunk each column
// takes the narrowest form that gives back equal values, so codes and pixels
// take a byte and short decimals two or four. Only the offsets of the chunks
// stay in memory.
package rowcache

import (
	"fmt"
	"slices"
)

const (
	maxChunkRows   = 256
	maxChunkValues = 1 << 14
)

// A Cache reads the rows that a [Writer] wrote. It is safe for concurrent use.
type Cache struct {
	*chunks
	inputs, targets int
	rows, chunkRows int
}

// A Writer fills a cache, a row at a time.
type Writer struct {
	cache   *Cache
	columns []float64 // the chunk in progress, column by column
	pending int       // its rows
	encoded []byte
}

// Create starts a cache, in a file that does not outlive the process.
func Create(inputs, targets int) (*Writer, error) {
	if inputs < 1 || targets < 0 {
		return nil, fmt.Errorf("cannot cache rows of %d inputs and %d targets", inputs, targets)
	}
	file, err := createChunks()
	if err != nil {
		return nil, err
	}
	return newWriter(file, inputs, targets), nil
}

func newWriter(file *chunks, inputs, targets int) *Writer {
	c := &Cache{chunks: file, inputs: inputs, targets: targets, chunkRows: max(1, min(maxChunkRows, maxChunkValues/(inputs+targets)))}
	return &Writer{cache: c, columns: make([]float64, c.chunkRows*(inputs+targets))}
}

// Append adds a row. It panics if x or y has the wrong length.
func (w *Writer) Append(x, y []float64) error {
	c := w.cache
	if len(x) != c.inputs || len(y) != c.targets {
		panic("rowcache: row of the wrong length")
	}
	for j, v := range x {
		w.columns[j*c.chunkRows+w.pending] = v
	}
	for j, v := range y {
		w.columns[(c.inputs+j)*c.chunkRows+w.pending] = v
	}
	w.pending++
	if w.pending == c.chunkRows {
		return w.writeChunk()
	}
	return nil
}

func (w *Writer) writeChunk() error {
	c := w.cache
	w.encoded = w.encoded[:0]
	for column := range slices.Chunk(w.columns, c.chunkRows) {
		w.encoded = appendColumn(w.encoded, column[:w.pending])
	}
	c.rows += w.pending
	w.pending = 0
	return c.write(w.encoded)
}

// Finish ends the writing and returns the cache, which shares the writer's file.
func (w *Writer) Finish() (*Cache, error) {
	if w.pending > 0 {
		if err := w.writeChunk(); err != nil {
			return nil, err
		}
	}
	if err := w.cache.flush(); err != nil {
		return nil, err
	}
	return w.cache, nil
}

// Close is the cache's Close, for when writing fails or is cancelled.
func (w *Writer) Close() error { return w.cache.Close() }

// Rows returns the number of rows.
func (c *Cache) Rows() int { return c.rows }

// ReadRows fills x and y, row-major, with consecutive rows from first on.
func (c *Cache) ReadRows(x, y []float64, first int) error {
	n := len(x) / c.inputs
	if first < 0 || n > c.rows-first || len(x) != n*c.inputs || len(y) != n*c.targets {
		return fmt.Errorf("cannot read %d inputs and %d targets at row %d of a cache of %d rows", len(x), len(y), first, c.rows)
	}
	if n == 0 {
		return nil
	}
	from := first / c.chunkRows
	to := (first+n-1)/c.chunkRows + 1
	buffer := readBuffers.Get().(*[]byte)
	defer readBuffers.Put(buffer)
	data, err := c.read(buffer, from, to)
	if err != nil {
		return err
	}
	for chunk := from; chunk < to; chunk++ {
		start := chunk * c.chunkRows
		s := span{rows: min(c.chunkRows, c.rows-start), from: max(first-start, 0), to: min(first+n-start, c.chunkRows)}
		for j := range c.inputs {
			data = s.readColumn(x[j:], c.inputs, data)
		}
		for j := range c.targets {
			data = s.readColumn(y[j:], c.targets, data)
		}
		x, y = x[(s.to-s.from)*c.inputs:], y[(s.to-s.from)*c.targets:]
	}
	return nil
}
