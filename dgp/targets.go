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
		v.Targets[j].Floor = f.problem.Likelihood.Normal && f.rows >= leastForFloor && f.summary.Y.Min[j] >= 0 && f.summary.Y.SD[j] > 0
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

// noiseVariants returns r with each other model of the noise that the settings
// allow and that the sample y of the targets makes worth trying.
func (f *fitter) noiseVariants(r candidate, y *mat.Dense) (all []candidate) {
	if !r.Likelihood.Conjugate || len(f.data.Logs().Targets) > 0 {
		return nil
	}
	logarithmic := *r.view
	logarithmic.Targets = slices.Clone(r.view.Targets)
	wild, nearFloor := false, false
	for j, plain := range r.view.Targets {
		column := observed(y, j, plain.Centre)
		mostlyZero := plain.Floor && 2*floats.Count(func(v float64) bool { return v == 0 }, column) > len(column)
		if t, ok := scale.Logarithmic(column, f.summary.Y.Min[j]); ok && !mostlyZero {
			t.Floor = plain.Floor
			logarithmic.Targets[j] = t
		} else if f.whole.history != nil && f.summary.Y.Min[j] > 0 && plain.Floor { // a series may grow by factors
			logarithmic.Targets[j] = scale.Log(column, f.summary.Y.Min[j])
		}
		wild = wild || stat.ExKurtosis(scale.NearOne(column), nil) > 6
		nearFloor = nearFloor || plain.Floor && f.summary.Y.Min[j] < plain.Resistant(column).Unit
	}
	if !slices.Equal(logarithmic.Targets, r.view.Targets) {
		all = append(all, r.withNoise(r.Likelihood, &logarithmic))
	}
	if f.config.Likelihood != (gp.Likelihood{}) {
		return all
	}
	for _, family := range lik.Where(func(l *lik.Family) bool { return l.HasHead() && l.Varying }) {
		all = append(all, r.withNoise(family, r.view))
	}
	if wild && !nearFloor { // heavy tails know no floor
		for _, family := range lik.Where(func(l *lik.Family) bool { return l.HasHead() && l.HeavyTailed }) {
			all = append(all, r.withNoise(family, resistant(r.view, y)))
		}
	}
	return all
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

// withNoise returns r with another likelihood, and the view that goes with it.
func (r candidate) withNoise(likelihood *lik.Family, view *ensemble.View) candidate {
	r.Likelihood, r.view = likelihood, view
	return r
}
