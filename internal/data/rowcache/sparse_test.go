package rowcache

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/arcgp/arcgp/internal/data/rows"
)

func TestSparseRowsComeBack(t *testing.T) {
	const n, inputs = 2000, 1_000_000
	random := rand.New(rand.NewPCG(1, 1))
	w, err := CreateSparse(2)
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	want := rows.NewCSR(inputs, 0, 0)
	var wantY []float64
	nonZeros := 0
	for i := range n {
		length := []int{3, 0, 70, 1}[i/500] // so that chunks end for either reason, or are empty
		if i == 1200 {
			length = 2 * maxChunkNonZeros
		}
		var x rows.Row
		for k := range length {
			x.Index = append(x.Index, int32(100*k+random.IntN(100)))
			x.Value = append(x.Value, 1+random.Float64())
		}
		y := []float64{float64(i), random.Float64()}
		want.Append(x)
		nonZeros += len(x.Index)
		wantY = append(wantY, y...)
		if err := w.Append(x, y); err != nil {
			t.Fatal(err)
		}
	}
	c, err := w.Finish()
	if err != nil || c.Rows() != n || c.NonZeros() != nonZeros {
		t.Fatalf("the cache is %+v, %v", c, err)
	}
	for first := 0; first < n; first += 16 {
		size := min(1+random.IntN(600), n-first)
		x := rows.NewCSR(inputs, 0, 0)
		y := make([]float64, 2*size)
		if err := c.ReadSparse(x, y, first, size); err != nil || !slices.Equal(y, wantY[2*first:][:2*size]) {
			t.Fatalf("%d rows from %d have other targets, or %v", size, first, err)
		}
		for i := range size {
			if got, want := x.Row(i), want.Row(first+i); !slices.Equal(got.Index, want.Index) || !slices.Equal(got.Value, want.Value) {
				t.Fatalf("row %d is %v, want %v", first+i, got, want)
			}
		}
	}
	if err := c.ReadSparse(rows.NewCSR(inputs, 0, 0), make([]float64, 4), n-1, 2); err == nil {
		t.Error("read past the end")
	}
}
