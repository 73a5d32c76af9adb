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
	"github.com/arcgp/arcgp/internal/num/simd"
	"github.com/arcgp/arcgp/internal/numtest/kerneltest"
	"github.com/arcgp/arcgp/internal/numtest/reference"
	"github.com/arcgp/arcgp/svi"
)

// sparseInputs returns random encoded rows. Some have no entries, and some have
// entries that repeat or that lie beyond the network's inputs.
func sparseInputs[T Float](s Spec, rows int) blas.Matrix[T] {
	random := rand.New(rand.NewPCG(5, 6))
	dense, most := s.Inputs-s.SparseInputs(), int(2*s.NonZeros)
	cols := dense + 1 + 2*most
	x := blas.Matrix[T]{Rows: rows, Cols: cols, Stride: cols, Data: make([]T, rows*cols)}
	for row := range slices.Chunk(x.Data, cols) {
		for j := range row {
			row[j] = T(float32(random.NormFloat64()))
		}
		indices := make([]int, random.IntN(most+1))
		for p := range indices {
			indices[p] = random.IntN(s.SparseInputs() + 2)
		}
		slices.Sort(indices)
		row[dense] = T(len(indices))
		for p, index := range indices {
			row[dense+1+2*p] = T(index)
		}
	}
	return x
}

// denseTwin returns m without its sparse layer, and what x stands for.
func denseTwin(m *Model[float64], x blas.Matrix[float64]) (*Model[float64], blas.Matrix[float64]) {
	s, twin := m.Spec, *m
	s.Sparse, s.Centre = nil, nil
	twin.Layout = NewLayout(s)
	var from []int // the first input that each index adds to
	for _, block := range m.Sparse {
		start := len(from)
		for i := range block.Inputs {
			if block.Chain {
				from = append(from, start)
			} else {
				from = append(from, start+i)
			}
		}
	}
	dense := s.Inputs - len(from)
	full := blas.Matrix[float64]{Rows: x.Rows, Cols: s.Inputs, Stride: s.Inputs}
	for row := range slices.Chunk(x.Data, x.Stride) {
		values := make([]float64, len(from))
		for k, centre := range m.Centre {
			values[k] = -float64(centre)
		}
		for p := range int(row[dense]) {
			index := int(row[dense+1+2*p])
			if index >= len(from) {
				continue
			}
			for k := from[index]; k <= index; k++ {
				values[k] += row[dense+2+2*p]
			}
		}
		full.Data = append(append(full.Data, row[:dense]...), values...)
	}
	return &twin, full
}

// sparseSpecs returns small networks with every treatment of Ω and every map.
func sparseSpecs() (specs []Spec) {
	random := rand.New(rand.NewPCG(7, 8))
	flip := func() bool { return random.IntN(2) == 0 }
	for _, kernel := range family.WithFeatures() {
		for _, omega := range []Omega{Learned, Resampled, Prior} {
			s := Spec{
				Kernel: kernel, Likelihood: lik.Gaussian, Omega: omega,
				Inputs: 8 + random.IntN(3), Extra: 8, Targets: 1, Features: 5, Hidden: []int{2, 3}[:random.IntN(3)],
				Bias: flip(), FeedForward: flip(), Shared: flip(), Whitened: flip(),
				Sparse: []SparseBlock{{2, false}, {3, true}, {2, true}, {1, false}}, NonZeros: 3,
			}
			// Without a centre an empty row would lie on the rectifier's corner.
			if s.Inputs == 8 && !s.Bias || flip() {
				s.Centre = []float32{0.5, 0, 0.75, 0.5, 0.25, 0, -1, 0.125}
			}
			specs = append(specs, s)
		}
	}
	if kerneltest.Emulated() {
		return specs[:3]
	}
	return specs
}

// tiledSparseSpecs have several panels, or a wide Ω for their dense inputs.
func tiledSparseSpecs() []Spec {
	if kerneltest.Emulated() { // the tiling is the same on every instruction set
		return nil
	}
	return []Spec{
		{
			Kernel: family.ArcCos1, Likelihood: lik.Softmax, Inputs: 120, Targets: 3, Hidden: []int{6}, Features: 300,
			Sparse: []SparseBlock{{120, false}}, Centre: slices.Repeat([]float32{0.25}, 120), NonZeros: 30,
		},
		{
			Kernel: family.RBF, Likelihood: lik.Gaussian, Inputs: 240, Extra: 110, Targets: 1, Hidden: []int{2}, Features: 130,
			Omega: Resampled, Bias: true, FeedForward: true, Whitened: true,
			Sparse: []SparseBlock{{10, false}, {100, true}}, NonZeros: 4,
		},
	}
}

