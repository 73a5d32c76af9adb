package gemm_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/arcgp/arcgp/internal/num/gemm"
	"github.com/arcgp/arcgp/internal/num/microkernel"
	"github.com/arcgp/arcgp/internal/num/simd"
	"github.com/arcgp/arcgp/internal/numtest/kerneltest"
)

type shape struct {
	M, N, K, Pad   int
	TransA, TransB bool
	Alpha, Beta    float64
	Upper          bool
}

var shapes = rapid.Custom(func(t *rapid.T) shape {
	size := rapid.OneOf(rapid.IntRange(0, 9), rapid.IntRange(0, 70))
	factor := rapid.SampledFrom([]float64{1, 0, -0.75})
	return shape{
		size.Draw(t, "m"), size.Draw(t, "n"), size.Draw(t, "k"), rapid.IntRange(0, 5).Draw(t, "pad"),
		rapid.Bool().Draw(t, "tA"), rapid.Bool().Draw(t, "tB"), factor.Draw(t, "alpha"), factor.Draw(t, "beta"),
		rapid.Bool().Draw(t, "upper"),
	}
})

// product fills operands of the given shape. NaN lies between the rows, and in
// whatever must not be read.
func product[T microkernel.Float](s shape, place func(i int, x []T) []T) gemm.Product[T] {
	random := rand.New(rand.NewPCG(uint64(s.M), uint64(s.N)))
	operand := func(i, rows, cols int, transposed, read bool) gemm.Operand[T] {
		if transposed {
			rows, cols = cols, rows
		}
		ld := max(1, cols+s.Pad)
		data := slices.Repeat([]T{T(math.NaN())}, max(0, (rows-1)*ld+cols))
		for r := 0; r < rows && read; r++ {
			kerneltest.Uniform(random, data[r*ld:][:cols], -1, 1)
		}
		if transposed {
			return gemm.Operand[T]{Data: place(i, data), RowStride: 1, ColStride: ld}
		}
		return gemm.Operand[T]{Data: place(i, data), RowStride: ld, ColStride: 1}
	}
	c := operand(2, s.M, s.N, false, s.Beta != 0)
	return gemm.Product[T]{
		M: s.M, N: s.N, K: s.K, Alpha: T(s.Alpha), Beta: T(s.Beta), C: c.Data, LDC: c.RowStride,
		A: operand(0, s.M, s.K, s.TransA, s.Alpha != 0), B: operand(1, s.K, s.N, s.TransB, s.Alpha != 0),
	}
}

func onHeap[T microkernel.Float](_ int, x []T) []T { return x }

// plainLoop is the oracle.
func plainLoop[T microkernel.Float](p gemm.Product[T]) []T {
	c := slices.Clone(p.C)
	for i := range p.M {
		for j := range p.N {
			var sum float64
			for l := 0; l < p.K && p.Alpha != 0; l++ {
				sum += float64(p.A.Data[i*p.A.RowStride+l*p.A.ColStride]) * float64(p.B.Data[l*p.B.RowStride+j*p.B.ColStride])
			}
			sum *= float64(p.Alpha)
			if p.Beta != 0 {
				sum += float64(p.Beta) * float64(c[i*p.LDC+j])
			}
			c[i*p.LDC+j] = T(sum)
		}
	}
	return c
}

func TestAgainstPlainLoop(t *testing.T) {
	kerneltest.Each(t, testAgainstPlainLoop[float32])
	kerneltest.Each(t, testAgainstPlainLoop[float64])
}

func testAgainstPlainLoop[T microkernel.Float](t *testing.T, k *microkernel.Set[T]) {
	var arenas [3]kerneltest.Arena[T]
	for i := range arenas {
		arenas[i] = kerneltest.NewArena[T](t, 1<<18)
	}
	// Past every block in turn, on each route.
	cases := []shape{{M: 7, N: 5, K: 530, Pad: 1}, {M: 13, N: k.Tuning.Tiles.Cols + 14, K: 25}, {M: 7, N: k.NR + 1, K: 400}, {M: 135, N: 3, K: 50}, {M: 5, N: 2, K: 2100}}
	draws := 60
	if !testing.Short() {
		cases = append(cases, shape{M: 215, N: 290, K: 270, Pad: 3}, shape{M: 20, N: 131, K: 300, Pad: 400})
		draws = 1500
	}
	for _, s := range slices.Clone(cases) {
		for i := range 4 {
			s.TransA = i&1 != 0
			s.TransB = i&2 != 0
			s.Alpha = 0.5
			s.Beta = float64(i % 3)
			s.Upper = true
			cases = append(cases, s)
		}
	}
	for seed := range draws {
		cases = append(cases, shapes.Example(seed))
	}
	for _, s := range cases {
		p := product(s, func(i int, x []T) []T { return arenas[i].Place(x, s.Upper) })
		want := plainLoop(p)
		gemm.Run(k, &p, 2)
		func() {
			defer func() {
				if t.Failed() {
					t.Logf("in %+v", s)
				}
			}()
			kerneltest.Close(t, "c", p.C, want, float64(s.K+4)*kerneltest.Epsilon[T]())
		}()
	}
}

