package effects

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

const levels, noiseSD, effectSD = 200, 0.6, 0.8

// crossed returns rows of two categories, of which only the first has effects, and
// those effects. change may alter each row's target and weight.
func crossed(change func(i int, y, weight *float64)) (*Design, []float64) {
	random := rand.New(rand.NewPCG(1, 2))
	truth := make([]float64, levels)
	for l := range truth {
		truth[l] = effectSD * random.NormFloat64()
	}
	d := NewDesign([]int32{0, levels, 2 * levels}, 1)
	for i := range 10 * levels {
		first, second := random.Int32N(levels), levels+random.Int32N(levels)
		y, weight := truth[first]+noiseSD*random.NormFloat64(), 1.0
		change(i, &y, &weight)
		d.Add([]int32{first, second}, []float32{1, 1}, []float32{float32(y)}, weight, i%Folds)
	}
	return d, truth
}

func unchanged(int, *float64, *float64) {}

func TestEffectsAreFoundAndKnowTheirError(t *testing.T) {
	d, truth := crossed(unchanged)
	fit := d.Fit(t.Context(), true)
	var squares, variances float64
	for l, effect := range truth {
		squares += math.Pow(float64(fit.Means[l])-effect, 2)
		variances += float64(fit.Variances[l])
	}
	if ratio := squares / variances; ratio < 0.7 || ratio > 1.5 || variances/levels > 0.06 {
		t.Errorf("the squared error is %v, and the variance %v", squares/levels, variances/levels)
	}
	if sd := math.Sqrt(float64(fit.Priors[0])); math.Abs(sd-effectSD) > 0.1 || fit.Priors[1] > 0.01 {
		t.Errorf("the priors are %v, want about %v and 0", fit.Priors, effectSD*effectSD)
	}
	if fit.Gains[0] < 1000 || fit.Gains[1] > 4 {
		t.Errorf("the gains are %v, want only the first to be large", fit.Gains)
	}
}

func TestAFoldsFitIgnoresItsTargets(t *testing.T) {
	d, _ := crossed(unchanged)
	s := newSolver(t.Context(), d)
	s.learn()
	want := s.refit(2)
	for i, fold := range d.folds {
		if fold == 2 {
			d.targets[i] += 100
		}
	}
	if !slices.Equal(s.refit(2), want) || slices.Equal(s.refit(1), want) {
		t.Error("the fit without a fold depends on that fold, or is the same as another")
	}
}

func TestSlightRowsHardlyCount(t *testing.T) {
	d, truth := crossed(func(i int, y, weight *float64) {
		if i%2 == 0 {
			*y, *weight = -*y, 1e-4
		}
	})
	var products, squares float64
	for l, mean := range d.Fit(t.Context(), false).Means[:levels] {
		products += float64(mean) * truth[l]
		squares += truth[l] * truth[l]
	}
	if products/squares < 0.75 {
		t.Errorf("the effects are %v of the true ones", products/squares)
	}
}

// Two ranks that sweep half the rows each, after a sample in which few levels repeat,
// do nearly as well as a fit to all.
func TestSweepMakesUpForASmallSample(t *testing.T) {
	all, truth := crossed(unchanged)
	add := func(to func([]int32, []float32, []float32, float64, int), from, end int) {
		for i := from; i < end; i++ {
			to(all.columns[2*i:][:2], all.values[2*i:][:2], all.targets[i:][:1], 1, int(all.folds[i]))
		}
	}
	sample := NewDesign(all.terms, 1)
	add(sample.Add, 0, levels)
	sampled := sample.Fit(t.Context(), true)
	first, second := sample.NewSweep(sampled, []int{0, 1}), sample.NewSweep(sampled, []int{0, 1})
	add(first.Add, 0, all.rows()/2)
	add(second.Add, all.rows()/2, all.rows())
	var theirs [][]float64
	if _, err := second.Finish(func(v []float64) error { theirs = append(theirs, slices.Clone(v)); return nil }); err != nil {
		t.Fatal(err)
	}
	fit, err := first.Finish(func(v []float64) error {
		floats.Add(v, theirs[0])
		theirs = theirs[1:]
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	miss := func(means []float32) (squares float64) {
		for l, effect := range truth {
			squares += math.Pow(float64(means[l])-effect, 2) / levels
		}
		return squares
	}
	if best := miss(all.Fit(t.Context(), false).Means); miss(fit.Means) > 1.5*best || miss(fit.Without[3]) > 2*best || fit.Gains[0] < 100 || fit.Gains[1] > 4 {
		t.Errorf("the squared errors are %v and %v, against %v, with the gains %v", miss(fit.Means), miss(fit.Without[3]), best, fit.Gains)
	}
}
