package dgp

import (
	"bytes"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/arcgp/arcgp/gp"
	"github.com/arcgp/arcgp/internal/data/plan"
	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/data/svidata"
	"github.com/arcgp/arcgp/internal/num/rng"
	"github.com/arcgp/arcgp/svi"
)

// These tests give the default the kinds of table that are not independent rows of
// plain numbers.

func fitData(t *testing.T, data *svi.Data, c Config) *Model {
	t.Helper()
	m, err := Fit(t.Context(), data, c)
	if err != nil {
		t.Fatal(err)
	}
	return reload(t, m)
}

func meanSD(p *gp.Prediction) float64 {
	n, _ := p.Variance.Dims()
	return math.Sqrt(mat.Sum(p.Variance) / float64(n))
}

// shops returns sparse rows of a number and one of many levels, each with an offset.
// Levels from known on have no input.
func shops(n, levels, known int, seed uint64) (*rows.CSR, *mat.Dense) {
	random := rng.New(seed)
	x, y := rows.NewCSR(1+known, n, 2*n), mat.NewDense(n, 1, nil)
	for i := range n {
		level, u := random.IntN(levels), random.NormFloat64()
		row := rows.Row{Index: []int32{0}, Value: []float64{u}}
		if level < known {
			row = rows.Row{Index: []int32{0, int32(1 + level)}, Value: []float64{u, 1}}
		}
		x.Append(row)
		y.Set(i, 0, u+1.4*math.Sin(float64(level*level))+0.3*random.NormFloat64())
	}
	return x, y
}

func TestManyLevelsAndUnseenOnes(t *testing.T) {
	trains(t)
	const levels = 300
	inputs := append([]rows.Input{{}}, slices.Repeat([]rows.Input{{Column: 1, Kind: rows.Level}}, levels)...)
	x, y := shops(10*levels, levels, levels, 1)
	m := fitData(t, svidata.Data(rows.InMemory(x, y, rows.Budget{}).Described(inputs)), Config{})

	x, y = shops(1000, levels, levels, 2)
	seen, err := m.Evaluate(t.Context(), x, y)
	if err != nil {
		t.Fatal(err)
	}
	between(t, "RMSE", seen.Scores[0].RMSE, 0.29, 0.37)
	between(t, "the held-out RMSE over it", m.Report().HeldOut[0].RMSE/seen.Scores[0].RMSE, 0.92, 1.2)
	if dense := evaluate(t, m, table{mat.DenseCopyOf(x), y}); !mat.Equal(dense.Mean, seen.Mean) {
		t.Error("the same rows give other means when they are dense")
	}

	x, y = shops(1000, 1000*levels, levels, 3)
	unseen, err := m.Evaluate(t.Context(), x, y)
	if err != nil {
		t.Fatal(err)
	}
	between(t, "coverage of unseen levels", unseen.Scores[0].Coverage95, 0.88, 1)
	if slices.Contains(unseen.Outside, true) && !slices.Contains(seen.Outside, true) {
		t.Error("a row without a level counts as outside the range")
	}
}

func TestCopiesAndGroupsDoNotFlatterTheScore(t *testing.T) {
	trains(t)
	var rough law = func(x []float64, r *rand.Rand) []float64 { return []float64{x[0] + 0.5*r.NormFloat64()} }
	few, test := rough.draw(100, 4, 1), rough.draw(1000, 4, 2)
	for _, jitter := range []float64{0, 1e-3} {
		train, groups := table{mat.NewDense(400, 4, nil), mat.NewDense(400, 1, nil)}, make([]int, 400)
		train.x.Apply(func(i, j int, _ float64) float64 { return few.x.At(i%100, j) + jitter*float64(i/100) }, train.x)
		for i := range groups {
			groups[i] = i % 100
			train.y.Set(i, 0, few.y.At(i%100, 0))
		}
		data := train.data()
		if jitter > 0 {
			data = train.data().Annotate(svi.Annotations{Group: groups})
		}
		m := fitData(t, data, Config{})
		s := score(t, m, test)
		between(t, "the held-out RMSE over the test's", m.Report().HeldOut[0].RMSE/s.RMSE, 0.75, 1.3)
		between(t, "coverage", s.Coverage95, 0.88, 0.995)
	}
}

