package rows

import "sync"

// A selection reads some of this rank's rows: its row i is row(i), which increases with i.
type selection struct {
	from *Source
	row  func(int) int
}

// maxGap is the most unwanted rows worth reading to save a call to the reader.
const maxGap = 32

// A span is consecutive rows, of which some are wanted.
type span struct {
	block  Block[float64]
	wanted []int // rows of block
}

var spans = sync.Pool{New: func() any { return new(span) }}

// read reads whole spans that cover the selected rows, and drops the rest.
func (s *selection) read(dst Block[float64], first int) error {
	buffer := spans.Get().(*span)
	defer spans.Put(buffer)
	for done := 0; done < dst.Len(); {
		start := s.cover(buffer, first+done, first+dst.Len())
		if err := s.from.reader.read(buffer.block, start); err != nil {
			return err
		}
		for _, i := range buffer.wanted {
			dst.setRow(done, &buffer.block, i)
			done++
		}
	}
	return nil
}

// cover shapes a span for the selected row first, and for as many of those before
// end as are near enough. It returns the row of the table at which the span starts.
func (s *selection) cover(buffer *span, first, end int) (start int) {
	start = s.row(first)
	limit := s.from.blockRows()
	buffer.wanted = append(buffer.wanted[:0], 0)
	length := 1
	for next := first + 1; next < end; next++ {
		i := s.row(next) - start
		if i >= limit || i-length > maxGap {
			break
		}
		buffer.wanted = append(buffer.wanted, i)
		length = i + 1
	}
	s.from.shape(&buffer.block, length)
	return start
}
