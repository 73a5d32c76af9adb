package svi

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/num/rng"
)

// objective adapts a function to Objective.
type objective[T blas.Float] func(grad, params []T, b *Batch[T]) (float64, error)

func (f objective[T]) Gradient(grad, params []T, b *Batch[T]) (float64, error) {
	return f(grad, params, b)
}

// ridge is least squares with a unit normal prior on the weights.
func ridge[T blas.Float](grad, w []T, b *Batch[T]) (loss float64, err error) {
	for j := range w {
		grad[j] = T(b.Global) * w[j]
		loss += b.Global * float64(w[j]*w[j]) / 2
	}
	for _, i := range b.Indices {
		x, residual := b.PoolX.Data[int(i)*b.PoolX.Stride:][:len(w)], -b.PoolY.Data[i]
		for j := range w {
			residual += x[j] * w[j]
		}
		for j := range w {
			grad[j] += T(b.Local) * residual * x[j]
		}
		loss += b.Local * float64(residual*residual) / 2
	}
	return loss, nil
}

// noisyRidge also depends on the batch's seed and fraction.
func noisyRidge(grad, w []float32, b *Batch[float32]) (float64, error) {
	loss, err := ridge(grad, w, b)
	grad[0] += float32(b.Seed%7) * float32(b.Fraction)
	return loss, err
}

var trueWeights = []float64{1, -2, 0.5}

// linearTable returns normal inputs and a noisy linear target.
func linearTable(n int) (x, y *mat.Dense) {
	random := rng.New(1)
	x, y = mat.NewDense(n, len(trueWeights), nil), mat.NewDense(n, 1, nil)
	for i := range n {
		sum := 0.1 * random.NormFloat64()
		for j, w := range trueWeights {
			x.Set(i, j, random.NormFloat64())
			sum += w * x.At(i, j)
		}
		y.Set(i, 0, sum)
	}
	return x, y
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want %q", err, want)
	}
}

func encode[T blas.Float](tb testing.TB, d *Data) *Set[T] {
	tb.Helper()
	s, err := Encode(tb.Context(), d, Encoding[T]{})
	must(tb, err)
	return s
}

func ridgeProblem() Problem[float32] {
	return Problem[float32]{Objective: objective[float32](noisyRidge), Params: make([]float32, len(trueWeights))}
}

// withHook returns p, calling hook before each gradient.
func withHook(p Problem[float32], hook func(*Batch[float32]) error) Problem[float32] {
	inner := p.Objective
	p.Objective = objective[float32](func(grad, w []float32, b *Batch[float32]) (float64, error) {
		if err := hook(b); err != nil {
			return 0, err
		}
		return inner.Gradient(grad, w, b)
	})
	return p
}

// cancelAt returns a context that p's objective cancels during the given step.
func cancelAt(t *testing.T, p Problem[float32], step int) (context.Context, Problem[float32]) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	t.Cleanup(cancel)
	return ctx, withHook(p, func(b *Batch[float32]) error {
		if b.Step == step {
			cancel()
		}
		return nil
	})
}

func TestOptimizersFindTheWeights(t *testing.T) {
	set := encode[float32](t, InMemory(linearTable(500)))
	for o, rate := range map[Optimizer]float64{Adam: 0.05, SGD: 5e-4, AdaGrad: 0.5, AdaDelta: 4} {
		p := ridgeProblem()
		result, err := Train(t.Context(), set, p, Config{Batch: 20, Steps: 600, Optimizer: o, LearningRate: rate, Schedule: Linear})
		must(t, err)
		for j, w := range trueWeights {
			if math.Abs(float64(p.Params[j])-w) > 0.05 || result.Steps != 600 {
				t.Errorf("%v: weight %d is %v after %d steps, want %v", o, j, p.Params[j], result.Steps, w)
			}
		}
	}
}

// textbook takes step number step on one parameter, as the optimizers' papers do.
func textbook(o Optimizer, p, m, v *float64, g, rate float64, step int) {
	switch t := float64(step + 1); o {
	case Adam:
		*m, *v = 0.9**m+0.1*g, 0.999**v+0.001*g*g
		*p -= rate * math.Sqrt(1-math.Pow(0.999, t)) / (1 - math.Pow(0.9, t)) * *m / (math.Sqrt(*v) + 1e-8)
	case SGD:
		*p -= rate * g
	case AdaGrad:
		*v += g * g
		*p -= rate * g / (math.Sqrt(*v) + 1e-8)
	case AdaDelta:
		*v = 0.95**v + 0.05*g*g
		move := g * math.Sqrt(*m+1e-6) / math.Sqrt(*v+1e-6)
		*m = 0.95**m + 0.05*move*move
		*p -= rate * move
	}
}