func TestTrendAndCycleCarryOn(t *testing.T) {
	trains(t)
	series := func(first, n int) table {
		s, random := table{mat.NewDense(n, 1, nil), mat.NewDense(n, 1, nil)}, rng.New(uint64(first))
		for i := range n {
			month := float64(first + i)
			s.x.Set(i, 0, month)
			s.y.Set(i, 0, -50+month/10+2*math.Sin(month*math.Pi/6)+0.2*random.NormFloat64())
		}
		return s
	}
	past, future := series(0, 180), series(180, 36)
	m := fitData(t, past.data().Annotate(svi.Annotations{Order: mat.Col(nil, 0, past.x)}), Config{})
	p := evaluate(t, m, future)
	between(t, "RMSE", p.Scores[0].RMSE, 0.15, 0.45)
	between(t, "the last variance over the first", p.Variance.At(35, 0)/p.Variance.At(0, 0), 1.05, 100)

	slope, _, err := m.Gradient(t.Context(), mat.NewDense(1, 1, []float64{200.5}), 0)
	if err != nil {
		t.Fatal(err)
	}
	near := evaluate(t, m, table{mat.NewDense(2, 1, []float64{200.49, 200.51}), mat.NewDense(2, 1, nil)})
	between(t, "the gradient less the differences", slope.At(0, 0)-(near.Mean.At(1, 0)-near.Mean.At(0, 0))/0.02, -0.02, 0.02)
}

func TestFastWaveThatDoesNotRepeat(t *testing.T) {
	trains(t)
	var chirp law = func(x []float64, r *rand.Rand) []float64 {
		return []float64{math.Sin(5*(x[0]+2)*(x[0]+4)) + 0.1*r.NormFloat64()}
	}
	between(t, "RMSE", score(t, fit(t, chirp.draw(900, 1, 1), Config{}), chirp.draw(500, 1, 2)).RMSE, 0.09, 0.2)
}

func TestAMissingInputWidensTheInterval(t *testing.T) {
	trains(t)
	m, test := fitData(t, noisy.draw(300, 2, 1).data(), Config{Ensemble: 4}), noisy.draw(500, 2, 2)
	gaps := rows.NewCSR(2, 500, 500)
	for i := range 500 {
		test.x.Set(i, 0, 0)
		gaps.AppendOnes([]int32{0})
	}
	p, err := m.Evaluate(t.Context(), rows.WithGaps(test.x, gaps), test.y)
	if err != nil {
		t.Fatal(err)
	}
	between(t, "sd over RMSE", meanSD(p)/p.Scores[0].RMSE, 0.85, 1.2)
}

func TestCounts(t *testing.T) {
	trains(t)
	for likelihood, dispersion := range map[gp.Likelihood]float64{gp.Poisson(): 1e-9, gp.NegativeBinomial(): 0.3} {
		var counts law = func(x []float64, r *rand.Rand) []float64 {
			rate := 4 * math.Exp(x[0]/2) * distuv.Gamma{Alpha: 1 / dispersion, Beta: 1 / dispersion, Src: r}.Rand()
			return []float64{distuv.Poisson{Lambda: rate, Src: r}.Rand()}
		}
		test := counts.draw(1000, 2, 2)
		p := evaluate(t, fitData(t, counts.draw(500, 2, 1).data(), Config{Likelihood: likelihood, Ensemble: 4}), test)
		between(t, "the means over the counts", mat.Sum(p.Mean)/mat.Sum(test.y), 0.92, 1.08)
		between(t, "sd over RMSE", meanSD(p)/p.Scores[0].RMSE, 0.85, 1.2)
		between(t, "coverage", p.Scores[0].Coverage95, 0.94, 0.995)
		between(t, "the least lower bound", mat.Min(p.Lower95), 0, 0)
	}
}

func TestMostlyZero(t *testing.T) {
	trains(t)
	var claims law = func(_ []float64, r *rand.Rand) []float64 {
		if r.Float64() < 0.9 {
			return []float64{0}
		}
		return []float64{1000 * r.ExpFloat64()}
	}
	p := evaluate(t, fit(t, claims.draw(1000, 2, 1), Config{Ensemble: 4}), claims.draw(500, 2, 2))
	between(t, "mean, truly 100", mat.Sum(p.Mean)/500, 70, 135)
	between(t, "sd, truly 436", meanSD(p), 280, 650)
	between(t, "the least lower bound", mat.Min(p.Lower95), 0, 0)
	above, err := p.Distribution.Above(t.Context(), 0)
	if err != nil {
		t.Fatal(err)
	}
	between(t, "the chance of a claim, truly 0.1", mat.Sum(above)/500, 0.05, 0.2)
}

func TestWeightsLogsAndPartialTargets(t *testing.T) {
	trains(t)
	var pair law = func(x []float64, r *rand.Rand) []float64 {
		return []float64{noisy(x, r)[0], math.Exp(3*x[0] + 0.1*r.NormFloat64())}
	}
	train, test, weights := pair.draw(600, 2, 1), pair.draw(500, 2, 2), slices.Repeat([]float64{1}, 600)
	for _, s := range []table{train, test} {
		s.x.Apply(func(_, j int, v float64) float64 { return []float64{v, math.Exp(5 * v)}[j] }, s.x)
	}
	for i := range 600 {
		if i%5 != 0 {
			train.y.Set(i, 1, math.NaN())
		}
		if i%3 == 0 {
			train.y.Set(i, 0, train.y.At(i, 0)+3)
			weights[i] = 1e-4
		}
	}
	data := train.data().Annotate(svi.Annotations{Weight: weights, LogInputs: []int{1}, LogTargets: []int{1}})
	p := evaluate(t, fitData(t, data, Config{Ensemble: 4}), test)
	between(t, "RMSE of the first target", p.Scores[0].RMSE, 0.09, 0.17)
	var squares float64
	for i := range 500 {
		squares += math.Pow(math.Log(p.Mean.At(i, 1)/test.y.At(i, 1)), 2) / 500
	}
	between(t, "RMSE of the second's logarithm", math.Sqrt(squares), 0.09, 0.25)
}