func sparseBatch[T Float](s Spec, rows int) *svi.Batch[T] {
	b := randomBatch[T](s, rows)
	b.PoolX = sparseInputs[T](s, rows)
	return b
}

var sparseOptions = Options{Samples: 2, OmegaKL: 0.7, WKL: 0.3, Sparsity: 0.4, Threads: 1}

func TestSparseLossIsTheDenseOne(t *testing.T) {
	for _, s := range append(sparseSpecs(), tiledSparseSpecs()...) {
		m, b := randomModel(s), sparseBatch[float64](s, 211)
		evaluate := func(m *Model[float64]) []float64 {
			o, grad := NewObjective(simd.Kernels[float64](), m, sparseOptions), make([]float64, m.Size)
			o.normal = func(dst []float64, at site) { // the two need not have the same tiles
				if at.kind != forOutputs {
					o.draw(dst, at)
					return
				}
				for i := range dst {
					dst[i] = math.Sin(float64(at.tile.first + i%at.tile.padded() + 3*(i/at.tile.padded()) + 7*at.sample))
				}
			}
			gradient(t, o, grad, m.Params, b) // which must leave nothing behind
			loss := gradient(t, o, grad, m.Params, b)
			return append(grad, loss)
		}
		got := evaluate(m)
		m, b.PoolX = denseTwin(m, b.PoolX)
		want := evaluate(m)
		if off := distance(got, want); !(off < 1e-11) {
			t.Errorf("%+v: off by %v", s, off)
		}
	}
}

func TestSparseGradientMatchesDifferences(t *testing.T) {
	for _, s := range sparseSpecs() {
		m, b := randomModel(s), sparseBatch[float64](s, 6)
		o, got, unused := NewObjective(simd.Kernels[float64](), m, sparseOptions), make([]float64, m.Size), make([]float64, m.Size)
		loss := gradient(t, o, got, m.Params, b)
		want := reference.Differences(m.Params, func() float64 { return gradient(t, o, unused, m.Params, b) })
		kerneltest.Close(t, fmt.Sprintf("%+v", s), got, want, 1e-5+1e-9*math.Abs(loss))
	}
}

func TestSparseSameBitsOnAnyThreadsWithoutAllocating(t *testing.T) {
	if kerneltest.Emulated() {
		t.Skip("the tiling is the same on every instruction set")
	}
	for _, s := range tiledSparseSpecs() {
		sameBitsWithoutAllocating(t, tiledCase{fmt.Sprint(s.Sparse), s, 411, 1}, sparseBatch[float32](s, 411))
	}
}

func TestSparsePredictionIsTheDenseOne(t *testing.T) {
	for _, s := range append(sparseSpecs(), tiledSparseSpecs()...) {
		m, x := randomModel(s), sparseInputs[float64](s, 31)
		got := predict(newTestPredictor(m, 4), x)
		twin, full := denseTwin(m, x)
		kerneltest.Close(t, fmt.Sprintf("%+v", s), got, predict(newTestPredictor(twin, 4), full), 1e-9)
	}
}

func TestSparseInputGradientMatchesDifferences(t *testing.T) {
	for _, s := range sparseSpecs() {
		p := newTestPredictor(randomModel(s), 6)
		dense := s.Inputs - s.SparseInputs()
		x := slices.Concat([]float64{0.3, -0.8}[:dense], []float64{5, 1, 0.7, 3, -0.4, 3, 0.9, 6, 0.5, 8, 2, 0, 0})
		row := blas.Matrix[float64]{Rows: 1, Cols: len(x), Stride: len(x), Data: x}
		ones := slices.Repeat([]float64{1}, p.Draws)
		got, want := make([]float64, len(x)), make([]float64, len(x))
		p.AddGradient(got, x, &Moments[float64]{Mean: ones, Variance: ones, Rows: 1, Draws: p.Draws}, 0)
		for j := range x {
			if j < dense || j > dense && (j-dense)%2 == 0 {
				copy(want[j:], reference.Differences(x[j:j+1], func() float64 { return p.k.Sum(predict(p, row)) }))
			}
		}
		kerneltest.Close(t, fmt.Sprintf("%+v", s), got, want, 1e-5)
	}
}
