package rows

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/internal/sys/memlimit"
	"github.com/arcgp/arcgp/internal/sys/mpi/mpitest"
)

func fromMatrices(x, y mat.Matrix) *Source { return InMemory(x, y, Budget{}) }

// counting returns the rows from..to-1 of a table whose row i is (i, 7 | -i).
func counting(from, to int) *Source {
	x, y := mat.NewDense(to-from, 2, nil), mat.NewVecDense(to-from, nil)
	for i := from; i < to; i++ {
		x.SetRow(i-from, []float64{float64(i), 7})
		y.SetVec(i-from, -float64(i))
	}
	return fromMatrices(x, y)
}

// sampled returns the numbers of the rows in a sample of a counting table.
func sampled(t *testing.T, s *Source, n int) []float64 {
	t.Helper()
	x, y, err := s.Sample(t.Context(), n, 3)
	if err != nil {
		t.Error(err)
		return nil
	}
	numbers := mat.Col(nil, 0, x)
	for i, number := range numbers {
		if x.At(i, 1) != 7 || y.At(i, 0) != -number || i > 0 && number <= numbers[i-1] {
			t.Errorf("row %d of the sample is %v, %v: mixed up or out of order", i, x.RawRowView(i), y.RawRowView(i))
			break
		}
	}
	return numbers
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want %q", err, want)
	}
}

func near(got, want float64) bool { return math.Abs(got-want) <= 1e-12*math.Abs(want) }

func checkCountingSummary(t *testing.T, s *Source, n float64) {
	t.Helper()
	got, err := s.Summary(t.Context())
	if err != nil {
		t.Error(err)
		return
	}
	x, y := got.X, got.Y
	if !near(x.Mean[0], (n-1)/2) || !near(y.SD[0], math.Sqrt((n*n-1)/12)) || x.Max[0] != n-1 || y.Min[0] != 1-n || x.Mean[1] != 7 || x.SD[1] != 0 {
		t.Errorf("the summary of %v rows is %+v", n, got)
	}
}

func TestSummary(t *testing.T) {
	checkCountingSummary(t, counting(0, 25000), 25000)
}

func TestSummaryOfExtremeValues(t *testing.T) {
	for _, c := range []struct{ a, b, mean, sd float64 }{
		{-1.5e308, 1.7e308, 1e307, 1.6e308},
		{1e-300, 3e-300, 2e-300, 1e-300},
		{1e15, 1e15 + 2, 1e15 + 1, 1},
	} {
		x := mat.NewDense(blockValues, 1, nil) // two blocks, one of each value
		for i := range blockValues {
			x.Set(i, 0, []float64{c.a, c.b}[2*i/blockValues])
		}
		for _, x := range []*mat.Dense{x, mat.NewDense(2, 1, []float64{c.a, c.b})} {
			got, err := fromMatrices(x, x).Summary(t.Context())
			if err != nil || !near(got.X.Mean[0], c.mean) || !near(got.X.SD[0], c.sd) {
				t.Errorf("%+v: got %+v, %v", c, got, err)
			}
		}
	}
}

func TestBadTables(t *testing.T) {
	good, bad := mat.NewDense(9, 2, nil), mat.NewDense(9, 2, nil)
	bad.Set(7, 1, math.Inf(-1))
	part, _ := fromMatrices(good, bad).Split(2, 0, 0)
	for _, c := range []struct {
		s    *Source
		want string
	}{
		{nil, "no training data"},
		{new(Source), "no training data"},
		{fromMatrices((*mat.Dense)(nil), good), "no training data"},
		{fromMatrices(new(mat.Dense), new(mat.Dense)), "has 0 rows"},
		{fromMatrices(good, good.T()), "9 rows but the targets have 2"},
		{fromMatrices(bad, good), "inputs hold -Inf at row 7, column 1"},
		{part, "targets hold -Inf at row 7, column 1"},
		{Stream(sorted{}, 9, 1, 1, NewBudget(-1)), "negative"},
	} {
		_, err := c.s.Summary(t.Context())
		wantError(t, err, c.want)
		_, _, err = c.s.Sample(t.Context(), 1, 0)
		wantError(t, err, c.want)
	}
}

func TestFoldsPartitionTheRows(t *testing.T) {
	for _, c := range []struct{ rows, folds int }{{2, 2}, {7, 7}, {103, 5}, {200, 40}, {12001, 2}} {
		s := counting(0, c.rows)
		all := sampled(t, s, math.MaxInt)
		var held []float64
		for fold := range c.folds {
			train, heldOut := s.Split(c.folds, fold, 9)
			a, b := sampled(t, train, c.rows), sampled(t, heldOut, c.rows)
			if !slices.Equal(slices.Sorted(slices.Values(append(a, b...))), all) || len(b) < c.rows/c.folds || len(b) > c.rows/c.folds+1 {
				t.Fatalf("%+v: fold %d has %d and %d rows, or they overlap", c, fold, len(a), len(b))
			}
			held = append(held, b...)
		}
		slices.Sort(held)
		if !slices.Equal(held, all) {
			t.Errorf("%+v: some row is not held out exactly once", c)
		}
	}
}

func TestSampleCoversTheTable(t *testing.T) {
	numbers := sampled(t, counting(0, 10000), 200)
	if len(numbers) != 200 || numbers[0] > 500 || math.Abs(numbers[100]-5000) > 1200 || numbers[199] < 9500 {
		t.Errorf("sampled rows %v", numbers)
	}
}

