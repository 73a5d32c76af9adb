package dgp

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/dgp/internal/rff"
	"github.com/arcgp/arcgp/internal/model/cov/family"
	"github.com/arcgp/arcgp/internal/model/lik"
	"github.com/arcgp/arcgp/internal/num/rng"
	"github.com/arcgp/arcgp/internal/num/simd"
	"github.com/arcgp/arcgp/svi"
)

// waves returns normal inputs, and as the target a noisy sine of a random
// direction, or the greatest of one such for each class.
func waves(rows, inputs, classes int) (x, y *mat.Dense) {
	x, y = mat.NewDense(rows, inputs, nil), mat.NewDense(rows, 1, nil)
	directions, random := mat.NewDense(max(classes, 1), inputs, nil), rng.New(3)
	rng.Normal(x.RawMatrix().Data, 1)
	rng.Normal(directions.RawMatrix().Data, 2)
	for i := range rows {
		best := math.Inf(-1)
		for c := range max(classes, 1) {
			f := math.Sin(mat.Dot(x.RowView(i), directions.RowView(c))/math.Sqrt(float64(inputs))) + 0.1*random.NormFloat64()
			if classes == 0 {
				y.Set(i, 0, f)
			} else if f > best {
				best = f
				y.Set(i, 0, float64(c))
			}
		}
	}
	return x, y
}

// BenchmarkStep times whole steps, with nothing frozen: the batch, the noise,
// the gradient and Adam.
func BenchmarkStep(b *testing.B) {
	for _, c := range []struct {
		name                                      string
		inputs, features, batch, samples, classes int
		hidden                                    []int
		kernel                                    *family.Family
		full                                      bool // with the bias, and inputs fed forward
	}{
		{"paper-arccos", 9, 100, 200, 1, 0, []int{3}, family.ArcCos1, false},
		{"paper-rbf", 9, 100, 200, 1, 0, []int{3}, family.RBF, false},
		{"paper-mc10", 9, 100, 200, 10, 0, []int{3}, family.ArcCos1, false},
		{"default", 9, 100, 200, 1, 0, []int{3}, family.ArcCos1, true},
		{"odd", 13, 77, 173, 1, 0, []int{5}, family.ArcCos1, false},
		{"deep", 14, 128, 200, 1, 2, []int{8, 8}, family.ArcCos1, true},
		{"medium", 57, 256, 500, 1, 2, []int{20}, family.ArcCos1, false},
		{"mnist", 784, 500, 1000, 1, 10, []int{50}, family.ArcCos1, false},
	} {
		spec := rff.Spec{
			Kernel: c.kernel, Likelihood: lik.Gaussian, Inputs: c.inputs, Targets: 1, Hidden: c.hidden, Features: c.features,
			Bias: c.full, FeedForward: c.full, Whitened: c.full,
		}
		if c.classes > 0 {
			spec.Likelihood, spec.Targets = lik.Softmax, c.classes
		}
		b.Run(c.name, func(b *testing.B) {
			benchmarkThreads(b, svi.InMemory(waves(10_000, c.inputs, c.classes)), spec, c.samples, c.batch)
		})
	}
}

// scattered returns encoded rows for a network with sparse inputs. As in an
// image, the inputs in the middle are the most often set.
func scattered(rows int, s rff.Spec) *mat.Dense {
	sparse, random := s.SparseInputs(), rng.New(4)
	dense := s.Inputs - sparse
	x := mat.NewDense(rows, dense+1+2*sparse, nil)
	for i := range rows {
		row := x.RawRowView(i)
		rng.Normal(row[:dense], uint64(i))
		pairs := row[dense+1 : dense+1]
		for k := range sparse {
			place := (float64(k) + 0.5) / float64(sparse)
			if random.Float64() < 6*place*(1-place)*s.NonZeros/float64(sparse) {
				pairs = append(pairs, float64(k), random.Float64())
			}
		}
		row[dense] = float64(len(pairs) / 2)
	}
	return x
}

