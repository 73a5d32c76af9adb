package rows

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/arcgp/arcgp/internal/num/rng"
)

// Having returns the view of the rows that have a value for a target, or s itself if
// all do. It is collective.
func (s *Source) Having(ctx context.Context, target int) (*Source, error) {
	summary, err := s.Summary(ctx)
	if err != nil {
		return nil, err
	}
	n, _, _ := s.Dims()
	switch summary.Missing[target] {
	case 0:
		return s, nil
	case float64(n):
		return nil, fmt.Errorf("no row has a value for target %d (counting from 0)", target)
	}
	views, err := s.where(ctx, rng.Key(0, uint64(target)), 1, func(in []bool, b *Block[float64], i, _ int) {
		in[0] = !math.IsNaN(b.Y.Row(i)[target])
	})
	if err != nil {
		return nil, err
	}
	return views[0], nil
}

// where makes n views in one pass. choose says which of them hold row i of a block,
// given also its number in the table. id tells them from others of s. It is collective.
func (s *Source) where(ctx context.Context, id uint64, n int, choose func(in []bool, b *Block[float64], i, row int)) ([]*Source, error) {
	total, _, _ := s.Dims()
	mine := make([]*rowSet, n) // by their numbers on this rank
	all := make([]*rowSet, n)
	for k := range n {
		mine[k] = newRowSet(s.LocalRows())
		all[k] = mine[k]
		if s.Ranks() > 1 {
			all[k] = newRowSet(total)
		}
	}
	in := make([]bool, n)
	row := 0
	err := s.ScanRows(ctx, func(b Block[float64], first int) error {
		for i := range b.Len() {
			for !s.holds(row) {
				row++
			}
			choose(in, &b, i, row)
			for k, chosen := range in {
				if chosen {
					mine[k].add(first + i)
					all[k].add(row)
				}
			}
			row++
		}
		return nil
	})
	if err := s.Agree(err); err != nil {
		return nil, err
	}
	views := make([]*Source, n)
	for k := range views {
		views[k], err = s.viewOf(rng.Key(id, uint64(k)), mine[k], all[k])
		if err != nil {
			return nil, err
		}
	}
	return views, nil
}

// viewOf returns the view of the rows that the ranks have put in their sets, which are
// yet to be finished. It is collective.
func (s *Source) viewOf(id uint64, mine, all *rowSet) (*Source, error) {
	sizes, err := s.Gather([]float64{float64(mine.finish())})
	if err != nil {
		return nil, err
	}
	var counts []int
	for _, size := range sizes {
		counts = append(counts, int(size[0]))
	}
	v := s.newView(id, counts, mine.nth)
	if s.Ranks() == 1 {
		return v, nil
	}
	if err := s.unite(all); err != nil {
		return nil, err
	}
	all.finish()
	v.place = func(i int) (rank, local int) {
		rank, local = s.place(all.nth(i))
		if rank != s.rank {
			return rank, 0
		}
		return rank, mine.below(local)
	}
	return v, nil
}

// unite replaces the ranks' sets, which have no member in common, by their union. It
// is collective.
func (s *Source) unite(set *rowSet) error {
	const atOnce = 1 << 14 // words, which bounds the message
	for words := range slices.Chunk(set.words, atOnce) {
		halves := make([]float64, 0, 2*len(words))
		for _, word := range words {
			halves = append(halves, float64(word>>32), float64(uint32(word)))
		}
		if err := s.Sum(halves); err != nil {
			return err
		}
		for i := range words {
			words[i] = uint64(halves[2*i])<<32 | uint64(halves[2*i+1])
		}
	}
	return nil
}