// TestFollowsTuning gives the driver small blocks, and watches its calls.
func TestFollowsTuning(t *testing.T) {
	chosen := simd.Kernels[float64]()
	k := *chosen
	k.Tuning.Tiles = microkernel.TileTuning{DepthBytes: 5 * 8, Cols: k.NR, Rows: 12, RowUnit: 12}
	k.Tuning.Dots = microkernel.DotsTuning{Rows: 8, Depth: k.Lanes, Vectors: 1, LatencyCost: 1}
	var tiles, dots shape // the largest calls
	k.Gemm = func(m, n, depth int, alpha float64, a []float64, rsa, csa int, b []float64, ldb, psb int,
		beta float64, c []float64, ldc int, relu bool,
	) {
		tiles = shape{M: max(tiles.M, m), N: max(tiles.N, n), K: max(tiles.K, depth)}
		chosen.Gemm(m, n, depth, alpha, a, rsa, csa, b, ldb, psb, beta, c, ldc, relu)
	}
	k.GemmDots = func(m, n, depth int, alpha float64, a []float64, lda int, b []float64, ldb int, beta float64, c []float64, ldc int) {
		dots = shape{M: max(dots.M, m), N: max(dots.N, n), K: max(dots.K, depth)}
		chosen.GemmDots(m, n, depth, alpha, a, lda, b, ldb, beta, c, ldc)
	}
	for _, n := range []int{1, 3 * k.NR} {
		p := product(shape{M: 37, N: n, K: 40, Alpha: 0.5, Beta: 2}, onHeap[float64])
		want := plainLoop(p)
		gemm.Run(&k, &p, 1)
		kerneltest.Close(t, "c", p.C, want, 1e-13)
	}
	if want := (shape{M: 13, N: k.NR, K: 5}); tiles != want {
		t.Errorf("the largest call of Gemm was %+v, want %+v", tiles, want)
	}
	if want := (shape{M: 8, N: 1, K: k.Lanes}); dots != want {
		t.Errorf("the largest call of GemmDots was %+v, want %+v", dots, want)
	}
}

// TestSameBitsOnAnyThreads also has its callers run concurrently.
func TestSameBitsOnAnyThreads(t *testing.T) {
	if kerneltest.Emulated() {
		t.Skip("products big enough to share are too slow to emulate")
	}
	cases := []shape{{M: 150, N: 141, K: 260}, {M: 50, N: 257, K: 420}}
	if !testing.Short() {
		cases = append(cases, shape{M: 301, N: 777, K: 300, TransA: true}, shape{M: 2001, N: 3, K: 2500}, shape{M: 5, N: 3000, K: 700, TransB: true})
	}
	for _, s := range cases {
		s.Alpha, s.Beta = 1.5, 0.5
		want := product(s, onHeap[float32])
		gemm.Run(simd.Kernels[float32](), &want, 1)
		var callers sync.WaitGroup
		for _, threads := range []int{2, 3, 7, 64} {
			callers.Go(func() {
				got := product(s, onHeap[float32])
				gemm.Run(simd.Kernels[float32](), &got, threads)
				if !slices.Equal(got.C, want.C) {
					t.Errorf("%+v differs on %d threads", s, threads)
				}
			})
		}
		callers.Wait()
	}
}

// TestRaggedColumnAlone cuts C so that one task has nothing but the last column.
func TestRaggedColumnAlone(t *testing.T) {
	k := *simd.Kernels[float64]()
	k.Tuning.Tiles.Cols = k.NR
	k.Tuning.MinShare = 1
	s := shape{M: 5, N: 4*k.NR + 1, K: 300, Alpha: 0.5, Beta: 2}
	want, got := product(s, onHeap[float64]), product(s, onHeap[float64])
	gemm.Run(&k, &want, 1)
	gemm.Run(&k, &got, 2)
	kerneltest.Close(t, "c", got.C, want.C, 0)
}