// BenchmarkSparseStep is BenchmarkStep with a sparse first layer, for the default
// model of two tables, and for MNIST.
func BenchmarkSparseStep(b *testing.B) {
	table := func(dense, levels, ramps int, nonZeros float64, hidden ...int) rff.Spec {
		return rff.Spec{
			Kernel: family.ArcCos1, Likelihood: lik.Gaussian, Targets: 1, Hidden: hidden, Features: 128,
			Inputs: dense + levels + ramps, Extra: levels + ramps, NonZeros: nonZeros,
			Sparse: []rff.SparseBlock{{Inputs: levels}, {Inputs: ramps, Chain: true}},
			Omega:  rff.Resampled, Bias: true, FeedForward: true, Whitened: true,
		}
	}
	small, large := table(10, 20, 60, 15, 8, 8), table(40, 200, 300, 45, 8)
	small.Likelihood = lik.Heteroscedastic
	large.Likelihood, large.Targets = lik.Softmax, 2
	mnist := rff.Spec{
		Kernel: family.ArcCos1, Likelihood: lik.Softmax, Inputs: 784, Targets: 10, Hidden: []int{50}, Features: 500,
		Sparse: []rff.SparseBlock{{Inputs: 784}}, NonZeros: 150,
	}
	for _, c := range []struct {
		name           string
		spec           rff.Spec
		batch, classes int
	}{{"small", small, 256, 0}, {"large", large, 256, 2}, {"mnist", mnist, 1000, 10}} {
		b.Run(c.name, func(b *testing.B) {
			const rows = 5000
			c.spec.Centre = slices.Repeat([]float32{0.1}, c.spec.SparseInputs())
			_, y := waves(rows, 5, c.classes)
			benchmarkThreads(b, svi.InMemory(scattered(rows, c.spec), y), c.spec, 1, c.batch)
		})
	}
}

// benchmarkThreads times steps on one thread and on two.
func benchmarkThreads(b *testing.B, data *svi.Data, spec rff.Spec, samples, batch int) {
	set, err := svi.Encode(b.Context(), data, svi.Encoding[float32]{})
	if err != nil {
		b.Fatal(err)
	}
	for _, threads := range []int{1, 2} {
		b.Run(fmt.Sprint("threads=", threads), func(b *testing.B) {
			benchmarkSteps(b, set, spec, rff.Options{Samples: samples, OmegaKL: 1, WKL: 1, Threads: threads}, batch)
		})
	}
}

// timed starts the benchmark's clock once the first step has set everything up.
type timed struct {
	svi.Objective[float32]
	b *testing.B
}

func (t timed) Gradient(grad, params []float32, batch *svi.Batch[float32]) (float64, error) {
	if batch.Step == 1 {
		t.b.ResetTimer()
	}
	return t.Objective.Gradient(grad, params, batch)
}

// BenchmarkDrift reports how the last tenth of a million steps compares in time
// with the first. Subnormal numbers would make it grow.
func BenchmarkDrift(b *testing.B) {
	const steps = 1_000_000
	for b.Loop() {
		var first, last time.Duration
		_, err := Fit(b.Context(), svi.InMemory(waves(10_000, 9, 0)), Config{Preset: Paper, Training: svi.Config{
			Steps: steps, Threads: 1, Progress: func(p svi.Progress) {
				switch {
				case p.Step <= steps/10:
					first = p.Elapsed / time.Duration(max(p.Step, 1))
				case p.Step <= steps*9/10:
					last = p.Elapsed - first*time.Duration(p.Step-steps*9/10)
				case p.Step == steps:
					b.ReportMetric(float64(p.Elapsed-last)/float64(first)/(steps/10), "last/first")
				}
			},
		}})
		if err != nil {
			b.Fatal(err)
		}
	}
}

// BenchmarkPredict times the paper's model with its 100 draws, and the default
// model of a small table, on one thread.
func BenchmarkPredict(b *testing.B) {
	x, y := waves(1000, 9, 0)
	for _, c := range []struct {
		name   string
		preset Preset
	}{{"paper", Paper}, {"default", Auto}} {
		b.Run(c.name, func(b *testing.B) {
			m, err := Fit(b.Context(), svi.InMemory(x, y), Config{Preset: c.preset, Training: svi.Config{Steps: 300, Threads: 1}})
			if err != nil {
				b.Fatal(err)
			}
			for _, rows := range []int{1, 1000} {
				b.Run(fmt.Sprint("rows=", rows), func(b *testing.B) {
					b.ReportAllocs()
					for block := x.Slice(0, rows, 0, 9); b.Loop(); {
						if _, err := m.Predict(b.Context(), block); err != nil {
							b.Fatal(err)
						}
					}
					b.ReportMetric(float64(rows*b.N)/b.Elapsed().Seconds(), "rows/s")
				})
			}
		})
	}
}

func benchmarkSteps(b *testing.B, set *svi.Set[float32], spec rff.Spec, opts rff.Options, batch int) {
	m := rff.NewModel[float32](spec, 1)
	problem := svi.Problem[float32]{Objective: timed{rff.NewObjective(simd.Kernels[float32](), m, opts), b}, Params: m.Params}
	b.ReportAllocs()
	if _, err := svi.Train(b.Context(), set, problem, svi.Config{Steps: b.N + 1, Batch: batch, Threads: opts.Threads}); err != nil {
		b.Fatal(err)
	}
	b.ReportMetric(2*spec.Work(opts.Samples)*float64(batch)*float64(b.N)/b.Elapsed().Seconds()/1e9, "GFLOP/s")
}
