package rows

import (
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/internal/sys/mpi/mpitest"
)

// backwards gives a matrix's non-zeros from right to left, each in two halves.
type backwards struct{ mat.Matrix }

func (m backwards) DoRowNonZero(i int, fn func(i, j int, v float64)) {
	_, cols := m.Dims()
	for j := cols - 1; j >= 0; j-- {
		if v := m.At(i, j); v != 0 {
			fn(i, j, v/2)
			fn(i, j, v/2)
		}
	}
}

// scattered returns a table whose inputs are mostly zero, as the last always is.
func scattered(n int) (x, y *mat.Dense) {
	random := rand.New(rand.NewPCG(1, 1))
	x = mat.NewDense(n, 40, nil)
	y = mat.NewDense(n, 2, nil)
	for i := range n {
		for range i % 5 {
			j := random.IntN(39)
			x.Set(i, j, (random.Float64()-0.2)*math.Pow10(15*(j-20)))
		}
		y.SetRow(i, []float64{float64(i % 4), 1e9 + random.Float64()})
	}
	return x, y
}

func sameColumns(a, b Columns) bool {
	same := func(a, b []float64) bool {
		return slices.EqualFunc(a, b, func(a, b float64) bool { return math.Abs(a-b) <= 1e-6*math.Abs(b) })
	}
	return same(a.Mean, b.Mean) && same(a.SD, b.SD) && slices.Equal(a.Min, b.Min) && slices.Equal(a.Max, b.Max)
}

// checkSparseAsDense is collective.
func checkSparseAsDense(t *testing.T, sparse, dense *Source) {
	t.Helper()
	ctx := t.Context()
	got, gotErr := sparse.Summary(ctx)
	want, wantErr := dense.Summary(ctx)
	densified, denseErr := sparse.Densified().Summary(ctx)
	stored, storedErr := sparse.CollectRows(ctx)
	all, allErr := dense.Collect(ctx)
	if err := errors.Join(gotErr, wantErr, denseErr, storedErr, allErr); err != nil {
		t.Error(err)
		return
	}
	if !sameColumns(got.X, want.X) || !sameColumns(got.Y, want.Y) || !slices.Equal(got.NonZeros, want.NonZeros) || got.MostNonZeros != 4 {
		t.Errorf("the summary is %+v, want %+v", got, want)
	}
	if !reflect.DeepEqual(densified, want) {
		t.Errorf("densified, the summary is %+v, want %+v", densified, want)
	}
	x, isCSR := Inputs(stored).(*CSR)
	if !isCSR || !mat.Equal(x, Inputs(all)) || !slices.Equal(stored.Y.Data, all.Y.Data) || len(x.value) != int(floats.Sum(want.NonZeros)) {
		t.Error("the collected rows differ")
	}
}

func TestSparseEqualsDense(t *testing.T) {
	const n = 2400
	x, y := scattered(n)
	for _, ranks := range []int{1, 3} {
		mpitest.Run(ranks, func(rank int, sum func([]float64) error) {
			from, to := n*rank*rank/(ranks*ranks), n*(rank+1)*(rank+1)/(ranks*ranks)
			ownX, ownY := x.Slice(from, to, 0, 40), y.Slice(from, to, 0, 2)
			sparse, sparseErr := fromMatrices(backwards{ownX}, ownY).Share(rank, ranks, sum)
			dense, denseErr := fromMatrices(ownX, ownY).Share(rank, ranks, sum)
			if err := errors.Join(sparseErr, denseErr); err != nil {
				t.Error(err)
				return
			}
			checkSparseAsDense(t, sparse, dense)
			sparse, _ = sparse.Split(3, 1, 7)
			dense, _ = dense.Split(3, 1, 7)
			checkSparseAsDense(t, sparse.Subset(900, 2), dense.Subset(900, 2))
		})
	}
}

func TestOneDenseRankMakesAllDense(t *testing.T) {
	x, y := scattered(10)
	mpitest.Run(2, func(rank int, sum func([]float64) error) {
		s, err := fromMatrices([]mat.Matrix{x, backwards{x}}[rank], y).Share(rank, 2, sum)
		if err != nil || s.Sparse() || s.Check(t.Context()) != nil {
			t.Errorf("rank %d: sparse %v, error %v", rank, s.Sparse(), err)
		}
	})
}

