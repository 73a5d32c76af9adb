package asm

import (
	"slices"
	"strings"
	"testing"

	"github.com/arcgp/arcgp/internal/num/microkernel"
)

func TestChoose(t *testing.T) {
	sets := []*microkernel.Set[float32]{{Name: "go", Supported: true}, {Name: "avx2", Supported: true}, {Name: "avx512"}}
	for _, c := range []struct {
		setting string
		want    int
		problem string
	}{
		{"", 1, ""},
		{"go", 0, ""},
		{" AVX2", 1, ""},
		{"avx512", 1, "cannot run it; use go or avx2"},
		{"sse", 1, "not an instruction set"},
	} {
		got, err := choose(sets, c.setting)
		if got != c.want || (err == nil) != (c.problem == "") || err != nil && !strings.Contains(err.Error(), c.problem) {
			t.Errorf("choose(%q) = %d, %v; want %d, %q", c.setting, got, err, c.want, c.problem)
		}
	}
}

// TestSetOfOneRoutine gives a new set nothing but a Gemm, whose tile may differ
// from the twin's. The twins must supply the rest, and pack for that tile.
func TestSetOfOneRoutine(t *testing.T) {
	for _, full := range microkernel.Build.Float64 {
		t.Run(full.Name, func(t *testing.T) {
			if !full.Supported {
				t.Skipf("this CPU cannot run %s", full.Name)
			}
			s := table(instructionSet{}, func(s *microkernel.Set[float64]) {
				setTile(s, full.MR, full.NR)
				s.Gemm = full.Gemm
			})
			n := 2*s.NR + 1
			b := make([]float64, 2*n)
			for i := range b {
				b[i] = float64(i)
			}
			packed := make([]float64, 2*microkernel.RoundUp(n, s.NR))
			s.Pack(2, n, b, n, packed)
			got := make([]float64, n)
			s.Gemm(1, n, 2, 1, []float64{1, 3}, 2, 1, packed, s.NR, 2*s.NR, 0, got, n, false)
			want := b[:n]
			s.Axpy(want, b[n:], 3)
			if !slices.Equal(got, want) {
				t.Errorf("got %v, want %v", got, want)
			}
		})
	}
}

func TestSizesAgree(t *testing.T) {
	for i := range registered {
		testSizesAgree(t, microkernel.Build.Float32[i])
		testSizesAgree(t, microkernel.Build.Float64[i])
	}
}

// testSizesAgree checks what the drivers assume of a table.
func testSizesAgree[T float](t *testing.T, s *microkernel.Set[T]) {
	tiles, dots, triangles := s.Tuning.Tiles, s.Tuning.Dots, s.Tuning.Triangles
	divides := func(d, n int) bool { return d > 0 && n > 0 && n%d == 0 }
	for rule, holds := range map[string]bool{
		"Lanes divides NR":                   divides(s.Lanes, s.NR),
		"a block of B holds an element":      tiles.DepthBytes >= microkernel.Size[T]() && tiles.Cols > 0,
		"MR divides RowUnit":                 divides(s.MR, tiles.RowUnit),
		"RowGroup divides RowUnit":           divides(microkernel.RowGroup, tiles.RowUnit),
		"RowUnit divides the rows of a call": divides(tiles.RowUnit, tiles.Rows),
		"RowGroup divides the rows of Dots":  divides(microkernel.RowGroup, dots.Rows),
		"Dots has a depth":                   dots.Depth > 0,
		"16 divides BlockOrder":              divides(16, triangles.BlockOrder),
		"a dense triangle fits a block":      triangles.DenseOrder <= triangles.BlockOrder,
		"a split leaves two parts":           0 < triangles.SplitUnit && triangles.SplitUnit <= triangles.DenseOrder,
		"MinShare is positive":               s.Tuning.MinShare > 0,
	} {
		if !holds {
			t.Errorf("%s, %T: not true that %s", s.Name, T(0), rule)
		}
	}
}
