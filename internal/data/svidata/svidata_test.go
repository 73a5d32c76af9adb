package svidata

import (
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/svi"
)

// visits counts the batches that hold each input.
type visits map[float64]int

func (v visits) Gradient(_, _ []float64, b *svi.Batch[float64]) (float64, error) {
	x, _ := b.Gather()
	for _, value := range x.Data {
		v[value]++
	}
	return 0, nil
}

func TestFoldsTrainOnOneEncoding(t *testing.T) {
	x := mat.NewDense(6, 1, []float64{0, 1, 2, 3, 4, 5})
	data := svi.InMemory(x, x)
	encodings := 0
	whole, err := svi.Encode(t.Context(), data, svi.Encoding[float64]{Encode: func(x, _, rawX, _ []float64) {
		x[0] = rawX[0]
		encodings++
	}})
	if err != nil {
		t.Fatal(err)
	}
	for fold := range 3 {
		train, _ := Source(data).Split(3, fold, 1)
		set, err := View(t.Context(), whole, train)
		if err != nil {
			t.Fatal(err)
		}
		seen := visits{}
		if _, err := svi.Train(t.Context(), set, svi.Problem[float64]{Objective: seen}, svi.Config{Batch: 2, Steps: 2}); err != nil {
			t.Fatal(err)
		}
		want, err := train.Collect(t.Context())
		if err != nil || !slices.Equal(slices.Sorted(maps.Keys(seen)), want.X.Data) {
			t.Errorf("an epoch without fold %d saw %v, want %v (%v)", fold, seen, want.X.Data, err)
		}
	}
	if encodings != 6 {
		t.Errorf("6 rows were encoded %d times", encodings)
	}
}

func TestPlanIsSavedWithTheRuns(t *testing.T) {
	x := mat.NewDense(3, 1, []float64{0, 1, 2})
	set, err := svi.Encode(t.Context(), svi.InMemory(x, x), svi.Encoding[float64]{})
	if err != nil {
		t.Fatal(err)
	}
	for _, plan := range []string{"", "two members"} {
		path := filepath.Join(t.TempDir(), "run.npz")
		c, err := svi.OpenCheckpoint(path, 0)
		if err != nil || Unplanned(c) || Unplanned(nil) {
			t.Fatalf("a checkpoint without runs is unplanned, or %v", err)
		}
		if plan != "" {
			if err := errors.Join(SetPlan(c, plan), SetPlan(nil, plan)); err != nil {
				t.Fatal(err)
			}
		}
		if _, err := svi.Train(t.Context(), set, svi.Problem[float64]{Objective: visits{}}, svi.Config{Steps: 1, Checkpoint: c}); err != nil {
			t.Fatal(err)
		}
		c, err = svi.OpenCheckpoint(path, 0)
		if err != nil {
			t.Fatal(err)
		}
		var got string
		found, err := Plan(c, &got)
		if err != nil || got != plan || found != (plan != "") || Unplanned(c) == found {
			t.Errorf("stored %q and read %q; found %v, unplanned %v, error %v", plan, got, found, Unplanned(c), err)
		}
	}
}
