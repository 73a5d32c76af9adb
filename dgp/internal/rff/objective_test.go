package rff

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/model/cov/family"
	"github.com/arcgp/arcgp/internal/model/lik"
	"github.com/arcgp/arcgp/internal/num/microkernel"
	"github.com/arcgp/arcgp/internal/num/simd"
	"github.com/arcgp/arcgp/internal/numtest/kerneltest"
	"github.com/arcgp/arcgp/internal/numtest/reference"
	"github.com/arcgp/arcgp/svi"
)

// randomModel has every parameter away from its start, and exact in float32.
func randomModel(s Spec) *Model[float64] {
	m, random := NewModel[float32](s, 1), rand.New(rand.NewPCG(1, 2))
	for i := range m.Params {
		m.Params[i] += random.Float32() - 0.5
	}
	for _, y := range m.Layers {
		kerneltest.Uniform(random, In(m.Params, y.WLogVar), -3, -1)
	}
	return Convert[float64](m)
}

func randomBatch[T Float](s Spec, rows int) *svi.Batch[T] {
	random := rand.New(rand.NewPCG(3, 4))
	matrix := func(cols int, draw func() float32) blas.Matrix[T] {
		m := blas.Matrix[T]{Rows: rows, Cols: cols, Stride: cols + 1, Data: make([]T, rows*(cols+1))}
		for i := range m.Data {
			m.Data[i] = T(draw())
		}
		return m
	}
	normal := func() float32 { return float32(random.NormFloat64()) }
	x, y := matrix(s.Inputs, normal), matrix(s.Targets, normal)
	if s.Likelihood.Classifies() {
		y = matrix(1, func() float32 { return float32(random.IntN(s.Targets)) })
	}
	if s.Likelihood.Targets == lik.Counts {
		y = matrix(s.Targets, func() float32 { return float32(random.IntN(5)) })
	}
	b := wholeBatch(x, y, 3*rows)
	slices.Reverse(b.Indices)
	return b
}

// TestGradientMatchesDifferences walks through the options with periods that
// make most pairs of them meet.
func TestGradientMatchesDifferences(t *testing.T) {
	cases := 168
	if testing.Short() {
		cases = 8
	}
	likelihoods := lik.Where((*lik.Family).HasHead)
	kernels := family.WithFeatures()
	for i := range cases {
		random := rand.New(rand.NewPCG(uint64(i), 0))
		flip := func() bool { return random.IntN(2) == 0 }
		s := Spec{
			Kernel: kernels[i%len(kernels)], Likelihood: likelihoods[(i+i/3)%len(likelihoods)], Omega: Omega(i % 3),
			Inputs: 2, Extra: random.IntN(2), Targets: 2, Features: 5, Hidden: []int{2, 4}[:random.IntN(3)],
			Bias: flip(), FeedForward: flip(), Shared: flip(), Whitened: flip(),
		}
		opts := Options{Samples: 1 + random.IntN(2), SampleW: random.IntN(3) == 0, OmegaKL: 0.7, WKL: 0.3, Ramp: 0.5, Sparsity: 0.4, Steady: 0.6, Threads: 1}
		m, b := randomModel(s), randomBatch[float64](s, 6)
		o, got, unused := NewObjective(simd.Kernels[float64](), m, opts), make([]float64, m.Size), make([]float64, m.Size)
		loss := gradient(t, o, got, m.Params, b)
		want := reference.Differences(m.Params, func() float64 { return gradient(t, o, unused, m.Params, b) })
		kerneltest.Close(t, fmt.Sprintf("%+v %+v", s, opts), got, want, 1e-5+1e-9*math.Abs(loss))
	}
}

// TestClosedFormIsTheMeanOfSamples checks that it is the same objective.
func TestClosedFormIsTheMeanOfSamples(t *testing.T) {
	s := Spec{Kernel: family.ArcCos1, Likelihood: lik.Gaussian, Inputs: 2, Targets: 2, Features: 8, Bias: true}
	m, b, k := randomModel(s), randomBatch[float64](s, 20), simd.Kernels[float64]()
	want, got := make([]float64, m.Size), make([]float64, m.Size)
	exact := gradient(t, NewObjective(k, m, Options{Samples: 3}), want, m.Params, b)
	mean := gradient(t, NewObjective(k, m, Options{Samples: 1000, SampleLast: true}), got, m.Params, b)
	if math.Abs(mean-exact) > 0.01*exact || distance(got, want) > 0.02 {
		t.Errorf("losses %v and %v, with gradients %v apart", mean, exact, distance(got, want))
	}
}

// distance returns |got − want|/|want|.
func distance[T Float](got []T, want []float64) float64 {
	var off, size float64
	for i, w := range want {
		off, size = math.Hypot(off, float64(got[i])-w), math.Hypot(size, w)
	}
	return off / (size + 1e-300)
}

type tiledCase struct {
	name          string
	spec          Spec
	rows, samples int
}

// tiledCases span many tiles and chunks, with narrow and wide layers.
func tiledCases() []tiledCase {
	if testing.Short() {
		return []tiledCase{
			{"narrow", Spec{Kernel: family.ArcCos1, Likelihood: lik.Gaussian, Inputs: 3, Targets: 1, Hidden: []int{4}, Features: 37, Bias: true}, 150, 2},
			{"wide", Spec{Inputs: 130, Targets: 2, Features: 130, Likelihood: lik.Softmax, Kernel: family.RBF}, 101, 1},
		}
	}
	return []tiledCase{
		{"narrow", Spec{Kernel: family.ArcCos1, Likelihood: lik.Gaussian, Inputs: 9, Targets: 1, Hidden: []int{3}, Features: 100}, 1003, 3},
		{"fourier", Spec{Likelihood: lik.Gaussian, Inputs: 5, Targets: 2, Hidden: []int{8, 7}, Features: 77, Kernel: family.RBF, Bias: true, FeedForward: true}, 517, 1},
		{"wide", Spec{Kernel: family.ArcCos1, Inputs: 150, Targets: 10, Hidden: []int{20}, Features: 141, Likelihood: lik.Softmax, FeedForward: true, Whitened: true}, 411, 2},
	}
}

