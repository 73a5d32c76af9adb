package rows

import (
	"context"
	"fmt"
	"slices"

	"github.com/arcgp/arcgp/internal/num/rng"
)

// Columns holds statistics for each column of a table. Mean and SD are weighted, and
// skip missing targets. SD divides by the total weight, and is exactly 0 for a constant column.
type Columns struct{ Mean, SD, Min, Max []float64 }

// A Summary describes the inputs X and the targets Y. Callers share it and must
// not change it.
type Summary struct {
	X, Y Columns

	NonZeros     []float64 // for each input, the rows in which it is not zero
	MostNonZeros int       // of any row; no sparse Row is longer

	Weight  float64   // of all rows, which is their number if they have none
	Missing []float64 // for each target, the rows that lack it

	digest uint64
}

// Partial reports whether some row lacks one of its several targets.
func (s *Summary) Partial() bool { return slices.Max(s.Missing) > 0 }

// Summary reads the table once and remembers the answer. It is collective, and
// fails on a bad shape or on a value that is not finite. A target may be NaN, for
// missing, in a row that has another.
func (s *Source) Summary(ctx context.Context) (*Summary, error) {
	if err := s.Err(); err != nil {
		return nil, err
	}
	if rows, _, _ := s.Dims(); rows == 0 {
		return nil, errNoData
	}
	if s.view != nil { // so that an error counts rows as the user does
		if err := s.Check(ctx); err != nil {
			return nil, err
		}
	}
	if s.cache.sparse != nil {
		return s.cache.sparse.Summary(ctx)
	}
	s.cache.Lock()
	defer s.cache.Unlock()
	if s.cache.summary != nil {
		return s.cache.summary, nil
	}
	var err error
	s.cache.summary, err = s.summarise(ctx)
	return s.cache.summary, err
}

// Check reports a bad shape or a value that is not finite, in s or in the table
// that it is a view of. It is collective.
func (s *Source) Check(ctx context.Context) error {
	_, err := s.Digest(ctx)
	return err
}

// Digest returns a hash of the values, of their order and of their division
// among ranks. It is collective.
func (s *Source) Digest(ctx context.Context) (uint64, error) {
	if err := s.Err(); err != nil {
		return 0, err
	}
	summary, err := s.Whole().Summary(ctx)
	if err != nil {
		return 0, err
	}
	return rng.Key(summary.digest, s.id), nil
}

// maxWeight keeps the square of a gradient within the range of a float32.
const maxWeight = 1e15

// summarise makes the summary of every rank's part, and merges them.
func (s *Source) summarise(ctx context.Context) (*Summary, error) {
	p := &rankSummary{
		columns:  make([]moments, s.inputs+s.targets),
		nonZeros: make([]float64, s.inputs),
		missing:  make([]float64, s.targets),
		present:  make([]float64, s.targets),
	}
	scan := p.scanDense
	if s.sparse || s.Weighted() {
		scan = p.scanRows
	}
	if err := s.Agree(scan(ctx, s)); err != nil {
		return nil, err
	}
	if p.annotations != [4]uint64{} {
		p.digest = rng.Key(p.digest, p.annotations[:]...)
	}
	heads, err := s.Gather([]float64{float64(p.digest >> 11), float64(p.mostNonZeros), p.weight})
	if err != nil {
		return nil, err
	}
	if err := s.Sum(p.nonZeros); err != nil {
		return nil, err
	}
	if err := s.Sum(p.missing); err != nil {
		return nil, err
	}
	if err := s.mergeMoments(p.columns); err != nil {
		return nil, err
	}
	summary := &Summary{X: newColumns(p.columns[:s.inputs]), Y: newColumns(p.columns[s.inputs:]), NonZeros: p.nonZeros, Missing: p.missing}
	for rank, head := range heads {
		summary.digest = rng.Key(summary.digest, uint64(head[0]), uint64(s.counts[rank]))
		summary.MostNonZeros = max(summary.MostNonZeros, int(head[1]))
		summary.Weight += head[2]
	}
	if summary.Weight > maxWeight {
		return nil, fmt.Errorf("the weights add up to %g, and so count as more rows than the limit of %g; scale them down", summary.Weight, maxWeight)
	}
	if s.view == nil { // a view may have no row with some target
		if err := s.checkLogs(summary); err != nil {
			return nil, err
		}
	}
	return summary, nil
}

// mergeMoments replaces this rank's moments by those of all ranks. It is collective.
func (s *Source) mergeMoments(columns []moments) error {
	if s.Ranks() == 1 {
		return nil
	}
	const atOnce = 1 << 14 // columns, which bounds the message
	for columns := range slices.Chunk(columns, atOnce) {
		mine := make([]float64, 0, 5*len(columns))
		for _, m := range columns {
			mine = append(mine, m.n, m.mean, m.sd, m.min, m.max)
		}
		all, err := s.Gather(mine)
		if err != nil {
			return err
		}
		clear(columns)
		for _, theirs := range all {
			for j := range columns {
				v := theirs[5*j:]
				columns[j].merge(moments{v[0], v[1], v[2], v[3], v[4]})
			}
		}
	}
	return nil
}

func newColumns(columns []moments) Columns {
	n := len(columns)
	c := Columns{Mean: make([]float64, n), SD: make([]float64, n), Min: make([]float64, n), Max: make([]float64, n)}
	for j, m := range columns {
		c.Mean[j] = m.mean
		c.SD[j] = m.sd
		c.Min[j] = m.min
		c.Max[j] = m.max
	}
	return c
}