func TestUpdatesMatchTheTextbook(t *testing.T) {
	const steps = 30
	set := encode[float64](t, InMemory(linearTable(10)))
	gradient := func(p float64, i, step int) float64 { return p - math.Sin(float64(i+step)) }
	groups := []Group{
		{Start: 4, End: 5, Optimizer: SGD, RateFactor: 3}, {Start: 1, End: 2, FrozenSteps: 7}, {Start: 2, End: 3, FrozenSteps: math.MaxInt},
	}
	for o := Adam; o <= AdaDelta; o++ {
		p := Problem[float64]{Params: make([]float64, 6), Groups: groups}
		p.Objective = objective[float64](func(grad, params []float64, b *Batch[float64]) (float64, error) {
			for i := range grad {
				grad[i] = gradient(params[i], i, b.Step)
			}
			return 0, nil
		})
		_, err := Train(t.Context(), set, p, Config{Steps: steps, LearningRate: 0.1, Schedule: Cosine, Optimizer: o})
		must(t, err)
		for i, got := range p.Params {
			var want, m, v float64
			for step := range steps {
				g, rate, rule := gradient(want, i, step), 0.05*(1+math.Cos(math.Pi*float64(step)/steps)), o
				if i == 1 && step < 7 || i == 2 {
					g = 0
				} else if i == 4 {
					rate, rule = 3*rate, SGD
				}
				textbook(rule, &want, &m, &v, g, rate, step)
			}
			if math.Abs(got-want) > 1e-12 {
				t.Errorf("%v: parameter %d is %v, want %v", o, i, got, want)
			}
		}
	}
}

func TestManyParametersOnAnyThreads(t *testing.T) {
	set := encode[float32](t, InMemory(linearTable(10)))
	train := func(threads int) []float32 {
		p := Problem[float32]{Params: make([]float32, parallelPieces*pieceSize+77), Groups: []Group{{Start: 5, End: 999, RateFactor: 2}}}
		p.Objective = objective[float32](func(grad, params []float32, _ *Batch[float32]) (float64, error) {
			for i := range grad {
				grad[i] = params[i] - float32(1+i%13)
			}
			return 0, nil
		})
		_, err := Train(t.Context(), set, p, Config{Steps: 3, Threads: threads})
		must(t, err)
		return p.Params
	}
	if one := train(1); slices.Min(one) < 0.029 || !slices.Equal(one, train(5)) {
		t.Errorf("the least move is %v, want 0.03 and the same bits on 1 and 5 threads", slices.Min(one))
	}
}

func TestTimeBudget(t *testing.T) {
	set := encode[float32](t, InMemory(linearTable(10)))
	last := -1.0
	p := withHook(ridgeProblem(), func(b *Batch[float32]) error {
		if b.Fraction <= last || b.Fraction < float64(b.Step)/10 || b.Fraction >= 1 {
			t.Errorf("step %d is at fraction %v, after %v", b.Step, b.Fraction, last)
		}
		last = b.Fraction
		time.Sleep(time.Millisecond)
		return nil
	})
	result, err := Train(t.Context(), set, p, Config{Steps: 1e6, Time: 10 * time.Millisecond})
	if err != nil || result.Steps < 1 || result.Steps > 10 {
		t.Errorf("ten steps' time gave %d steps and error %v", result.Steps, err)
	}
	result, err = Train(t.Context(), set, ridgeProblem(), Config{Steps: 5, Time: time.Hour})
	if err != nil || result.Steps != 5 {
		t.Errorf("five steps or an hour gave %d steps and error %v", result.Steps, err)
	}
}

func TestProgress(t *testing.T) {
	p := Problem[float32]{Name: "fit"}
	p.Objective = objective[float32](func(_, _ []float32, _ *Batch[float32]) (float64, error) { return 30, nil })
	var seen []Progress
	_, err := Train(t.Context(), encode[float32](t, InMemory(linearTable(10))), p,
		Config{Steps: 1000, Progress: func(p Progress) { seen = append(seen, p) }})
	must(t, err)
	if last := seen[len(seen)-1]; len(seen) < 150 || last.Stage != "fit" || last.Step != 1000 || last.Fraction != 1 || last.Loss != 3 {
		t.Errorf("got %d reports, ending with %+v", len(seen), last)
	}
}

