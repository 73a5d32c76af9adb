package rows

import (
	"context"

	"gonum.org/v1/gonum/mat"
)

// Collect returns a copy of the rows of all ranks, in order. It is collective, and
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
