package rowcache

import (
	"fmt"
	"slices"
	"sort"
	"sync"

	"github.com/arcgp/arcgp/internal/data/rows"
)

// maxChunkNonZeros ends a sparse chunk. A short read decodes little of its chunk,
// but fetches all of it.
const maxChunkNonZeros = 1 << 12

// A SparseCache reads the rows that a [SparseWriter] wrote. It is safe for
// concurrent use.
//
// A chunk holds these columns: where each row's non-zeros end, their indices, their
// values, and each target.
type SparseCache struct {
	*chunks
	targets  int
	firsts   []int // the first row of each chunk, and the number of rows
	nonZeros int
}

// A SparseWriter fills a sparse cache, a row at a time.
type SparseWriter struct {
	cache *SparseCache

	// The chunk in progress.
	ends, index, value []float64
	targets            [][]float64
	encoded            []byte
}

// CreateSparse starts a sparse cache, in a file that does not outlive the process.
func CreateSparse(targets int) (*SparseWriter, error) {
	file, err := createChunks()
	if err != nil {
		return nil, err
	}
	cache := &SparseCache{chunks: file, targets: targets, firsts: []int{0}}
	return &SparseWriter{cache: cache, targets: make([][]float64, targets)}, nil
}

// Append adds a sparse row. It panics if y has the wrong length.
func (w *SparseWriter) Append(x rows.Row, y []float64) error {
	if len(y) != len(w.targets) {
		panic("rowcache: row of the wrong length")
	}
	for k, j := range x.Index {
		if x.Value[k] != 0 {
			w.index = append(w.index, float64(j))
			w.value = append(w.value, x.Value[k])
		}
	}
	w.ends = append(w.ends, float64(len(w.index)))
	for j, v := range y {
		w.targets[j] = append(w.targets[j], v)
	}
	if len(w.ends) == maxChunkRows || len(w.index) >= maxChunkNonZeros {
		return w.writeChunk()
	}
	return nil
}

func (w *SparseWriter) writeChunk() error {
	c := w.cache
	w.encoded = appendColumn(w.encoded[:0], w.ends)
	if len(w.index) > 0 {
		w.encoded = appendColumn(w.encoded, w.index)
		w.encoded = appendColumn(w.encoded, w.value)
	}
	for j, column := range w.targets {
		w.encoded = appendColumn(w.encoded, column)
		w.targets[j] = column[:0]
	}
	c.firsts = append(c.firsts, c.Rows()+len(w.ends))
	c.nonZeros += len(w.index)
	w.ends = w.ends[:0]
	w.index = w.index[:0]
	w.value = w.value[:0]
	return c.write(w.encoded)
}

// Finish ends the writing and returns the cache, which shares the writer's file.
func (w *SparseWriter) Finish() (*SparseCache, error) {
	if len(w.ends) > 0 {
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
func (w *SparseWriter) Close() error { return w.cache.Close() }

// Rows returns the number of rows.
func (c *SparseCache) Rows() int { return c.firsts[len(c.firsts)-1] }

// NonZeros returns the number of non-zeros in all rows.
func (c *SparseCache) NonZeros() int { return c.nonZeros }

// ReadSparse appends n consecutive rows from first on to x, and fills y, row-major,
// with their targets.
func (c *SparseCache) ReadSparse(x *rows.CSR, y []float64, first, n int) error {
	if first < 0 || n < 0 || n > c.Rows()-first || len(y) != n*c.targets {
		return fmt.Errorf("cannot read %d rows and %d targets at row %d of a cache of %d rows", n, len(y), first, c.Rows())
	}
	if n == 0 {
		return nil
	}
	from := sort.SearchInts(c.firsts, first+1) - 1
	to := sort.SearchInts(c.firsts, first+n)
	d := decoders.Get().(*decoder)
	defer decoders.Put(d)
	data, err := c.read(&d.bytes, from, to)
	if err != nil {
		return err
	}
	for chunk := from; chunk < to; chunk++ {
		start := c.firsts[chunk]
		size := c.firsts[chunk+1] - start
		s := span{rows: size, from: max(first-start, 0), to: min(first+n-start, size)}
		data = d.readInputs(x, s, data)
		for j := range c.targets {
			data = s.readColumn(y[j:], c.targets, data)
		}
		y = y[(s.to-s.from)*c.targets:]
	}
	return nil
}

// A decoder holds the buffers of one read.
type decoder struct {
	bytes  []byte
	starts [maxChunkRows + 1]float64 // of each row's non-zeros, and the end
	index  []int32
	value  []float64
}

var decoders = sync.Pool{New: func() any { return new(decoder) }}

// readInputs appends a span of the chunk at the start of b to x. It returns the
// chunk's targets and what follows them.
func (d *decoder) readInputs(x *rows.CSR, s span, b []byte) (rest []byte) {
	b = span{rows: s.rows, to: s.rows}.readColumn(d.starts[1:], 1, b)
	entries := span{rows: int(d.starts[s.rows]), from: int(d.starts[s.from]), to: int(d.starts[s.to])}
	n := entries.to - entries.from
	d.index = d.index[:0]
	d.value = slices.Grow(d.value[:0], n)[:n]
	if entries.rows > 0 {
		b = entries.readColumn(d.value, 1, b)
		for _, j := range d.value {
			d.index = append(d.index, int32(j))
		}
		b = entries.readColumn(d.value, 1, b)
	}
	for i := s.from; i < s.to; i++ {
		from := int(d.starts[i]) - entries.from
		to := int(d.starts[i+1]) - entries.from
		x.Append(rows.Row{Index: d.index[from:to], Value: d.value[from:to]})
	}
	return b
}
