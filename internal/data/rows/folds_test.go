package rows

import (
	"slices"
	"testing"

	"github.com/arcgp/arcgp/internal/sys/mpi/mpitest"
	"gonum.org/v1/gonum/mat"
)

// patterned returns the rows of a table that a rank is dealt. Row i is (pattern(i) | i).
func patterned(n, rank, ranks int, pattern func(i int) int) *Source {
	var x, y []float64
	for i := rank; i < n; i += ranks {
		x = append(x, float64(pattern(i)))
		y = append(y, float64(i))
	}
	return fromMatrices(mat.NewDense(len(x), 1, x), mat.NewDense(len(y), 1, y))
}

func overlap[E comparable](a, b []E) bool {
	seen := map[E]bool{}
	for _, v := range a {
		seen[v] = true
	}
	return slices.ContainsFunc(b, func(v E) bool { return seen[v] })
}

func TestFoldsKeepCopiesTogether(t *testing.T) {
	for _, c := range []struct {
		name     string
		rows     int
		pattern  func(i int) int
		together bool
	}{
		{"distinct", 500, func(i int) int { return i }, true},
		{"twice", 500, func(i int) int { return i % 250 }, true},
		{"oversampled", 500, func(i int) int { return min(i, 250+i%20) }, true},
		{"more than the census counts", 30000, func(i int) int { return i / 2 }, true},
		{"few patterns", 500, func(i int) int { return i % 12 }, false},
	} {
		folds, err := patterned(c.rows, 0, 1, c.pattern).Folds(t.Context(), 5, 5, 1)
		must(t, err)
		total := 0
		for _, f := range folds {
			train, held := collected(t, f.Train), collected(t, f.HeldOut)
			total += held.Len()
			if train.Len()+held.Len() != c.rows || overlap(train.Y.Data, held.Y.Data) || held.Len() < c.rows/6 {
				t.Errorf("%s: a fold trains on %d rows and holds out %d", c.name, train.Len(), held.Len())
			}
			if overlap(train.X.Data, held.X.Data) == c.together {
				t.Errorf("%s: copies stay together: %v", c.name, !c.together)
			}
		}
		if total != c.rows {
			t.Errorf("%s: %d rows were held out in all", c.name, total)
		}
	}
}

func TestFoldsHoldOutGroups(t *testing.T) {
	grouped := func(groups int) *Source {
		return counting(0, 90).Annotate(Annotations{Group: tabulated(90, func(i int) uint64 { return GroupOf(uint64(i % groups)) })})
	}
	folds, err := grouped(3).Folds(t.Context(), 5, 5, 1)
	must(t, err)
	for _, f := range folds {
		if held := collected(t, f.HeldOut); len(folds) != 3 || held.Len() != 30 || overlap(held.Group, collected(t, f.Train).Group) {
			t.Errorf("one of %d folds holds out the groups %v", len(folds), held.Group)
		}
	}
	_, err = grouped(1).Folds(t.Context(), 5, 5, 1)
	wantError(t, err, "one group")
}

func TestFoldsFollowTheOrder(t *testing.T) {
	order := tabulated(100, func(i int) float64 { return float64(i * 37 % 50) })
	folds, err := counting(0, 100).Annotate(Annotations{Order: order}).Folds(t.Context(), 5, 5, 1)
	must(t, err)
	for k, f := range folds[:4] {
		train, held := collected(t, f.Train), collected(t, f.HeldOut)
		if start := float64(40 - 10*k); slices.Min(held.Order) != start || held.Len() != 20 || slices.Max(train.Order) != start-1 || train.Len() != 80-20*k {
			t.Errorf("fold %d holds out %v and trains on %v", k, held.Order, train.Order)
		}
	}

	groups := tabulated(100, func(i int) uint64 { return GroupOf(uint64(i % 7)) })
	folds, err = counting(0, 100).Annotate(Annotations{Order: order, Group: groups}).Folds(t.Context(), 5, 2, 1)
	must(t, err)
	for _, f := range folds {
		train, held := collected(t, f.Train), collected(t, f.HeldOut)
		if slices.Max(train.Order) >= slices.Min(held.Order) || overlap(train.Group, held.Group) {
			t.Errorf("a fold holds out %+v and trains on %+v", held.Annotations, train.Annotations)
		}
	}

	_, err = counting(0, 100).Annotate(Annotations{Order: make([]float64, 100)}).Folds(t.Context(), 5, 1, 1)
	wantError(t, err, "same order")
}

func TestFoldsOverRanksAreThoseOfOneProcess(t *testing.T) {
	const n, ranks = 1201, 3
	for _, ordered := range []bool{false, true} {
		table := func(rank, ranks int) *Source {
			s := patterned(n, rank, ranks, func(i int) int { return i / 2 })
			a := Annotations{Weight: tabulated(s.LocalRows(), func(i int) float64 { return float64(1 + rank + i*ranks) })}
			if ordered {
				a.Order = a.Weight
			}
			return s.Annotate(a)
		}
		rowsOf := func(s *Source) (weights []float64) {
			folds, err := s.Folds(t.Context(), 4, 2, 1)
			must(t, err)
			for _, f := range folds {
				weights = slices.Concat(weights, collected(t, f.HeldOut).Weight, collected(t, f.Train.Subset(100, 1)).Weight)
			}
			return weights
		}
		want := rowsOf(table(0, 1))
		mpitest.Run(ranks, func(rank int, sum func([]float64) error) {
			shared, err := table(rank, ranks).Share(rank, ranks, sum)
			must(t, err)
			if !slices.Equal(rowsOf(shared), want) {
				t.Errorf("ordered %v: rank %d has other folds than a lone process", ordered, rank)
			}
		})
	}
}
