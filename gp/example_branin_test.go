package gp_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/gp"
	"github.com/arcgp/arcgp/svi"
)

// branin is a costly experiment on the unit square. Its least value is braninLeast.
func branin(x []float64) float64 {
	u, v := 15*x[0]-5, 15*x[1]
	valley := v - 5.1*u*u/(4*math.Pi*math.Pi) + 5*u/math.Pi - 6
	return valley*valley + 10*(1-1/(8*math.Pi))*math.Cos(u) + 10
}

const braninLeast = 0.397887

// This is Bayesian optimisation by Thompson sampling: each experiment is made where a
// function drawn from the posterior is least.
func Example_bayesianOptimisation() {
	best, err := optimise(context.Background(), rand.New(rand.NewPCG(1, 0)))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("within 0.01 of the minimum:", best-braninLeast < 0.01)
	// Output: within 0.01 of the minimum: true
}

// optimise returns the least value that it finds in 40 experiments.
func optimise(ctx context.Context, random *rand.Rand) (float64, error) {
	const first, total = 8, 40
	best := math.Inf(1)
	measure := func(x *mat.Dense) *svi.Data {
		n, _ := x.Dims()
		y := mat.NewDense(n, 1, nil)
		for i := range n {
			y.Set(i, 0, branin(x.RawRowView(i)))
		}
		best = min(best, mat.Min(y))
		return svi.InMemory(x, y)
	}
	m, err := gp.Fit(ctx, measure(scatter(first, random)), gp.Config{Method: gp.Exact{}, Kernel: gp.RBF()})
	if err != nil {
		return 0, err
	}
	for n := first; n < total; n++ {
		f, err := m.Draw(random.Uint64())
		if err != nil {
			return 0, err
		}
		x, err := descend(ctx, f, scatter(100, random))
		if err != nil {
			return 0, err
		}
		if n%4 == 3 {
			m, err = m.Continue(ctx, measure(x), svi.Config{}) // learns the parameters again
		} else {
			m, err = m.Add(ctx, measure(x)) // keeps them
		}
		if err != nil {
			return 0, err
		}
	}
	return best, nil
}

// scatter returns n points of the unit square.
func scatter(n int, random *rand.Rand) *mat.Dense {
	x := mat.NewDense(n, 2, nil)
	x.Apply(func(int, int, float64) float64 { return random.Float64() }, x)
	return x
}

// descend follows the gradient of f, within the square, from the best of the starts.
func descend(ctx context.Context, f *gp.Function, starts *mat.Dense) (*mat.Dense, error) {
	values, err := f.At(ctx, starts)
	if err != nil {
		return nil, err
	}
	i := floats.MinIdx(values.RawMatrix().Data)
	x, least := mat.NewDense(1, 2, starts.RawRowView(i)), values.At(i, 0)
	step := 1e-3
	for range 50 {
		slope, err := f.Gradient(ctx, x, 0)
		if err != nil {
			return nil, err
		}
		next := new(mat.Dense)
		next.Apply(func(_, j int, v float64) float64 { return max(0, min(v-step*slope.At(0, j), 1)) }, x)
		value, err := f.At(ctx, next)
		if err != nil {
			return nil, err
		}
		if value.At(0, 0) < least {
			x, least = next, value.At(0, 0)
			step *= 1.5
		} else {
			step /= 3
		}
	}
	return x, nil
}