func TestCancel(t *testing.T) {
	set := encode[float32](t, InMemory(linearTable(50)))
	ctx, p := cancelAt(t, ridgeProblem(), 9)
	for _, want := range []int{10, 0} {
		if result, err := Train(ctx, set, p, Config{}); !errors.Is(err, context.Canceled) || result.Steps != want || p.Params[0] == 0 {
			t.Errorf("got %d steps, parameters %v and error %v, want %d steps", result.Steps, p.Params, err, want)
		}
	}
}

func TestDivergence(t *testing.T) {
	set := encode[float32](t, InMemory(linearTable(50)))
	_, err := Train(t.Context(), set, ridgeProblem(), Config{Optimizer: SGD, LearningRate: 10})
	wantError(t, err, "the loss is +Inf at step")

	p := Problem[float32]{Params: []float32{0}}
	p.Objective = objective[float32](func(grad, _ []float32, _ *Batch[float32]) (float64, error) {
		grad[0] = float32(math.NaN())
		return 0, nil
	})
	_, lastErr := Train(t.Context(), set, p, Config{Steps: 1})
	if !errors.Is(err, ErrDiverged) || !errors.Is(lastErr, ErrDiverged) {
		t.Errorf("got %v and %v, want ErrDiverged", err, lastErr)
	}
}

func TestBadSettings(t *testing.T) {
	set := encode[float32](t, InMemory(linearTable(5)))
	for want, c := range map[string]Config{
		"batch size -1": {Batch: -1}, "steps -1": {Steps: -1}, "time budget": {Time: -1}, "threads": {Threads: -1},
		"the most is":       {Threads: math.MaxInt},
		"learning rate NaN": {LearningRate: math.NaN()}, "schedule is unknown": {Schedule: 9}, "optimizer is unknown": {Optimizer: -1},
		"OpenCheckpoint": {Checkpoint: new(Checkpoint)},
	} {
		_, err := Train(t.Context(), set, ridgeProblem(), c)
		wantError(t, err, want)
	}
	for _, groups := range [][]Group{{{End: 4}}, {{Start: -1}}, {{Start: 2, End: 1}}, {{End: 2}, {Start: 1, End: 3}}, {{End: 1, RateFactor: -1}}} {
		p := ridgeProblem()
		p.Groups = groups
		_, err := Train(t.Context(), set, p, Config{})
		wantError(t, err, "the group [")
	}
	_, err := Train(t.Context(), nil, ridgeProblem(), Config{})
	wantError(t, err, "no training data")
	_, err = Train(t.Context(), set, Problem[float32]{}, Config{})
	wantError(t, err, "no objective")
	_, err = Encode(t.Context(), nil, Encoding[float32]{})
	wantError(t, err, "no training data")
	_, err = Encode(t.Context(), InMemory(linearTable(5)), Encoding[float32]{Inputs: 7})
	wantError(t, err, "cannot encode 3 inputs")
}

func idle(_, _ []float32, _ *Batch[float32]) (float64, error) { return 0, nil }

func TestStepsAllocateNothing(t *testing.T) {
	set := encode[float32](t, InMemory(linearTable(50)))
	allocations := func(steps int) float64 {
		return testing.AllocsPerRun(3, func() {
			_, err := Train(t.Context(), set, ridgeProblem(), Config{Batch: 7, Steps: steps, Progress: func(Progress) {}})
			must(t, err)
		})
	}
	if few, many := allocations(1), allocations(300); many > few {
		t.Errorf("1 step makes %v allocations and 300 make %v", few, many)
	}
}

// BenchmarkOverhead times all of a step but the objective and the optimizer.
func BenchmarkOverhead(b *testing.B) {
	for _, n := range []int{1e4, 1e6} {
		set := encode[float32](b, InMemory(linearTable(n)))
		b.Run(fmt.Sprintf("rows=%d", n), func(b *testing.B) {
			b.ReportAllocs()
			_, err := Train(b.Context(), set, Problem[float32]{Objective: objective[float32](idle)},
				Config{Steps: b.N, Schedule: Cosine, Progress: func(Progress) {}})
			must(b, err)
		})
	}
}
