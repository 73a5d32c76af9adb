package svi

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/arcgp/arcgp/internal/rowcache"
)

// reader adapts a function to RowReader.
type reader func(x, y []float64, first int) error

func (f reader) ReadRows(x, y []float64, first int) error { return f(x, y, first) }

// readNumbers reads a sorted table whose row i is (i | -i).
func readNumbers(x, y []float64, first int) error {
	for i := range x {
		x[i], y[i] = float64(first+i), -float64(first+i)
	}
	return nil
}

// numbers streams n such rows in windows of the given size. If that is n or
// more, they are held in memory.
func numbers(r reader, n, window int) *Data {
	return Stream(r, n, 1, 1, int64(window)*8*windowsPerLimit)
}

// drawn returns the numbers of the rows of steps from..to-1.
func drawn(t *testing.T, set *Set[float32], batch, from, to int, key uint64) (rows []int) {
	t.Helper()
	b, err := newSampler(t.Context(), set, batch, from, key)
	must(t, err)
	defer b.close()
	for range to - from {
		must(t, b.next())
		for _, i := range b.rows {
			if b.y.Data[i] != -b.x.Data[i] {
				t.Fatalf("input %v has target %v", b.x.Data[i], b.y.Data[i])
			}
			rows = append(rows, int(b.x.Data[i]))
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
			set := encode[float32](t, numbers(readNumbers, c.n, c.window))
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
	rows := drawn(t, encode[float32](t, numbers(readNumbers, n, 2000)), batch, 0, steps, 1)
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

func TestConcurrentRunsKeepToTheLimit(t *testing.T) {
	set := encode[float32](t, numbers(readNumbers, 2000, 100))
	var active atomic.Int32
	var runs sync.WaitGroup
	sums := make([]float64, 3*set.Concurrency())
	for i := range sums {
		runs.Go(func() {
			p := withHook(Problem[float32]{Objective: objective[float32](idle)}, func(b *Batch[float32]) error {
				sums[i] += float64(b.X.Data[b.Rows[0]])
				switch b.Step {
				case 0:
					if n := active.Add(1); int64(n)*int64(len(b.X.Data)+len(b.Y.Data))*4 > set.source.Memory()/2 {
						t.Errorf("%d runs hold %d rows each", n, b.X.Rows)
					}
				case 29:
					active.Add(-1)
				}
				return nil
			})
			if _, err := Train(t.Context(), set, p, Config{Batch: 10, Steps: 30}); err != nil {
				t.Error(err)
			}
		})
	}
	if runs.Wait(); len(sums) < 3*2 || slices.Min(sums) != slices.Max(sums) {
		t.Errorf("equal runs saw rows that sum to %v", sums)
	}
}

func TestReadErrorStopsTheRun(t *testing.T) {
	errDisk := errors.New("disk gone")
	var broken atomic.Bool
	set := encode[float32](t, numbers(func(x, y []float64, first int) error {
		if broken.Load() {
			return errDisk
		}
		return readNumbers(x, y, first)
	}, 1000, 100))
	p := withHook(Problem[float32]{Objective: objective[float32](idle)}, func(*Batch[float32]) error {
		broken.Store(true)
		return nil
	})
	for range 2 { // in the middle of a run, and at the start of one
		if _, err := Train(t.Context(), set, p, Config{Batch: 10}); !errors.Is(err, errDisk) {
			t.Errorf("got error %v", err)
		}
	}
}

// BenchmarkStream times steps that only wait for rows from a cache on disk. Any
// step that takes longer hides the reading, given a spare core.
func BenchmarkStream(b *testing.B) {
	const n, inputs = 2e6, 8
	w, err := rowcache.Create(inputs, 1)
	must(b, err)
	defer func() { must(b, w.Close()) }()
	row := make([]float64, inputs+1)
	for i := range int(n) {
		for j := range row {
			row[j] = float64(i*(j+7)*131%10000) / 10000
		}
		must(b, w.Append(row[:inputs], row[inputs:]))
	}
	cache, err := w.Finish()
	must(b, err)
	set := encode[float32](b, Stream(cache, n, inputs, 1, 128<<20))
	b.Run("batch=200", func(b *testing.B) {
		_, err := Train(b.Context(), set, Problem[float32]{Objective: objective[float32](idle)}, Config{Steps: b.N})
		must(b, err)
	})
}