func TestDigestTellsTablesApart(t *testing.T) {
	train, heldOut := counting(0, 10).Split(2, 0, 1)
	other, _ := counting(0, 10).Split(2, 0, 2)
	seen := map[uint64]bool{}
	for _, s := range []*Source{counting(0, 10), counting(0, 10), counting(1, 11), counting(0, 11), train, heldOut, other} {
		digest, err := s.Digest(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		seen[digest] = true
	}
	if len(seen) != 6 {
		t.Errorf("6 different tables have %d digests", len(seen))
	}
}

func TestRanksSeeOneTable(t *testing.T) {
	bounds := []int{0, 1, 60, 100}
	want := sampled(t, counting(0, 100), 30)
	mpitest.Run(3, func(rank int, sum func([]float64) error) {
		s, err := counting(bounds[rank], bounds[rank+1]).Share(rank, 3, sum)
		if err != nil {
			t.Error(err)
			return
		}
		checkCountingSummary(t, s, 100)
		if got := sampled(t, s, 30); !slices.Equal(got, want) {
			t.Errorf("rank %d sampled %v, want %v", rank, got, want)
		}
		train, heldOut := s.Split(4, 1, 0)
		both := slices.Sorted(slices.Values(append(sampled(t, train, 100), sampled(t, heldOut, 100)...)))
		if !slices.Equal(both, sampled(t, s, 100)) {
			t.Errorf("rank %d: a fold and the rest hold %v", rank, both)
		}
	})
}

func TestDealtRowsSplitAsInOneProcess(t *testing.T) {
	const n, ranks = 200, 3
	samples := func(s *Source) (all [][]float64) {
		train, heldOut := s.Split(6, 2, 1)
		inner, innerHeldOut := train.Split(3, 0, 2)
		half, _ := heldOut.Split(2, 1, 3)
		for _, part := range []*Source{s, train, heldOut, inner, innerHeldOut, half, train.Subset(40, 4)} {
			all = append(all, sampled(t, part, 9), sampled(t, part, n))
		}
		return all
	}
	whole := counting(0, n)
	want := samples(whole)
	mpitest.Run(ranks, func(rank int, sum func([]float64) error) {
		dealt := &selection{whole, func(i int) int { return rank + ranks*i }}
		s, err := newSource(dealt, (n-rank+ranks-1)/ranks, 2, 1, Budget{}).Share(rank, ranks, sum)
		if err != nil {
			t.Error(err)
			return
		}
		if got := samples(s); !slices.EqualFunc(got, want, slices.Equal) {
			t.Errorf("rank %d sampled %v, want %v", rank, got, want)
		}
	})
}

func TestRanksFailTogether(t *testing.T) {
	mpitest.Run(2, func(rank int, sum func([]float64) error) {
		x := mat.NewDense(2, 1+rank, nil)
		_, err := fromMatrices(x, x).Share(rank, 2, sum)
		wantError(t, err, "rank 1 has 2 inputs")

		x = mat.NewDense(2, 1, []float64{0, 1 / float64(1-rank)})
		s, err := fromMatrices(x, x).Share(rank, 2, sum)
		if err != nil {
			t.Error(err)
			return
		}
		wantError(t, s.Check(t.Context()), "rank 1: the inputs hold +Inf at row 1")
		if err := s.Agree([]error{nil, context.Canceled}[rank]); !errors.Is(err, context.Canceled) {
			t.Errorf("rank %d learns %v of a cancellation", rank, err)
		}
	})
}

func TestInputsAreDescribed(t *testing.T) {
	s := counting(0, 10)
	if got := s.Inputs(); !slices.Equal(got, []Input{{Column: 0}, {Column: 1}}) || got[0].Kind != Number {
		t.Errorf("matrices have the inputs %v", got)
	}
	want := []Input{{Name: "day", Kind: Date, Gaps: 2}, {Name: "day", Kind: Gap, Gaps: 2}}
	mpitest.Run(2, func(rank int, sum func([]float64) error) {
		shared, err := s.Described(want).Share(rank, 2, sum)
		if err != nil {
			t.Error(err)
			return
		}
		train, _ := shared.Split(2, 0, 1)
		if got := train.Subset(3, 1).Inputs(); !slices.Equal(got, want) {
			t.Errorf("a sample of a fold on rank %d has the inputs %v", rank, got)
		}
	})
}

func TestBudget(t *testing.T) {
	x := mat.NewDense(4, 1, nil)
	fold, _ := InMemory(x, x, NewBudget(800)).Split(2, 0, 1)
	held := fold.Budget()
	if held.Cap() != 800 || held.Portion(8) != math.MaxInt64 || !held.HoldsBytes(200) || held.HoldsBytes(201) {
		t.Errorf("a table in memory has the budget %+v", held)
	}
	streamed := Stream(sorted{}, 4, 1, 1, NewBudget(800)).Budget()
	if got := streamed.Portion(8); got != 100 {
		t.Errorf("an eighth of 800 bytes is %d", got)
	}
	machine := memlimit.Default()
	if (Budget{}).Cap() != machine || streamed.ModelCap(0) != machine || streamed.ModelCap(5) != 5 {
		t.Error("a cap of 0 is not the machine's, or a model's own is ignored")
	}
}

func TestRanksStreamWithinTheSmallestCap(t *testing.T) {
	x := mat.NewDense(4, 1, nil)
	tables := []*Source{
		InMemory(x, x, NewBudget(100)),
		Stream(sorted{}, 4, 1, 1, NewBudget(900)),
		Stream(sorted{}, 4, 1, 1, NewBudget(800)),
	}
	mpitest.Run(len(tables), func(rank int, sum func([]float64) error) {
		s, err := tables[rank].Share(rank, len(tables), sum)
		if err != nil || !s.Streamed() || s.Budget().Cap() != 800 {
			t.Errorf("rank %d has %+v, %v", rank, s, err)
		}
	})
}
