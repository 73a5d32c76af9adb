package rows

import (
	"slices"
	"sync"
)

// Densified returns s as a dense table: its blocks, summary and digest are those
// of a table that was given with every zero written out. It is streamed if those
// rows would not be held in memory. Nothing is read or copied.
func (s *Source) Densified() *Source {
	if s.Err() != nil || !s.sparse {
		return s
	}
	s.cache.densify.Do(func() {
		if s.view == nil {
			s.cache.dense = s.derive(expander{s}, s.inputs)
			s.cache.dense.descriptions = s.descriptions
			return
		}
		from := s.view.from.Densified()
		v := *from
		v.view = &selection{from: from, row: s.view.row}
		v.reader = v.view
		v.counts = s.counts
		v.place = s.place
		v.id = s.id
		v.cache = new(derived)
		s.cache.dense = &v
	})
	return s.cache.dense
}

// Expanded is like Densified, but a table with too many zeros to read through keeps its
// summary and its digest.
func (s *Source) Expanded() *Source {
	const mostCells = 1 << 26
	rows, inputs, _ := s.Dims()
	if s.Err() != nil || !s.sparse || s.view != nil || float64(rows)*float64(inputs) <= mostCells {
		return s.Densified()
	}
	dense := *s.Densified()
	dense.cache = &derived{sparse: s}
	return &dense
}

// derive returns the dense table of so many inputs that r makes of the rows of s,
// which is no view. Its own size decides whether it counts as streamed.
func (s *Source) derive(r reader, inputs int) *Source {
	budget := NewBudget(s.leastCap)
	cells := float64(slices.Max(s.counts)) * float64(inputs+s.targets)
	budget.streamed = !budget.HoldsBytes(8 * cells)
	if budget.streamed {
		r = unsignedZeros{r}
	}
	d := newSource(r, s.LocalRows(), inputs, s.targets, budget)
	d.counts = s.counts
	d.rank = s.rank
	d.sum = s.sum
	d.place = s.place
	d.has = s.has
	d.logTargets = s.logTargets
	return d
}

// unsignedZeros turns −0 into 0, as the cache on disk does with short decimals. The
// digest of a streamed table thus does not depend on where its rows really lie.
type unsignedZeros struct{ reader }

func (r unsignedZeros) read(dst Block[float64], first int) error {
	err := r.reader.read(dst, first)
	for _, values := range [][]float64{dst.X.Data, dst.Y.Data} {
		for i, v := range values {
			values[i] = v + 0
		}
	}
	return err
}

// blocks holds buffers for readers that read from another table.
var blocks = sync.Pool{New: func() any { return new(Block[float64]) }}

// An expander reads a sparse table into dense blocks.
type expander struct{ from *Source }

func (e expander) read(dst Block[float64], first int) error {
	stored := blocks.Get().(*Block[float64])
	defer blocks.Put(stored)
	if err := e.from.fill(stored, first, dst.Len()); err != nil {
		return err
	}
	for i := range dst.Len() {
		RowAt(stored, i).Expand(dst.X.Row(i))
	}
	dst.setRest(0, stored, 0, dst.Len())
	return nil
}
