//go:build mpi

package mpi

import (
	"context"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/internal/num/rng"
	"github.com/arcgp/arcgp/internal/sys/mpi/mpitest"
	"github.com/arcgp/arcgp/svi"
)

// world is nil in the test process, and set in the ranks that it starts.
var world *World

func TestMain(m *testing.M) {
	if !Launched() {
		os.Exit(m.Run())
	}
	var err error
	world, err = Init()
	if err == nil {
		if status := m.Run(); status != 0 {
			os.Exit(status)
		}
		err = world.Finalize()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// relaunch runs this test binary as two ranks.
func relaunch(tb testing.TB, args ...string) (output string, err error) {
	tb.Helper()
	ctx, cancel := context.WithTimeout(tb.Context(), 2*time.Minute)
	defer cancel()
	out, err := mpitest.Mpirun(ctx, append([]string{os.Args[0]}, args...)...).CombinedOutput()
	if ctx.Err() != nil {
		tb.Fatalf("the job hangs:\n%s", out)
	}
	return string(out), err
}

// logistic is logistic regression with a unit normal prior on the weights.
type logistic struct{}

func (logistic) Gradient(grad, w []float64, b *svi.Batch[float64]) (loss float64, err error) {
	for j := range w {
		grad[j] = b.Global * w[j]
		loss += b.Global * w[j] * w[j] / 2
	}
	for _, i := range b.Indices {
		x, sign := b.PoolX.Data[int(i)*b.PoolX.Stride:], math.Copysign(1, b.PoolY.Data[i])
		var margin float64
		for j := range w {
			margin += sign * w[j] * x[j]
		}
		loss += b.Local * math.Log1p(math.Exp(-margin))
		for j := range w {
			grad[j] -= b.Local * sign * x[j] / (1 + math.Exp(margin))
		}
	}
	return loss, nil
}

// wholeGradient returns the gradient over all rows, as a unit step of SGD shows it.
func wholeGradient(t *testing.T, data *svi.Data) []float64 {
	t.Helper()
	rows, inputs, _ := data.Dims()
	set, err := svi.Encode(t.Context(), data, svi.Encoding[float64]{})
	if err != nil {
		t.Fatal(err)
	}
	start := make([]float64, inputs)
	rng.Normal(start, 3)
	p := svi.Problem[float64]{Objective: logistic{}, Params: slices.Clone(start)}
	if _, err := svi.Train(t.Context(), set, p, svi.Config{Batch: rows, Steps: 1, Optimizer: svi.SGD, LearningRate: 1}); err != nil {
		t.Fatal(err)
	}
	for j, w := range p.Params {
		start[j] -= w
	}
	return start
}

func TestSummedGradientEqualsOneProcess(t *testing.T) {
	if world == nil {
		if out, err := relaunch(t, "-test.run="+t.Name()); err != nil || strings.Count(out, "PASS") != 2 {
			t.Fatalf("%v:\n%s", err, out)
		}
		return
	}
	const rows, inputs = 301, 7
	x, y := mat.NewDense(rows, inputs, nil), mat.NewDense(rows, 1, nil)
	rng.Normal(x.RawMatrix().Data, 1)
	rng.Normal(y.RawMatrix().Data, 2)
	bounds := []int{0, 100, rows}[world.Rank:]
	mine := svi.InMemory(x.Slice(bounds[0], bounds[1], 0, inputs), y.Slice(bounds[0], bounds[1], 0, 1))
	shared, err := mine.Share(svi.Cluster{Rank: world.Rank, Ranks: world.Size, Sum: world.Sum})
	if err != nil {
		t.Fatal(err)
	}
	got, want := wholeGradient(t, shared), wholeGradient(t, svi.InMemory(x, y))
	if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-12*math.Abs(b) }) {
		t.Errorf("rank %d has gradient %v, want %v", world.Rank, got, want)
	}
}

func TestFailingRankEndsTheJob(t *testing.T) {
	switch {
	case world == nil:
		if out, err := relaunch(t, "-test.run="+t.Name()); err == nil || !strings.Contains(out, "rank 1 gives up") {
			t.Fatalf("%v:\n%s", err, out)
		}
	case world.Rank == 1:
		t.Fatal("rank 1 gives up")
	default:
		t.Fatalf("the sum returned without rank 1: %v", world.Sum(make([]float64, 1)))
	}
}

// BenchmarkSum times an all-reduce. Run the compiled test under mpirun.
func BenchmarkSum(b *testing.B) {
	if world == nil {
		b.Skip("not started by mpirun")
	}
	if !strings.HasSuffix(os.Args[len(os.Args)-1], "x") {
		b.Fatal("end the command with a fixed count, such as -test.benchtime=1000x, so that the ranks agree")
	}
	for _, n := range []int{1 << 12, 1 << 15, 1 << 20} {
		b.Run(fmt.Sprintf("values=%d", n), func(b *testing.B) {
			v := make([]float64, n)
			b.SetBytes(int64(8 * n))
			for b.Loop() {
				if err := world.Sum(v); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
