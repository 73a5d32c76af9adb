package rows

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/arcgp/arcgp/internal/num/rng"
)

// A Fold is a view of some rows to hold out, and one of rows to train on. Neither is
// empty.
type Fold struct{ Train, HeldOut *Source }

// Folds returns the first used of count folds, or fewer if the table has too few
// rows, groups or times. It is collective.
//
// A group is held out whole. Without groups, so are rows with identical inputs, unless
// a few patterns of inputs cover the table. If no rows need stay together, the folds
// are those of [Source.Split].
//
// With an order, fold 0 holds out the latest 1/count of the rows, fold 1 those before,
// and so on, and each trains on the rows before its own. Rows of one time stay
// together. With groups too, a fold holds out those rows of a third of the groups, and
// trains on the earlier rows of the others.
func (s *Source) Folds(ctx context.Context, count, used int, seed uint64) ([]Fold, error) {
	if err := s.Check(ctx); err != nil {
		return nil, err
	}
	if count < 2 || used < 1 || used > count {
		panic(fmt.Sprintf("rows: cannot use %d of %d folds", used, count))
	}
	if s.Ordered() {
		return s.foldsInOrder(ctx, count, used, seed)
	}
	c, err := s.takeCensus(ctx)
	if err != nil {
		return nil, err
	}
	if !s.Grouped() && !c.copies() {
		var folds []Fold
		for k := range used {
			train, heldOut := s.Split(count, k, seed)
			folds = append(folds, Fold{train, heldOut})
		}
		return usable(folds, "there are too few rows to hold any out")
	}
	a := s.assignGroups(c, count, seed)
	folds, err := s.foldsBy(ctx, a.key, used, func(in []bool, b *Block[float64], i, row int) {
		own := a.fold(groupOf(b, i), row)
		for k := range used {
			in[2*k] = k != own
			in[2*k+1] = k == own
		}
	})
	if err != nil {
		return nil, err
	}
	return usable(folds, "all rows are of one group, so none can be held out")
}

// foldsBy makes n folds. choose sets in[2k] if fold k trains on a row, and in[2k+1] if
// it holds the row out.
func (s *Source) foldsBy(ctx context.Context, id uint64, n int, choose func(in []bool, b *Block[float64], i, row int)) ([]Fold, error) {
	views, err := s.where(ctx, id, 2*n, choose)
	var folds []Fold
	for pair := range slices.Chunk(views, 2) {
		folds = append(folds, Fold{pair[0], pair[1]})
	}
	return folds, err
}

// usable drops the folds that have an empty side, and gives the reason if none is left.
func usable(folds []Fold, reason string) ([]Fold, error) {
	folds = slices.DeleteFunc(folds, func(f Fold) bool {
		return slices.Max(f.Train.counts) == 0 || slices.Max(f.HeldOut.counts) == 0
	})
	if len(folds) == 0 {
		return nil, errors.New(reason)
	}
	return folds, nil
}

// An assignment gives each group a fold.
type assignment struct {
	count int
	key   uint64
	folds map[uint64]int // nil if there are so many groups that chance evens them out
}

// everyFold is the fold of a pattern of inputs whose rows are assigned one by one.
const everyFold = -1

// assignGroups takes the groups from the largest down, and gives each to the smallest fold.
func (s *Source) assignGroups(c *census, count int, seed uint64) *assignment {
	a := &assignment{count: count, key: rng.Key(seed, uint64(count))}
	if !c.complete() {
		return a
	}
	groups := slices.SortedFunc(maps.Keys(c.rows), func(g, h uint64) int {
		return cmp.Or(c.rows[h]-c.rows[g], cmp.Compare(rng.Key(a.key, g), rng.Key(a.key, h)))
	})
	total, _, _ := s.Dims()
	a.folds = map[uint64]int{}
	sizes := make([]int, count)
	for _, group := range groups {
		if !s.Grouped() && c.rows[group] > max(total/4, 10) { // new rows will have it too
			a.folds[group] = everyFold
			continue
		}
		smallest := slices.Index(sizes, slices.Min(sizes))
		a.folds[group] = smallest
		sizes[smallest] += c.rows[group]
	}
	return a
}

func (a *assignment) fold(group uint64, row int) int {
	fold, listed := a.folds[group]
	switch {
	case !listed:
		return int(rng.Key(a.key, group) % uint64(a.count))
	case fold == everyFold:
		return int(rng.Key(a.key, uint64(row)) % uint64(a.count))
	}
	return fold
}

func (s *Source) foldsInOrder(ctx context.Context, count, used int, seed uint64) ([]Fold, error) {
	times, err := s.someTimes(ctx)
	if err != nil {
		return nil, err
	}
	cuts := cutTimes(times, count, used)
	if len(cuts) == 1 {
		return nil, errors.New("all rows have the same order, so none is later than another")
	}
	var a *assignment
	if s.Grouped() {
		c, err := s.takeCensus(ctx)
		if err != nil {
			return nil, err
		}
		a = s.assignGroups(c, min(3, len(c.rows)), seed)
	}
	n := len(cuts) - 1
	folds, err := s.foldsBy(ctx, rng.Key(seed, uint64(count)), n, func(in []bool, b *Block[float64], i, row int) {
		t := b.Order[i]
		for k := range n {
			train := t < cuts[k+1]
			heldOut := !train && t < cuts[k]
			if a != nil {
				own := a.fold(b.Group[i], row) == k%a.count
				train = train && !own
				heldOut = heldOut && own
			}
			in[2*k] = train
			in[2*k+1] = heldOut
		}
	})
	if err != nil {
		return nil, err
	}
	return usable(folds, "there are too few groups to hold out the later rows of some, and train on the earlier rows of others")
}

// someTimes returns the sorted orders of all rows, or of a large sample. It is collective.
func (s *Source) someTimes(ctx context.Context) ([]float64, error) {
	sample := s.Subset(1<<15, 0)
	n, _, _ := sample.Dims()
	times := make([]float64, n)
	start := 0
	for _, rows := range sample.counts[:s.rank] {
		start += rows
	}
	err := sample.ScanRows(ctx, func(b Block[float64], first int) error {
		copy(times[start+first:], b.Order)
		return nil
	})
	if err := s.Agree(err); err != nil {
		return nil, err
	}
	err = s.Sum(times)
	slices.Sort(times)
	return times, err
}

// cutTimes returns +∞ and then the time at which each fold starts, the latest first.
// Every fold has a time of its own, and one before it.
func cutTimes(times []float64, count, used int) []float64 {
	cuts := []float64{math.Inf(1)}
	end := len(times)
	second, _ := slices.BinarySearch(times, math.Nextafter(times[0], math.Inf(1)))
	for k := 1; k <= used && end > second; k++ {
		start := len(times) - k*len(times)/count
		cut := times[max(min(start, end-1), second)]
		cuts = append(cuts, cut)
		end, _ = slices.BinarySearch(times, cut)
	}
	return cuts
}
