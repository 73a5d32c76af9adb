package rows

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sort"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/internal/num/rng"
)

// Split deals the rows into folds at random and returns one fold, counted from
// 0, and all the others. Nothing is read or copied.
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
		return run*folds + (fold+int(rng.Key(key, uint64(run))%uint64(folds)))%folds
	}
	trainRow := func(i int) int {
		run := i / (folds - 1)
		if i+run < heldRow(run) {
			return i + run
		}
		return i + run + 1
	}
	train, heldOut = s.newPart(rng.Key(key, uint64(fold), 0)), s.newPart(rng.Key(key, uint64(fold), 1))
	total, _, _ := s.Dims()
	held := total / folds
	if heldRow(held) < total {
		held++
	}
	if s.Ranks() == 1 {
		train.reader, heldOut.reader = selection{s, trainRow}, selection{s, heldRow}
		train.counts[0], heldOut.counts[0] = total-held, held
		return train, heldOut
	}

	// No formula gives one rank's share of a fold, so it is listed.
	var mine []int
	copy(train.counts, s.counts)
	for i := range held {
		rank, local := s.place(heldRow(i))
		train.counts[rank]--
		heldOut.counts[rank]++
		if rank == s.rank {
			mine = append(mine, local)
		}
	}
	heldOut.reader = selection{s, func(i int) int { return mine[i] }}
	heldOut.place = func(row int) (rank, local int) {
		rank, local = s.place(heldRow(row))
		return rank, sort.SearchInts(mine, local)
	}
	train.reader = selection{s, func(i int) int {
		return i + sort.Search(len(mine), func(k int) bool { return mine[k]-k > i })
	}}
	train.place = func(row int) (rank, local int) {
		rank, local = s.place(trainRow(row))
		return rank, local - sort.SearchInts(mine, local)
	}
	return train, heldOut
}

// newPart returns a part of s, for the caller to give its rows.
func (s *Source) newPart(id uint64) *Source {
	p := *s
	p.counts = make([]int, len(s.counts))
	p.whole, p.part, p.cache = s.root(), rng.Key(s.part, id), new(summaryCache)
	return &p
}

func (s *Source) root() *Source {
	if s.whole != nil {
		return s.whole
	}
	return s
}

// Sample returns n different rows chosen at random, or all rows if there are no
// more than n, in the order of the table. It is collective, and fails where
// [Source.Check] does.
func (s *Source) Sample(ctx context.Context, n int, seed uint64) (x, y *mat.Dense, err error) {
	if err := s.Check(ctx); err != nil {
		return nil, nil, err
	}
	total, _, _ := s.Dims()
	if n = min(n, total); n < 1 {
		return nil, nil, errNoData
	}
	row := func(i int) int { return i }
	if n < total {
		chosen := choose(n, total, seed)
		row = func(i int) int { return chosen[i] }
	}
	xs, ys := make([]float64, n*s.inputs), make([]float64, n*s.targets)
	for i := 0; i < n && err == nil; i += s.BlockRows() {
		if err = ctx.Err(); err == nil {
			err = s.readOwn(xs, ys, i, min(n, i+s.BlockRows()), row)
		}
	}
	if err := s.Agree(err); err != nil {
		return nil, nil, err
	}
	for _, v := range [][]float64{xs, ys} {
		if err := s.Sum(v); err != nil {
			return nil, nil, err
		}
	}
	return mat.NewDense(n, s.inputs, xs), mat.NewDense(n, s.targets, ys), nil
}

// readOwn sets row i of x and y to row(i) of the table, for those i in [from, to)
// that this rank holds.
func (s *Source) readOwn(x, y []float64, from, to int, row func(int) int) error {
	var slots, locals []int
	for i := from; i < to; i++ {
		if rank, local := s.place(row(i)); rank == s.rank {
			slots, locals = append(slots, i), append(locals, local)
		}
	}
	xs, ys := make([]float64, len(slots)*s.inputs), make([]float64, len(slots)*s.targets)
	if err := (selection{s, func(k int) int { return locals[k] }}).ReadRows(xs, ys, 0); err != nil {
		return err
	}
	for k, i := range slots {
		copy(x[i*s.inputs:][:s.inputs], xs[k*s.inputs:])
		copy(y[i*s.targets:][:s.targets], ys[k*s.targets:])
	}
	return nil
}

// choose returns n different numbers below total, sorted, by Floyd's algorithm.
func choose(n, total int, seed uint64) []int {
	random := rng.New(rng.Key(seed, uint64(n)))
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

// A selection reads some of this rank's rows: its row i is row(i), which increases with i.
type selection struct {
	from *Source
	row  func(int) int
}

// maxGap is the most unwanted rows worth reading to save a call to the reader.
const maxGap = 32

type spanBuffer struct {
	values []float64
	rows   []int
}

var spanBuffers = sync.Pool{New: func() any { return new(spanBuffer) }}

// ReadRows reads whole spans that cover the selected rows, and drops the rest.
func (s selection) ReadRows(x, y []float64, first int) error {
	b := spanBuffers.Get().(*spanBuffer)
	defer spanBuffers.Put(b)
	inputs, targets, limit := s.from.inputs, s.from.targets, s.from.BlockRows()
	for end := first + len(x)/inputs; first < end; {
		start := s.row(first)
		b.rows = append(b.rows[:0], 0)
		span := 1
		for first++; first < end; first++ {
			i := s.row(first) - start
			if i >= limit || i-span > maxGap {
				break
			}
			b.rows, span = append(b.rows, i), i+1
		}
		b.values = slices.Grow(b.values[:0], span*(inputs+targets))
		xs, ys := b.values[:span*inputs], b.values[span*inputs:span*(inputs+targets)]
		if err := s.from.ReadRows(xs, ys, start); err != nil {
			return err
		}
		for _, i := range b.rows {
			x = x[copy(x, xs[i*inputs:][:inputs]):]
			y = y[copy(y, ys[i*targets:][:targets]):]
		}
	}
	return nil
}