func TestSparseRanksHaveOneAllowance(t *testing.T) {
	const n, inputs, limit = 1000, 40, 128 << 20
	nonZeros := []int{1, 30} // in each row of a rank
	mpitest.Run(2, func(rank int, sum func([]float64) error) {
		x := mat.NewDense(n, inputs, nil)
		for i := range n {
			x.SetRow(i, slices.Repeat([]float64{1}, inputs))
			clear(x.RawRowView(i)[nonZeros[rank]:])
		}
		s, err := InMemory(backwards{x}, mat.NewDense(n, 1, nil), NewBudget(limit)).Share(rank, 2, sum)
		if err != nil {
			t.Error(err)
			return
		}
		if got, want := s.Allowance(0, 0, 0).Room(), 0.75*limit-16*n*(30+1); got != want {
			t.Errorf("rank %d has room for %v bytes, want %v", rank, got, want)
		}
	})
}

func TestSparseRowsEncodeAsDenseOnes(t *testing.T) {
	x, y := scattered(20_000)
	byRow := Encoding[float64]{Inputs: 40, Targets: 2, Threads: 3, EncodeRow: func(x, y []float64, raw Row, rawY []float64) {
		raw.Expand(x)
		copy(y, rawY)
	}}
	whole := Encoding[float64]{Inputs: 40, Targets: 2, Encode: func(x, y, rawX, rawY []float64) {
		copy(x, rawX)
		copy(y, rawY)
	}}
	for _, e := range []Encoding[float64]{byRow, whole} {
		held, err := Encode(t.Context(), fromMatrices(backwards{x}, y), e)
		if err != nil || !slices.Equal(held.pool.X.Data, x.RawMatrix().Data) || !slices.Equal(held.pool.Y.Data, y.RawMatrix().Data) {
			t.Fatalf("the encoded rows differ, or %v", err)
		}

		// The encoded rows exceed this budget, so they come a window at a time.
		streamed, err := Encode(t.Context(), InMemory(backwards{x}, y, NewBudget(4<<20)), e)
		if err != nil || !streamed.streams() {
			t.Fatalf("the rows are not streamed, or %v", err)
		}
		b, err := NewSampler(t.Context(), streamed, 50, 0, 1)
		if err != nil {
			t.Fatal(err)
		}
		err = b.Next()
		b.Close()
		for _, row := range b.Rows {
			i := slices.Index(mat.Col(nil, 1, y), b.Pool.Y.Row(int(row))[1])
			if err != nil || i < 0 || !slices.Equal(b.Pool.X.Row(int(row)), x.RawRowView(i)) {
				t.Fatalf("a batch has a row that the table lacks, or %v", err)
			}
		}
	}
}

// narrower claims to have one column less than it gives values for.
type narrower struct{ backwards }

func (m narrower) Dims() (rows, cols int) {
	rows, cols = m.backwards.Dims()
	return rows, cols - 1
}

func TestBadSparseValuesAreReported(t *testing.T) {
	x, y := scattered(10)
	x.Set(7, 39, 1)
	wantError(t, fromMatrices(narrower{backwards{x}}, y).Check(t.Context()), "outside their 39 columns at row 7")
	for _, v := range []float64{math.NaN(), math.Inf(-1)} {
		x.Set(7, 39, v)
		wantError(t, fromMatrices(backwards{x}, y).Check(t.Context()), "at row 7, column 39")
	}
}

func TestMatrixReaderAllocatesNothing(t *testing.T) {
	x, _ := scattered(10)
	got := make([]float64, 40)
	for _, m := range []mat.Matrix{x, backwards{x}, struct{ mat.Matrix }{x}} {
		var r MatrixReader
		if n := testing.AllocsPerRun(5, func() { r.Row(m, 4).Expand(got) }); n > 0 || !slices.Equal(got, x.RawRowView(4)) {
			t.Errorf("a %T gave %v with %v allocations", m, got, n)
		}
	}
	if row := new(MatrixReader).Row(backwards{x}, 0); row.Index == nil || len(row.Value) > 0 {
		t.Errorf("an empty sparse row is %#v", row)
	}
}
