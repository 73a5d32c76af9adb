package dgp

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/gp"
	"github.com/arcgp/arcgp/internal/num/rng"
	"github.com/arcgp/arcgp/svi"
)

type table struct{ x, y *mat.Dense }

func (t table) data() *svi.Data { return svi.InMemory(t.x, t.y) }

// A law gives the targets at x.
type law func(x []float64, random *rand.Rand) []float64

// draw returns a table whose inputs are uniform on [−2, 2].
func (f law) draw(rows, inputs int, seed uint64) table {
	random := rng.New(seed)
	x, y := make([]float64, rows*inputs), []float64(nil)
	for i := range rows {
		for d := range inputs {
			x[i*inputs+d] = 4*random.Float64() - 2
		}
		y = append(y, f(x[i*inputs:][:inputs], random)...)
	}
	return table{mat.NewDense(rows, inputs, x), mat.NewDense(rows, len(y)/rows, y)}
}

func surface(x []float64) float64 { return math.Sin(1.5*x[0]) + x[1]*x[1]/2 }

var (
	noisy law = func(x []float64, r *rand.Rand) []float64 { return []float64{surface(x) + 0.1*r.NormFloat64()} }

	// skewed is log-normal about the surface.
	skewed law = func(x []float64, r *rand.Rand) []float64 {
		return []float64{1000 * math.Exp(surface(x)+0.25*r.NormFloat64())}
	}

	// thirds has three classes, in bands of the surface.
	thirds law = func(x []float64, r *rand.Rand) []float64 {
		return []float64{min(max(math.Floor(noisy(x, r)[0]+0.8), 0), 2)}
	}
)

// brief returns c with a short run, for tests that need only some model.
func brief(c Config) Config {
	c.Features, c.Ensemble, c.Training.Steps, c.Training.Batch = 8, 2, 10, 8
	return c
}

// trains skips a test that needs a well-trained model, under -short.
func trains(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("trains for accuracy")
	}
}

func fit(t *testing.T, train table, c Config) *Model {
	t.Helper()
	m, err := Fit(t.Context(), train.data(), c)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func evaluate(t *testing.T, m *Model, test table) *gp.Prediction {
	t.Helper()
	p, err := m.Evaluate(t.Context(), test.x, test.y)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func score(t *testing.T, m *Model, test table) gp.Score {
	t.Helper()
	return evaluate(t, m, test).Scores[0]
}

func between(t *testing.T, name string, got, lo, hi float64) {
	t.Helper()
	if !(lo <= got && got <= hi) {
		t.Errorf("%s is %.4g, want %.4g to %.4g", name, got, lo, hi)
	}
}
