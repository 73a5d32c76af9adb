package svi

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/arcgp/arcgp/internal/data/rowcache"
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

// numbers streams n such rows, in windows of about a hundred.
func numbers(r reader, n int) *Data { return Stream(r, n, 1, 1, 38<<10) }

func TestConcurrentRunsKeepToTheLimit(t *testing.T) {
	set := encode[float32](t, numbers(readNumbers, 2000))
	var active atomic.Int32
	var runs sync.WaitGroup
	sums := make([]float64, 3*set.encoded().Concurrency())
	for i := range sums {
		runs.Go(func() {
			p := withHook(Problem[float32]{Objective: objective[float32](idle)}, func(b *Batch[float32]) error {
				sums[i] += float64(b.PoolX.Data[b.Indices[0]])
				switch b.Step {
				case 0:
					if n := active.Add(1); int64(n)*int64(len(b.PoolX.Data)+len(b.PoolY.Data))*4 > set.encoded().Source().Budget().Cap()/2 {
						t.Errorf("%d runs hold %d rows each", n, b.PoolX.Rows)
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
	runs.Wait()
	if len(sums) < 3*2 || slices.Min(sums) != slices.Max(sums) {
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
	}, 1000))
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
