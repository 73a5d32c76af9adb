package svi

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/arcgp/arcgp/internal/sys/mpi/mpitest"
)

// onRanks calls f on three ranks that hold uneven parts of linearTable(90).
func onRanks(t *testing.T, f func(rank int, set *Set[float32])) {
	t.Helper()
	x, y := linearTable(90)
	bounds := []int{0, 10, 45, 90}
	mpitest.Run(3, func(rank int, sum func([]float64) error) {
		from, to := bounds[rank], bounds[rank+1]
		d, err := InMemory(x.Slice(from, to, 0, 3), y.Slice(from, to, 0, 1)).Share(Cluster{Rank: rank, Ranks: 3, Sum: sum})
		must(t, err)
		f(rank, encode[float32](t, d))
	})
}

func TestRanksSumToTheWholeGradient(t *testing.T) {
	train := func(set *Set[float32]) ([]float32, Result) {
		p := Problem[float32]{Objective: objective[float32](ridge[float32]), Params: []float32{3, 2, 1}}
		result, err := Train(t.Context(), set, p, Config{Batch: 90, Steps: 2, Optimizer: SGD, LearningRate: 0.001})
		must(t, err)
		return p.Params, result
	}
	want, alone := train(encode[float32](t, InMemory(linearTable(90))))
	onRanks(t, func(rank int, set *Set[float32]) {
		got, result := train(set)
		near := func(a, b float32) bool { return math.Abs(float64(a-b)) < 1e-5 }
		if !slices.EqualFunc(got, want, near) || math.Abs(result.Loss-alone.Loss) > 1e-5 {
			t.Errorf("rank %d has %v at loss %v, want %v at %v", rank, got, result.Loss, want, alone.Loss)
		}
	})
}

func TestBatchShare(t *testing.T) {
	for _, c := range []struct {
		batch        int
		counts, want []int
	}{
		{200, []int{1000, 1000, 1000}, []int{66, 67, 67}},
		{200, []int{10, 30}, []int{10, 30}},
		{10, []int{1, 999}, []int{1, 10}},
	} {
		for rank, want := range c.want {
			if got := batchShare(c.batch, c.counts, rank); got != want {
				t.Errorf("%+v: rank %d takes %d rows", c, rank, got)
			}
		}
	}
}

func TestRankZeroKeepsTheTime(t *testing.T) {
	var params [3][]float32
	onRanks(t, func(rank int, set *Set[float32]) {
		p := ridgeProblem()
		params[rank] = p.Params
		_, err := Train(t.Context(), set, p, Config{Batch: 9, Time: []time.Duration{3 * time.Millisecond, 1, time.Hour}[rank], Schedule: Cosine})
		must(t, err)
	})
	if !slices.Equal(params[0], params[1]) || !slices.Equal(params[0], params[2]) {
		t.Errorf("the ranks end with %v", params)
	}
}

func TestRanksStopTogetherAndResume(t *testing.T) {
	path := tempPath(t)
	onRanks(t, func(rank int, set *Set[float32]) {
		c := Config{Batch: 20, Steps: 30}
		unbroken := ridgeProblem()
		_, err := Train(t.Context(), set, unbroken, c)
		must(t, err)
		config := func() Config {
			if rank > 0 {
				return c
			}
			return resuming(t, c, path, 0)
		}

		result, err := Train(t.Context(), set, withHook(ridgeProblem(), func(b *Batch[float32]) error {
			if rank == 2 && b.Step == 7 {
				return errors.New("disk gone")
			}
			return nil
		}), config())
		wantError(t, err, "rank 2: disk gone")
		failedAt := result.Steps

		ctx, p := cancelAt(t, ridgeProblem(), []int{-1, 15, -1}[rank])
		result, err = Train(ctx, set, p, config())
		if !errors.Is(err, context.Canceled) || failedAt != 7 || result.Steps != 16 {
			t.Errorf("rank %d failed after %d steps, then stopped after %d with %v", rank, failedAt, result.Steps, err)
		}
		for range 2 { // the second time, the run has finished
			p = ridgeProblem()
			_, err = Train(t.Context(), set, p, config())
			if err != nil || !slices.Equal(p.Params, unbroken.Params) {
				t.Errorf("rank %d resumed to %v, %v; want %v", rank, p.Params, err, unbroken.Params)
			}
		}
	})
}
