package rows

import (
	"context"

	"gonum.org/v1/gonum/mat"
)

// Collect returns a dense copy of the rows of all ranks, in order. It is collective, and
// fails where [Source.Check] does.
func (s *Source) Collect(ctx context.Context) (Block[float64], error) {
	if err := s.Check(ctx); err != nil {
		return Block[float64]{}, err
	}
	return s.Densified().collect(ctx)
}

// CollectRows is like Collect, but leaves the rows as they are stored.
func (s *Source) CollectRows(ctx context.Context) (Block[float64], error) {
	if err := s.Check(ctx); err != nil {
		return Block[float64]{}, err
	}
	return s.collect(ctx)
}

func (s *Source) collect(ctx context.Context) (all Block[float64], err error) {
	total, _, _ := s.Dims()
	if total == 0 {
		return all, errNoData
	}

	// Each rank fills in its own rows, and leaves the others zero for the sum.
	s.shape(&all, total)
	row := 0
	err = s.ScanRows(ctx, func(b Block[float64], _ int) error {
		for i := range b.Len() {
			for ; !s.holds(row); row++ {
				all.skipRow()
			}
			all.setRow(row, &b, i)
			row++
		}
		return nil
	})
	if err := s.Agree(err); err != nil || s.Ranks() == 1 {
		return all, err
	}
	for ; row < total; row++ {
		all.skipRow()
	}
	err = s.sumBlock(&all)
	return all, err
}

// sumBlock replaces b by its sum over the ranks. It is collective.
func (s *Source) sumBlock(b *Block[float64]) (err error) {
	for _, m := range []**CSR{&b.sparse, &b.gaps} {
		if *m == nil {
			continue
		}
		*m, err = s.sumSparse(*m)
		if err != nil {
			return err
		}
	}
	groups := make([]float64, len(b.Group))
	for i, group := range b.Group {
		groups[i] = float64(group)
	}
	for _, values := range [][]float64{b.X.Data, b.Y.Data, b.Weight, groups, b.Order, b.NoiseSD} {
		if len(values) == 0 {
			continue
		}
		if err := s.Sum(values); err != nil {
			return err
		}
	}
	for i, group := range groups {
		b.Group[i] = uint64(group)
	}
	return nil
}

// sumSparse joins the ranks' matrices, in which every row is empty on all ranks but
// one. It is collective.
func (s *Source) sumSparse(mine *CSR) (*CSR, error) {
	starts := make([]float64, len(mine.starts))
	for i, start := range mine.starts {
		starts[i] = float64(start)
	}
	if err := s.Sum(starts); err != nil {
		return nil, err
	}
	rows := len(starts) - 1
	n := int(starts[rows])
	entries := make([]float64, 2*n)
	index, value := entries[:n], entries[n:]
	for i := range rows {
		row := mine.Row(i)
		start := int(starts[i])
		copy(value[start:], row.Value)
		for k, j := range row.Index {
			index[start+k] = float64(j)
		}
	}
	if n > 0 {
		if err := s.Sum(entries); err != nil {
			return nil, err
		}
	}
	all := NewCSR(mine.cols, rows, n)
	all.value = append(all.value, value...)
	for _, j := range index {
		all.index = append(all.index, int32(j))
	}
	for _, start := range starts[1:] {
		all.starts = append(all.starts, int(start))
	}
	return all, nil
}

// holds reports whether a row of the table lies on this rank.
func (s *Source) holds(row int) bool {
	rank, _ := s.place(row)
	return rank == s.rank
}

// Sample collects a [Source.Subset], as gonum's matrices. It is collective.
func (s *Source) Sample(ctx context.Context, n int, seed uint64) (x, y *mat.Dense, err error) {
	b, err := s.Subset(n, seed).Collect(ctx)
	if err != nil {
		return nil, nil, err
	}
	x, y = Dense(b)
	return x, y, nil
}
