package rows

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/arcgp/arcgp/internal/sys/mpi/mpitest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// sorted is a table whose row i is (i | -i).
type sorted struct{}

func (sorted) ReadRows(x, y []float64, first int) error {
	for i := range x {
		x[i], y[i] = float64(first+i), -float64(first+i)
	}
	return nil
}

var narrow = Encoding[float32]{Inputs: 1, Targets: 1, Encode: func(x, y []float32, rawX, rawY []float64) {
	x[0] = float32(rawX[0])
	y[0] = float32(rawY[0])
}}

// windowed streams n such rows in windows of the given size. If that is n or
// more, their encoding is held in memory.
func windowed(n, window int) *Source {
	return Stream(sorted{}, n, 1, 1, NewBudget(int64(window)*8*windowsPerLimit))
}

func numbers(t *testing.T, n, window int) *Encoded[float32] {
	t.Helper()
	e, err := Encode(t.Context(), windowed(n, window), narrow)
	must(t, err)
	return e
}

// drawn returns the numbers of the rows of steps from..to-1.
func drawn(t *testing.T, set *Encoded[float32], batch, from, to int, key uint64) (rows []int) {
	t.Helper()
	b, err := NewSampler(t.Context(), set, batch, from, key)
	must(t, err)
	defer b.Close()
	for range to - from {
		must(t, b.Next())
		for _, i := range b.Rows {
			if b.Pool.Y.Data[i] != -b.Pool.X.Data[i] {
				t.Fatalf("input %v has target %v", b.Pool.X.Data[i], b.Pool.Y.Data[i])
			}
			rows = append(rows, int(b.Pool.X.Data[i]))
		}
	}
	return rows
}

func TestBatchesAreCutFromShuffledEpochs(t *testing.T) {
	for _, c := range []struct{ n, window, batch int }{
		{50, 50, 7}, {50, 50, 50}, {60, 60, 20}, // in memory
		{1003, 100, 7}, {1000, 100, 100}, {301, 1, 2}, {300, 10, 300}, {2501, 1100, 400},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			set := numbers(t, c.n, c.window)
			steps := 3*c.n/c.batch + 1
			rows := drawn(t, set, c.batch, 0, steps, 1)
			for epoch := range slices.Chunk(rows[:3*c.n], c.n) {
				for want, got := range slices.Sorted(slices.Values(epoch)) {
					if got != want {
						t.Fatalf("an epoch has row %d in place of %d", got, want)
					}
				}
			}
			if slices.Equal(rows[:c.n], rows[c.n:2*c.n]) || slices.Equal(rows, drawn(t, set, c.batch, 0, steps, 2)) {
				t.Error("two epochs or two seeds have the same order")
			}
			for _, from := range []int{1, steps / 3, steps / 2, steps - 1} {
				if !slices.Equal(drawn(t, set, c.batch, from, steps, 1), rows[from*c.batch:]) {
					t.Errorf("starting at step %d gives other batches", from)
				}
			}
		})
	}
}

// checkViews checks that views of an encoding of s train as encodings of their own do.
func checkViews(t *testing.T, s *Source) {
	t.Helper()
	whole, err := Encode(t.Context(), s, narrow)
	must(t, err)
	train, heldOut := s.Split(3, 1, 7)
	inner, _ := train.Subset(120, 2).Split(2, 0, 5)
	outer, err := whole.View(t.Context(), train)
	must(t, err)
	for i, c := range []struct {
		from *Encoded[float32]
		part *Source
	}{{whole, s}, {whole, train}, {whole, heldOut}, {whole, inner}, {outer, inner}} {
		view, err := c.from.View(t.Context(), c.part)
		must(t, err)
		own, err := Encode(t.Context(), c.part, narrow)
		must(t, err)
		if !slices.Equal(drawn(t, view, 7, 11, 90, 3), drawn(t, own, 7, 11, 90, 3)) {
			t.Errorf("view %d gives other batches", i)
		}
		if view.Digest() != own.Digest() || view.Concurrency() != own.Concurrency() {
			t.Errorf("view %d has another digest or concurrency", i)
		}
		if !c.from.streams() && &view.pool.X.Data[0] != &c.from.pool.X.Data[0] {
			t.Errorf("view %d is a copy", i)
		}
	}
}

func TestViewsGiveTheBatchesOfCopies(t *testing.T) {
	for name, window := range map[string]int{"in memory": 300, "folds fit a window": 250, "streamed": 20} {
		t.Run(name, func(t *testing.T) { checkViews(t, windowed(300, window)) })
	}
	t.Run("over ranks", func(t *testing.T) {
		mpitest.Run(2, func(rank int, sum func([]float64) error) {
			s, err := windowed(100+200*rank, 250).Share(rank, 2, sum) // only rank 1 streams
			must(t, err)
			checkViews(t, s)
		})
	})
}

func TestShuffleIsUniform(t *testing.T) {
	const trials = 6000
	counts := map[[3]int32]int{}
	s := shuffle{rows: make([]int32, 3)}
	for key := range uint64(trials) {
		var order [3]int32
		s.reset(3, key)
		s.draw(order[:], 0)
		counts[order]++
	}
	for order, n := range counts {
		if math.Abs(float64(n)-trials/6) > 120 { // four standard deviations
			t.Errorf("%v comes %d times in %d", order, n, trials)
		}
	}
}

// Reading a sorted table in order, or by random windows, would make the means of
// batches vary about a hundred times more than those of independent draws.
func TestBatchesOfASortedTableAreFair(t *testing.T) {
	const n, batch, steps = 40000, 100, 300
	rows := drawn(t, numbers(t, n, 2000), batch, 0, steps, 1)
	var variance float64
	for rows := range slices.Chunk(rows, batch) {
		var mean float64
		for _, row := range rows {
			mean += (float64(row)/n - 0.5) / batch
		}
		variance += mean * mean / steps
	}
	if ratio := variance * 12 * batch; ratio < 0.7 || ratio > 1.3 {
		t.Errorf("batch means have %.2f times the variance of independent draws", ratio)
	}
}
