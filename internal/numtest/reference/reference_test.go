package reference

import (
	"math"
	"slices"
	"testing"
)

func TestEveryFileHasCompleteCases(t *testing.T) {
	entries, err := files.ReadDir("testdata")
	if err != nil {
		t.Fatal(err)
	}
	for _, e := range entries {
		Run(t, e.Name(), "", func(t *testing.T, c Case) {
			if c.Tolerance <= 0 || len(c.Expected) == 0 || !c.Inputs.Has("x") {
				t.Errorf("%s: the case lacks its tolerance, results or inputs", e.Name())
			}
		})
	}
}

func TestFields(t *testing.T) {
	f := Fields{"a": 1.0, "b": map[string]any{"c": []any{[]any{2.0, 3.0}}}}
	if got := f.Floats("a", "b/c"); !slices.Equal(got, []float64{1, 2, 3}) {
		t.Errorf("Floats = %v", got)
	}
	if got := f.Shape("b/c"); !slices.Equal(got, []int{1, 2}) {
		t.Errorf("Shape = %v", got)
	}
	if f.Has("a/c") || f.Has("c") || !f.Object("b").Has("c") {
		t.Error("Has is wrong")
	}
}

type recorder struct {
	testing.TB
	failed bool
}

func (r *recorder) Errorf(string, ...any) { r.failed = true }

func TestCloseRejects(t *testing.T) {
	for _, got := range [][]float64{{1.3}, {math.NaN()}, {}, {1, 1}} {
		r := &recorder{TB: t}
		if Close(r, "x", got, []float64{1}, 0.1); !r.failed {
			t.Errorf("%v passed for [1]", got)
		}
	}
}