func TestFloat32FollowsFloat64(t *testing.T) {
	for _, c := range tiledCases() {
		m, opts := randomModel(c.spec), Options{Samples: c.samples, OmegaKL: 1, WKL: 1}
		want := make([]float64, m.Size)
		exact := gradient(t, NewObjective(simd.Kernels[float64](), m, opts), want, m.Params, randomBatch[float64](c.spec, c.rows))
		kerneltest.Each(t, func(t *testing.T, k *microkernel.Set[float32]) {
			single, got := Convert[float32](m), make([]float32, m.Size)
			loss := gradient(t, NewObjective(k, single, opts), got, single.Params, randomBatch[float32](c.spec, c.rows))
			kerneltest.Close(t, c.name, []float64{loss}, []float64{exact}, 1e-5)
			for name, span := range referenceSpans(m.Layout) {
				// The bound leaves room for a rectifier that rounding tips over.
				if off := distance(In(got, span), In(want, span)); !(off < 2e-3) {
					t.Errorf("%s: the gradient for %s is off by %v", c.name, name, off)
				}
			}
		})
	}
}

// TestTilesAddUp holds a tiled batch to the sum of its rows taken one by one.
func TestTilesAddUp(t *testing.T) {
	if kerneltest.Emulated() {
		t.Skip("the tiling is the same on every instruction set")
	}
	for _, c := range tiledCases() {
		m, b := randomModel(c.spec), randomBatch[float64](c.spec, c.rows)
		o := NewObjective(simd.Kernels[float64](), m, Options{Samples: c.samples, Threads: 1})
		o.normal = func(dst []float64, at site) {
			for i := range dst {
				row := o.batch.Indices[min(at.tile.first+i%at.tile.padded(), at.tile.end-1)]
				dst[i] = math.Sin(float64(int(row) + 3*(i/at.tile.padded()) + 5*at.layer + 7*at.sample))
			}
		}
		got, want, one := make([]float64, m.Size), make([]float64, m.Size), make([]float64, m.Size)
		loss := gradient(t, o, got, m.Params, b)
		for row := range slices.Chunk(b.Indices, 1) {
			b.Indices = row
			loss -= gradient(t, o, one, m.Params, b)
			o.k.Axpy(want, one, 1)
		}
		if off := distance(got, want); !(off < 1e-12 && math.Abs(loss) < 1e-6) {
			t.Errorf("%s: gradient off by %v and loss by %v", c.name, off, loss)
		}
	}
}

func TestSameBitsOnAnyThreadsWithoutAllocating(t *testing.T) {
	if kerneltest.Emulated() {
		t.Skip("the tiling is the same on every instruction set")
	}
	for _, c := range tiledCases() {
		sameBitsWithoutAllocating(t, c, randomBatch[float32](c.spec, c.rows))
	}
}

func sameBitsWithoutAllocating(t *testing.T, c tiledCase, b *svi.Batch[float32]) {
	m := Convert[float32](randomModel(c.spec))
	var want []float32
	for _, threads := range []int{1, 2, 7} {
		o := NewObjective(simd.Kernels[float32](), m, Options{Samples: c.samples, OmegaKL: 1, WKL: 1, Threads: threads})
		got := make([]float32, m.Size)
		got = append(got, float32(gradient(t, o, got, m.Params, b)))
		if threads == 1 {
			want = slices.Clone(got)
			if n := testing.AllocsPerRun(2, func() { _, _ = o.Gradient(got[:m.Size], m.Params, b) }); n != 0 {
				t.Errorf("%s: a step allocates %v times", c.name, n)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s differs on %d threads", c.name, threads)
		}
	}
}

// A table in which each row has one of two targets is as good as two tables.
func TestMissingTargetsCountForNothing(t *testing.T) {
	for _, likelihood := range lik.Where(func(f *lik.Family) bool { return f.HasHead() && !f.Classifies() }) {
		s := Spec{Kernel: family.RBF, Likelihood: likelihood, Inputs: 2, Targets: 2, Features: 5, Hidden: []int{2}}
		m := randomModel(s)
		o := NewObjective(simd.Kernels[float64](), m, Options{Samples: 1, Steady: 0.5, Offsets: []float64{0.3, -0.2}, Threads: 1})
		want, sum, part := make([]float64, m.Size), make([]float64, m.Size), make([]float64, m.Size)
		loss := gradient(t, o, want, m.Params, randomBatch[float64](s, 7))
		for turn := range 2 {
			b := randomBatch[float64](s, 7)
			for i := range 7 {
				b.PoolY.Row(i)[(i+turn)%2] = math.NaN()
			}
			loss -= gradient(t, o, part, m.Params, b)
			o.k.Axpy(sum, part, 1)
		}
		if off := distance(sum, want); !(off < 1e-12 && math.Abs(loss) < 1e-9) {
			t.Errorf("%s: the halves' gradient is off by %v, and their loss by %v", likelihood, off, loss)
		}
	}
}
