package rows

import (
	"fmt"
	"maps"
	"slices"
	"sort"

	"github.com/arcgp/arcgp/internal/num/rng"
)

// Split deals the rows into folds at random and returns views of one fold, counted
// from 0, and of all the others. Nothing is read or copied.
//
// Each run of as many rows as there are folds gives one row to every fold, so
// the folds are equal in size to within a row, and each covers the
// whole range of a sorted table.
func (s *Source) Split(folds, fold int, seed uint64) (train, heldOut *Source) {
	if s.Err() != nil {
		return s, s
	}
	if folds < 2 || fold < 0 || fold >= folds {
		panic(fmt.Sprintf("rows: no fold %d of %d", fold, folds))
	}
	key := rng.Key(seed, uint64(folds))
	heldRow := func(run int) int {
		turn := int(rng.Key(key, uint64(run)) % uint64(folds))
		return run*folds + (fold+turn)%folds
	}
	trainRow := func(i int) int {
		run := i / (folds - 1)
		if i+run < heldRow(run) {
			return i + run
		}
		return i + run + 1
	}
	total, _, _ := s.Dims()
	held := total / folds
	if heldRow(held) < total {
		held++
	}
	heldOut = s.pick(rng.Key(key, uint64(fold), 1), held, heldRow)
	train = s.rest(rng.Key(key, uint64(fold), 0), heldOut, trainRow)
	return train, heldOut
}

// Subset returns a view of n different rows chosen at random, in the order of the
// table, or s itself if it has no more than n. Nothing is read or copied.
func (s *Source) Subset(n int, seed uint64) *Source {
	total, _, _ := s.Dims()
	if s.Err() != nil || n >= total {
		return s
	}
	n = max(n, 0)
	key := rng.Key(seed, uint64(n))
	chosen := choose(n, total, key)
	return s.pick(key, n, func(i int) int { return chosen[i] })
}

// choose returns n different numbers below total, sorted, by Floyd's algorithm.
func choose(n, total int, key uint64) []int {
	random := rng.New(key)
	chosen := make(map[int]struct{}, n)
	for top := total - n; top < total; top++ {
		i := random.IntN(top + 1)
		if _, taken := chosen[i]; taken {
			i = top
		}
		chosen[i] = struct{}{}
	}
	return slices.Sorted(maps.Keys(chosen))
}

// Whole returns the table that s is a view of, or s if it is none.
func (s *Source) Whole() *Source {
	for s.view != nil {
		s = s.view.from
	}
	return s
}

// pick returns the view of n rows whose row i is row(i) of s. row counts the rows
// of all ranks, and increases with i. id tells the view from others of s.
func (s *Source) pick(id uint64, n int, row func(int) int) *Source {
	if s.Ranks() == 1 {
		return s.newView(id, []int{n}, row)
	}

	// No formula gives one rank's share of the rows, so it is listed.
	var mine []int
	counts := make([]int, s.Ranks())
	for i := range n {
		rank, local := s.place(row(i))
		counts[rank]++
		if rank == s.rank {
			mine = append(mine, local)
		}
	}
	v := s.newView(id, counts, func(i int) int { return mine[i] })
	v.place = func(i int) (rank, local int) {
		rank, local = s.place(row(i))
		return rank, sort.SearchInts(mine, local)
	}
	return v
}

// rest is pick for the rows that another view of s leaves. It lists none of them,
// since they may be nearly all of a table that does not fit in memory.
func (s *Source) rest(id uint64, other *Source, row func(int) int) *Source {
	counts := s.RankRows()
	for rank, n := range other.counts {
		counts[rank] -= n
	}
	if s.Ranks() == 1 {
		return s.newView(id, counts, row)
	}

	taken := other.view.row
	v := s.newView(id, counts, func(i int) int {
		skipped := sort.Search(other.LocalRows(), func(k int) bool { return taken(k)-k > i })
		return i + skipped
	})
	v.place = func(i int) (rank, local int) {
		rank, local = s.place(row(i))
		skipped := sort.Search(other.LocalRows(), func(k int) bool { return taken(k) >= local })
		return rank, local - skipped
	}
	return v
}

// newView returns the view whose row i on this rank is localRow(i) of s.
func (s *Source) newView(id uint64, counts []int, localRow func(int) int) *Source {
	v := *s
	v.view = &selection{from: s, row: localRow}
	v.reader = v.view
	v.counts = counts
	v.id = rng.Key(s.id, id)
	v.cache = new(derived)
	return &v
}

// rowsIn returns the number that each of this rank's rows has in outer. It panics
// unless s is outer or a view of it, at any remove.
func (s *Source) rowsIn(outer *Source) []int32 {
	rows := make([]int32, s.LocalRows())
	for i := range rows {
		rows[i] = int32(i)
	}
	for ; s != outer; s = s.view.from {
		if s.view == nil {
			panic("rows: not a view of the encoded table")
		}
		for i, row := range rows {
			rows[i] = int32(s.view.row(int(row)))
		}
	}
	return rows
}
