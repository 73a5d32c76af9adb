package blas_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/num/microkernel"
	"github.com/arcgp/arcgp/internal/numtest/kerneltest"
)

// Tiles, tails, guard pages and threads are tested in internal/num/gemm, on every
// instruction set. These tests are of the contract that this package adds.

func matrix(rows, cols, stride int, data ...float64) blas.Matrix[float64] {
	return blas.Matrix[float64](blas64.General{Rows: rows, Cols: cols, Stride: stride, Data: data})
}

func TestTransposes(t *testing.T) {
	nan := math.NaN()
	a := map[blas.Transpose]blas.Matrix[float64]{
		blas.NoTrans: matrix(2, 3, 4, 1, 2, 3, nan, 4, 5, 6),
		blas.Trans:   matrix(3, 2, 2, 1, 4, 2, 5, 3, 6),
	}
	b := map[blas.Transpose]blas.Matrix[float64]{
		blas.NoTrans: matrix(3, 1, 2, 1, nan, 10, nan, 100),
		blas.Trans:   matrix(1, 3, 3, 1, 10, 100),
	}
	for tA := range a {
		for tB := range b {
			c := matrix(2, 1, 2, 1, 7, 2)
			blas.Gemm(tA, tB, 2, a[tA], b[tB], -1, c, nil)
			if want := []float64{641, 7, 1306}; !slices.Equal(c.Data, want) {
				t.Errorf("transposes %v, %v: got %v, want %v", tA, tB, c.Data, want)
			}
		}
	}
}

func TestEmptyShapes(t *testing.T) {
	c := matrix(1, 2, 2, 4, 6)
	blas.Gemm(blas.NoTrans, blas.NoTrans, 1, matrix(1, 0, 0), matrix(0, 2, 0), 0.5, c, nil)
	blas.Gemm(blas.NoTrans, blas.NoTrans, 1, matrix(0, 1, 0), c, 0, matrix(0, 2, 0), nil)
	if want := []float64{2, 3}; !slices.Equal(c.Data, want) {
		t.Errorf("got %v, want %v", c.Data, want)
	}
}

func TestBadArgumentsPanic(t *testing.T) {
	good := matrix(2, 2, 2, 1, 2, 3, 4)
	for name, bad := range map[string]blas.Matrix[float64]{
		"short slice":     matrix(2, 2, 2, 1, 2, 3),
		"small stride":    matrix(2, 2, 1, 1, 2, 3, 4),
		"negative stride": matrix(2, 2, -2, 1, 2, 3, 4),
		"huge stride":     matrix(2, 2, math.MaxInt, 1, 2, 3, 4),
		"negative shape":  matrix(-2, 2, 2, 1, 2, 3, 4),
		"other rows":      matrix(1, 2, 2, 1, 2),
		"other columns":   matrix(2, 1, 1, 1, 2),
	} {
		for position := range 3 {
			t.Run(fmt.Sprint(name, position), func(t *testing.T) {
				args := [3]blas.Matrix[float64]{good, good, matrix(2, 2, 2, 0, 0, 0, 0)}
				args[position] = bad
				defer func() {
					if _, ok := recover().(string); !ok {
						t.Error("no panic with a message")
					}
				}()
				blas.Gemm(blas.NoTrans, blas.NoTrans, 1, args[0], args[1], 0, args[2], nil)
			})
		}
	}
}

func BenchmarkGemm(b *testing.B) {
	benchmarkGemm[float32](b)
	benchmarkGemm[float64](b)
}

func benchmarkGemm[T blas.Float](b *testing.B) {
	random := func(rows, cols int) blas.Matrix[T] {
		data := kerneltest.Uniform(rand.New(rand.NewPCG(1, 2)), microkernel.Aligned[T](rows*cols), -1, 1)
		return blas.Matrix[T]{Rows: rows, Cols: cols, Stride: cols, Data: data}
	}
	for _, s := range [][3]int{
		{64, 64, 64}, {128, 128, 128}, {256, 256, 256}, {1024, 1024, 1024},
		{1000, 500, 784}, {1000, 50, 500}, {200, 100, 8}, {200, 3, 100},
	} {
		m, n, k := s[0], s[1], s[2]
		for _, threads := range []int{1, 2} {
			b.Run(fmt.Sprintf("%s/%dx%dx%d/threads=%d", kerneltest.TypeName[T](), m, n, k, threads), func(b *testing.B) {
				x := random(m, k)
				y := random(k, n)
				c := random(m, n)
				o := &blas.Options{Threads: threads}
				b.ReportAllocs()
				for b.Loop() {
					blas.Gemm(blas.NoTrans, blas.NoTrans, 1, x, y, 0, c, o)
				}
				b.ReportMetric(2*float64(m*n)*float64(k)*float64(b.N)/b.Elapsed().Seconds()/1e9, "GFLOP/s")
			})
		}
	}
}
