package dgp

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/arcgp/arcgp/dgp/internal/encoder"
	"github.com/arcgp/arcgp/dgp/internal/ensemble"
	"github.com/arcgp/arcgp/gp"
	"github.com/arcgp/arcgp/internal/data/scale"
	"github.com/arcgp/arcgp/internal/model"
	"github.com/arcgp/arcgp/internal/model/lik"
)

// leastForFloor is the rows from which a target that is never negative is taken
// to be unable to be.
const leastForFloor = 100

// shares returns each class's share of the rows, with half a row added.
func (f *fitter) shares() []float64 {
	shares := slices.Clone(f.classes)
	floats.AddConst(floats.Sum(shares)/float64(f.rows)/2, shares)
	floats.Scale(1/floats.Sum(shares), shares)
	return shares
}

// newView returns the view with the given inputs, and targets that are
// standardised unless they are counts.
func (f *fitter) newView(inputs *encoder.Encoder) *ensemble.View {
	v := &ensemble.View{Inputs: inputs, Shares: f.shares()}
	if f.classes != nil {
		return v
	}
	columns := model.Scale(f.summary.Y)
	for j, mean := range f.summary.Y.Mean {
		t := columns.Target(j)
		if f.problem.Likelihood.Targets == lik.Counts {
			t = scale.Target{Unit: 1}
			v.Offsets = append(v.Offsets, lik.Offset(mean))
		}
		v.Targets = append(v.Targets, t)
	}
	return v
}

// autoView is newView with what the preset Auto makes of a sample y of the
// targets: logarithms where the user asks for them, and floors at zero.
func (f *fitter) autoView(inputs *encoder.Encoder, y *mat.Dense) *ensemble.View {
	v := f.newView(inputs)
	if f.problem.Likelihood.HeavyTailed {
		return resistant(v, y)
	}
	for j := range v.Targets {
		neverNegative := f.rows >= leastForFloor && f.summary.Y.Min[j] >= 0
		v.Targets[j].Floor = neverNegative && f.summary.Y.SD[j] > 0 && f.problem.Likelihood.Normal
	}
	for _, j := range f.data.Logs().Targets {
		v.Targets[j] = scale.Log(observed(y, j, f.summary.Y.Mean[j]), f.summary.Y.Min[j])
	}
	return v
}

// observed returns the values that a sample has of target j, or else the stand-in.
func observed(y *mat.Dense, j int, standIn float64) []float64 {
	values := slices.DeleteFunc(mat.Col(nil, j, y), math.IsNaN)
	if len(values) == 0 {
		return []float64{standIn}
	}
	return values
}

// noiseVariants returns c with each other model of the noise that the settings
// allow and that the sample y of the targets makes worth trying.
func (f *fitter) noiseVariants(c candidate, y *mat.Dense) (all []candidate) {
	if !c.Likelihood.Conjugate || len(f.data.Logs().Targets) > 0 {
		return nil
	}
	logarithmic := *c.view
	logarithmic.Targets = slices.Clone(c.view.Targets)
	wild, nearFloor := false, false
	for j, plain := range c.view.Targets {
		column := observed(y, j, plain.Centre)
		logarithmic.Targets[j] = f.logarithmic(plain, column, f.summary.Y.Min[j])
		wild = wild || stat.ExKurtosis(scale.NearOne(column), nil) > 6
		nearFloor = nearFloor || plain.Floor && f.summary.Y.Min[j] < plain.Resistant(column).Unit
	}
	if !slices.Equal(logarithmic.Targets, c.view.Targets) {
		all = append(all, c.withNoise(c.Likelihood, &logarithmic))
	}
	if f.config.Likelihood != (gp.Likelihood{}) {
		return all
	}
	for _, family := range lik.Where(func(l *lik.Family) bool { return l.HasHead() && l.Varying }) {
		all = append(all, c.withNoise(family, c.view))
	}
	if wild && !nearFloor { // heavy tails know no floor
		for _, family := range lik.Where(func(l *lik.Family) bool { return l.HasHead() && l.HeavyTailed }) {
			all = append(all, c.withNoise(family, resistant(c.view, y)))
		}
	}
	return all
}

// logarithmic returns a target through a logarithm, if its sample and its least value
// make that worth trying, or else as it is.
func (f *fitter) logarithmic(plain scale.Target, sample []float64, least float64) scale.Target {
	zeros := floats.Count(func(v float64) bool { return v == 0 }, sample)
	mostlyZero := plain.Floor && 2*zeros > len(sample)
	t, skewed := scale.Logarithmic(sample, least)
	switch {
	case skewed && !mostlyZero:
		t.Floor = plain.Floor
		return t
	case f.whole.history != nil && least > 0 && plain.Floor: // a series may grow by factors
		return scale.Log(sample, least)
	}
	return plain
}

// resistant returns v with its targets scaled so that wild values do not matter.
func resistant(v *ensemble.View, y *mat.Dense) *ensemble.View {
	w := &ensemble.View{Inputs: v.Inputs}
	for j, t := range v.Targets {
		t.Floor = false
		w.Targets = append(w.Targets, t.Resistant(observed(y, j, t.Centre)))
	}
	return w
}

// withNoise returns c with another likelihood, and the view that goes with it.
func (c candidate) withNoise(likelihood *lik.Family, view *ensemble.View) candidate {
	c.Likelihood = likelihood
	c.view = view
	return c
}
