package asm_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/arcgp/arcgp/internal/num/microkernel"
	"github.com/arcgp/arcgp/internal/num/simd"
	"github.com/arcgp/arcgp/internal/numtest/kerneltest"
)

// A pattern is where the non-zeros of a sparse matrix lie.
type pattern struct {
	rows, cols    int
	starts, index []int32
}

// newPattern draws rows of the given lengths, whose columns may repeat. They come
// after skip entries that belong to no row, and whose index is far out of range.
func newPattern(random *rand.Rand, cols, skip int, lengths ...int) pattern {
	s := pattern{rows: len(lengths), cols: cols, starts: []int32{int32(skip)}}
	s.index = slices.Repeat([]int32{math.MaxInt32}, skip)
	for _, length := range lengths {
		for range length {
			s.index = append(s.index, random.Int32N(int32(cols)))
		}
		s.starts = append(s.starts, int32(len(s.index)))
	}
	return s
}

// sparseCalls returns both products of s with n dense columns. Their operands
// are the values, b and c, and the rows of b and c are padded differently.
func sparseCalls[T float](s pattern, n, pad int) []call[T] {
	type set = microkernel.Set[T]
	ldb, ldc := n+pad, n+2*pad
	operands := []operand{signed(len(s.index)), signed(span(s.cols, n, ldb)), signed(span(s.rows, n, ldc))}
	flops := 2 * len(s.index) * n
	return []call[T]{
		{"SparseMul", operands, flops, func(k *set, x [][]T) []T {
			k.SparseMul(s.rows, n, s.starts, s.index, x[0], x[1], ldb, x[2], ldc)
			return nil
		}},
		{"SparseMulT", operands, flops, func(k *set, x [][]T) []T {
			k.SparseMulT(s.rows, n, s.starts, s.index, x[0], x[2], ldc, x[1], ldb)
			return nil
		}},
	}
}

func TestSparseStrips(t *testing.T) {
	kerneltest.Each(t, testSparseStrips[float32])
	kerneltest.Each(t, testSparseStrips[float64])
}

// testSparseStrips reaches every width of strip, alone and after others. The
// pattern too lies against guard pages.
func testSparseStrips[T float](t *testing.T, k *microkernel.Set[T]) {
	r := newRig(t, k)
	starts, index := kerneltest.NewArena[int32](t, 256), kerneltest.NewArena[int32](t, 256)
	for vectors := range 35 {
		shapes := [][]int{{1}, {0, 3, 0, 0, 9, 1, 0}, {2, 40}, {0, 0}}
		if testing.Short() {
			shapes = shapes[1:2]
		}
		for _, lengths := range shapes {
			s := newPattern(r.random, 1+r.random.IntN(5), r.random.IntN(3), lengths...)
			upper := r.random.IntN(4) > 0
			s.starts = starts.Place(s.starts, upper)
			s.index = index.Place(s.index, upper)
			for _, c := range sparseCalls[T](s, vectors*k.Lanes, r.random.IntN(3)) {
				r.match(c, len(s.index), vectors, lengths)
			}
		}
	}
}

func TestSparseAgainstDense(t *testing.T) {
	kerneltest.Each(t, testSparseAgainstDense[float32])
	kerneltest.Each(t, testSparseAgainstDense[float64])
}

// testSparseAgainstDense holds the twins to the contract as well, by Gemm.
func testSparseAgainstDense[T float](t *testing.T, k *microkernel.Set[T]) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func(n int) []T { return kerneltest.Uniform(random, make([]T, n), -1, 1) }
	s := newPattern(random, 7, 2, 3, 0, 12, 1)
	value := draw(len(s.index))
	dense := make([]T, s.rows*s.cols)
	for i := range s.rows {
		for p := s.starts[i]; p < s.starts[i+1]; p++ {
			dense[i*s.cols+int(s.index[p])] += value[p]
		}
	}
	n := 3 * k.Lanes
	b, c := draw(s.cols*n), draw(s.rows*n)
	tolerance := 32 * kerneltest.Epsilon[T]()

	want := slices.Clone(c)
	k.Gemm(s.rows, n, s.cols, 1, dense, s.cols, 1, b, n, k.NR, 1, want, n, false)
	k.SparseMul(s.rows, n, s.starts, s.index, value, b, n, c, n)
	kerneltest.Close(t, "SparseMul", c, want, tolerance)

	want = slices.Clone(b)
	k.Gemm(s.cols, n, s.rows, 1, dense, 1, s.cols, c, n, k.NR, 1, want, n, false)
	k.SparseMulT(s.rows, n, s.starts, s.index, value, c, n, b, n)
	kerneltest.Close(t, "SparseMulT", b, want, tolerance)
}

func TestSparseCutsChangeNoBit(t *testing.T) {
	kerneltest.Each(t, testSparseCutsChangeNoBit[float32])
	kerneltest.Each(t, testSparseCutsChangeNoBit[float64])
}

// testSparseCutsChangeNoBit compares one call with a call for each vector of
// each row, and with a call for no row at all.
func testSparseCutsChangeNoBit[T float](t *testing.T, k *microkernel.Set[T]) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func(n int) []T { return kerneltest.Uniform(random, make([]T, n), -1, 1) }
	s := newPattern(random, 4, 0, 5, 0, 11, 2)
	value := draw(len(s.index))
	n := 19 * k.Lanes
	for name, multiply := range map[string]func(m, width int, starts []int32, b, c []T){
		"SparseMul": func(m, width int, starts []int32, b, c []T) {
			k.SparseMul(m, width, starts, s.index, value, b, n, c, n)
		},
		"SparseMulT": func(m, width int, starts []int32, b, c []T) {
			k.SparseMulT(m, width, starts, s.index, value, c, n, b, n)
		},
	} {
		b, c := draw(s.cols*n), draw(s.rows*n)
		wantB, wantC := slices.Clone(b), slices.Clone(c)
		multiply(s.rows, n, s.starts, wantB, wantC)
		multiply(0, n, s.starts, b, c)
		for i := range s.rows {
			for j := 0; j < n; j += k.Lanes {
				multiply(1, k.Lanes, s.starts[i:], b[j:], c[i*n+j:])
			}
		}
		if !slices.Equal(b, wantB) || !slices.Equal(c, wantC) {
			t.Errorf("%s gives other bits in pieces", name)
		}
	}
}

// BenchmarkSparse times 200 rows of a table's categories, of an image's pixels,
// and of a bag of words, whose b does not fit in L2.
func BenchmarkSparse(b *testing.B) {
	benchmarkSparse[float32](b)
	benchmarkSparse[float64](b)
}

func benchmarkSparse[T float](b *testing.B) {
	for _, data := range []struct {
		name              string
		cols, least, most int // the last two count a row's non-zeros
	}{{"levels", 100, 8, 8}, {"pixels", 784, 100, 200}, {"words", 30_000, 0, 200}} {
		random := rand.New(rand.NewPCG(1, 2))
		lengths := make([]int, 200)
		for i := range lengths {
			lengths[i] = data.least + random.IntN(data.most-data.least+1)
		}
		s := newPattern(random, data.cols, 0, lengths...)
		for _, n := range []int{16, 64, 128, 256} {
			for _, c := range sparseCalls[T](s, n, 0) {
				for _, k := range simd.All[T]() {
					if k.Supported {
						name := fmt.Sprintf("%s/%s/n=%d/isa=%s/type=%s", c.name, data.name, n, k.Name, kerneltest.TypeName[T]())
						b.Run(name, func(b *testing.B) { benchmarkCall(b, k, c) })
					}
				}
			}
		}
	}
}
