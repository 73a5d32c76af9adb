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
	total, _, _ := s.Dims()
	if total == 0 {
		return Block[float64]{}, errNoData
	}

	// Each rank fills in its own rows, and leaves the others zero for the sum.
	all := newBlock[float64](total, s.inputs, s.targets)
	row := 0
	err := s.Scan(ctx, func(b Block[float64], _ int) error {
		for i := range b.Len() {
			for !s.holds(row) {
				row++
			}
			all.setRow(row, &b, i)
			row++
		}
		return nil
	})
	if err := s.Agree(err); err != nil {
		return Block[float64]{}, err
	}
	if err := s.Sum(all.X.Data); err != nil {
		return Block[float64]{}, err
	}
	return all, s.Sum(all.Y.Data)
}

// CollectRows is like Collect, but leaves the rows as they are stored.
func (s *Source) CollectRows(ctx context.Context) (Block[float64], error) {
	if !s.Sparse() {
		return s.Collect(ctx)
	}
	if err := s.Check(ctx); err != nil {
		return Block[float64]{}, err
	}
	total, _, _ := s.Dims()
	if total == 0 {
		return Block[float64]{}, errNoData
	}

	// Each rank leaves the rows of the others empty.
	var all Block[float64]
	s.shape(&all, total)
	row := 0
	err := s.ScanRows(ctx, func(b Block[float64], _ int) error {
		for i := range b.Len() {
			for ; !s.holds(row); row++ {
				all.sparse.Append(Row{})
			}
			all.setRow(row, &b, i)
			row++
		}
		return nil
	})
	if err := s.Agree(err); err != nil {
		return Block[float64]{}, err
	}
	if s.Ranks() == 1 {
		return all, nil
	}
	for ; row < total; row++ {
		all.sparse.Append(Row{})
	}
	all.sparse, err = s.sumSparse(all.sparse)
	if err != nil {
		return Block[float64]{}, err
	}
	return all, s.Sum(all.Y.Data)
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