// A fit resumes by its checkpoint's plan, whatever the defaults would now choose.
func TestResumesByThePlan(t *testing.T) {
	train := noisy.draw(40, 2, 1)
	c := Config{Features: 8, Ensemble: 2, Training: svi.Config{Steps: 20}}
	var err error
	if c.Training.Checkpoint, err = svi.OpenCheckpoint(filepath.Join(t.TempDir(), "state"), 0); err != nil {
		t.Fatal(err)
	}
	first := saved(t, fit(t, train, c))
	if !bytes.Equal(saved(t, fit(t, train, c)), first) {
		t.Error("the finished fit resumes to another model")
	}

	p, err := plan.Open(t.Context(), svidata.Source(train.data()), c.Training, c.settings())
	if err != nil {
		t.Fatal(err)
	}
	for members, want := range map[string]error{`[{"candidate": 99, "steps": 1}]`: plan.ErrDamaged, `[]`: plan.ErrDamaged} {
		p.Decisions["members"] = []byte(members)
		if err := svidata.SetPlan(c.Training.Checkpoint, p); err != nil {
			t.Fatal(err)
		}
		if _, err := Fit(context.WithoutCancel(t.Context()), train.data(), c); !errors.Is(err, want) {
			t.Errorf("with the members %s the fit ends in %v, want %v", members, err, want)
		}
	}
}

// A few patterns cover these tables, so a level's rows are not each other's copies.
func TestCategoriesAlone(t *testing.T) {
	trains(t)
	const levels, n = 30, 1200
	for name, c := range map[string]struct {
		mean func(level int, sign float64) float64
		most float64
	}{
		"an effect":      {func(level int, sign float64) float64 { return float64(level) + sign }, 1.15},
		"an interaction": {func(level int, sign float64) float64 { return 3 * sign * float64(1-2*(level%2)) }, 1.3},
		"nothing":        {func(int, float64) float64 { return 0 }, 1.1},
	} {
		random := rng.New(1)
		x, y := mat.NewDense(n, 1+levels, nil), mat.NewDense(n, 1, nil)
		for i := range n {
			level, sign := random.IntN(levels), float64(1-2*random.IntN(2))
			x.Set(i, 0, sign)
			x.Set(i, 1+level, 1)
			y.Set(i, 0, c.mean(level, sign)+random.NormFloat64())
		}
		inputs := append([]rows.Input{{}}, slices.Repeat([]rows.Input{{Column: 1, Kind: rows.Level}}, levels)...)
		m := fitData(t, svidata.Data(rows.InMemory(x, y, rows.Budget{}).Described(inputs)), Config{Ensemble: 2})
		between(t, name+": held-out RMSE", m.Report().HeldOut[0].RMSE, 0.85, c.most)
	}
}

func TestOnlyRareInputsWithoutEffects(t *testing.T) {
	const n = 200
	x, y := rows.NewCSR(n, n, n), mat.NewDense(n, 1, nil)
	for i := range n {
		x.AppendOnes([]int32{int32(i)})
		y.Set(i, 0, math.Sin(float64(i*i)))
	}
	m := fitData(t, svi.InMemory(x, y), brief(Config{}))
	between(t, "held-out RMSE", m.Report().HeldOut[0].RMSE, 0.4, 1.2)
}

func TestNegativeTargetsLiftTheFloor(t *testing.T) {
	positive, negative := skewed.draw(leastForFloor, 2, 1), skewed.draw(leastToSplit, 2, 2)
	negative.y.Scale(-1, negative.y)
	m := fit(t, positive, brief(Config{}))
	next, err := m.Continue(t.Context(), negative.data(), svi.Config{Steps: 10})
	if err != nil || !m.ensemble.Targets[0].Floor || next.ensemble.Targets[0].Floor {
		t.Errorf("got %v; want a floor before the negative rows, and none after", err)
	}
}

func TestContinuedClassifierRefusesKnownNoise(t *testing.T) {
	train := thirds.draw(20, 2, 1)
	m := fit(t, train, brief(Config{Preset: Paper, Likelihood: gp.Softmax()}))
	data := train.data().Annotate(svi.Annotations{NoiseSD: slices.Repeat([]float64{1}, 20)})
	_, err := m.Continue(t.Context(), data, svi.Config{Steps: 1})
	if err == nil || !strings.Contains(err.Error(), "no known noise") {
		t.Errorf("got %v, want a refusal of the known noise", err)
	}
}
