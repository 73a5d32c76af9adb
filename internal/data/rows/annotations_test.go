package rows

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
)

func tabulated[E any](n int, f func(i int) E) []E {
	values := make([]E, n)
	for i := range values {
		values[i] = f(i)
	}
	return values
}

func collected(t *testing.T, s *Source) Block[float64] {
	t.Helper()
	b, err := s.Collect(t.Context())
	must(t, err)
	return b
}

func TestWeightsCountAsRepeats(t *testing.T) {
	x := mat.NewDense(4, 2, []float64{1, 0, 99, 99, 3, 5, 0, 2})
	y := mat.NewDense(4, 1, []float64{0, 99, 4, 7})
	weighted := fromMatrices(x, y).Annotate(Annotations{Weight: []float64{2, 0, 1, 3}})
	repeated := fromMatrices(mat.NewDense(6, 2, []float64{1, 0, 1, 0, 3, 5, 0, 2, 0, 2, 0, 2}), mat.NewDense(6, 1, []float64{0, 0, 4, 7, 7, 7}))
	got, err := weighted.Summary(t.Context())
	must(t, err)
	want, err := repeated.Summary(t.Context())
	must(t, err)
	if !sameColumns(got.X, want.X) || !sameColumns(got.Y, want.Y) || got.Weight != 6 || weighted.LocalRows() != 3 {
		t.Errorf("got %+v, want %+v", got, want)
	}
	wantError(t, fromMatrices(x, y).Annotate(Annotations{Weight: []float64{1, 1, -1, 1}}).Err(), "the weights hold -1 at row 2")
	wantError(t, fromMatrices(x, y).Annotate(Annotations{Order: []float64{1}}).Err(), "1 orders for 4 rows")
	wantError(t, fromMatrices(x, y).WithLogs(Logs{Inputs: []int{1}}).Check(t.Context()), "column 1 (counting from 0), which has no logarithm")
}

func TestSamplerDrawsByWeight(t *testing.T) {
	const n, batch, epochs = 600, 50, 200
	weights := tabulated(n, func(i int) float64 { return []float64{0.1, 1, 4}[i/200] })
	for name, s := range map[string]*Source{"memory": counting(0, n), "streamed": windowed(n, 100)} {
		set, err := Encode(t.Context(), s.Annotate(Annotations{Weight: weights}), Encoding[float32]{
			Inputs: 1, Targets: 1, Encode: func(x, y []float32, rawX, rawY []float64) { x[0], y[0] = float32(rawX[0]), float32(rawY[0]) },
		})
		must(t, err)
		sampler, err := NewSampler(t.Context(), set, batch, 0, 1)
		must(t, err)
		var seen [3]float64
		for range epochs * n / batch {
			must(t, sampler.Next())
			for _, row := range sampler.Rows {
				seen[int(sampler.Pool.X.Row(int(row))[0])/200] += sampler.Weight / (200 * epochs)
			}
		}
		sampler.Close()
		for k, got := range seen {
			if want := weights[200*k]; math.Abs(got/want-1) > 0.03 {
				t.Errorf("%s: rows of weight %v counted as %v", name, want, got)
			}
		}
		if resumed, whole := drawn(t, set, batch, 17, 30, 1), drawn(t, set, batch, 0, 30, 1); !slices.Equal(resumed, whole[17*batch:]) {
			t.Errorf("%s: a resumed run draws other rows", name)
		}
	}
}

func TestMissingTargets(t *testing.T) {
	nan := math.NaN()
	x := mat.NewDense(4, 1, []float64{1, 2, 3, 4})
	for _, weights := range [][]float64{nil, {1, 1, 1, 1}} {
		s := fromMatrices(x, mat.NewDense(4, 2, []float64{2, nan, nan, 5, 4, 7, 6, nan})).Annotate(Annotations{Weight: weights})
		summary, err := s.Summary(t.Context())
		must(t, err)
		if !near(summary.Y.Mean[0], 4) || !near(summary.Y.Mean[1], 6) || summary.Y.Min[1] != 5 || !slices.Equal(summary.Missing, []float64{1, 2}) {
			t.Errorf("got %+v", summary)
		}
		second, err := s.Having(t.Context(), 1)
		must(t, err)
		if got := collected(t, second).X.Data; !slices.Equal(got, []float64{2, 3}) {
			t.Errorf("the rows %v have the second target", got)
		}
	}
	wantError(t, fromMatrices(x, mat.NewDense(4, 2, []float64{1, 1, nan, nan, 1, 1, 1, 1})).Check(t.Context()), "NaN at row 1")
}

func TestMarginReachesViews(t *testing.T) {
	const n = 90
	rowOf := func(i int) Row {
		return Row{Weight: float64(1 + i%2), Group: GroupOf(uint64(i)), Order: float64(-i), NoiseSD: float64(i % 3), Gaps: []int32{0, 1}[:i%3]}
	}
	margin := NewCSR(MarginWidth(2), n, 0)
	for i := range n {
		var m Row
		new(rowOf(i)).Margin(&m)
		margin.Append(m)
	}
	s := counting(0, n).WithMargin(Annotated{true, true, true, true, true}, fromMatrices(margin, mat.NewDense(n, 1, nil)))
	b := collected(t, s.Subset(20, 1))
	var reader MatrixReader
	for i := range b.Len() {
		got := RowAt(&b, i)
		want := rowOf(int(got.Value[0]))
		if got.Weight != want.Weight || got.Group != want.Group || got.Order != want.Order || got.NoiseSD != want.NoiseSD ||
			!slices.Equal(got.Gaps, want.Gaps) || !slices.Equal(reader.Row(Inputs(b), i).Gaps, want.Gaps) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}
