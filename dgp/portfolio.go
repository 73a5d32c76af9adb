package dgp

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/arcgp/arcgp/dgp/internal/ensemble"
	"github.com/arcgp/arcgp/dgp/internal/rff"
	"github.com/arcgp/arcgp/gp"
	"github.com/arcgp/arcgp/internal/data/scale"
	"github.com/arcgp/arcgp/internal/model"
	"github.com/arcgp/arcgp/internal/model/lik"
	"github.com/arcgp/arcgp/svi"
)

// A style is one candidate of the preset Auto: a way to regularise the network.
type style struct {
	omega        rff.Omega
	omegaKL, wKL float64
	omegaLogVar  float32 // as in recipe
	ramps        bool    // whether it reads the ramps of scale.Inputs
}

// The styles suit different kinds of table. The first of a list stands in for
// the rest where the budget allows no choosing.
var (
	general    = style{rff.Resampled, 0.2, 0.2, -2, false}
	light      = style{rff.Resampled, 0.02, 0.1, -4, false}
	precise    = style{rff.Learned, 0.1, 0.1, 0, false} // for much signal and little noise
	thresholds = style{rff.Resampled, 0.1, 0.3, -2, true}
	detailed   = style{rff.Learned, 0.5, 0.25, 0, true} // for fine detail in single inputs
	cautious   = style{rff.Resampled, 1, 1, -1, false}  // for much noise
	smooth     = style{rff.Prior, 1, 1, 0, false}       // for a smooth function of a few inputs

	fewRowStyles  = []style{general, precise, thresholds, detailed, light, cautious, smooth}
	manyRowStyles = []style{precise, light, general, thresholds, detailed}
	wideStyles    = []style{light, general}
)

// Limits on the shape of the table.
const (
	fewRows      = 300
	rowsPerInput = 150 // from which the rows fill the space, so that depth pays and caution does not
	manyRows     = 7000
	wideInputs   = 400     // from which the inputs are too many to feed to every layer
	mostRamps    = 128     // extra inputs
	rampValues   = 1 << 26 // the most numbers that ramps may add to the encoded table
)

// A member trains for this long, if the budget allows.
const epochs, leastSteps = 200, 1500

// baseRecipe returns what the candidates share, sized for the table.
func (f *fitter) baseRecipe(x, y *mat.Dense) recipe {
	r := recipe{Spec: f.problem, quietStart: true, regimen: regimen{
		Samples: 1, Ramp: 0.5, Sparsity: 1, Steady: 0.7, FreezeVariance: forever, Batch: 128, Rate: 0.03, schedule: svi.Cosine,
	}}
	r.Bias, r.FeedForward, r.Whitened = true, true, true
	width := max(8, min(r.Targets, 32))
	r.Features, r.Hidden = 64, []int{width}
	if f.rows >= 3000 {
		r.Features = 128
	}
	if f.rows >= max(3000, rowsPerInput*r.Inputs) {
		r.Hidden = []int{width, width}
	}
	switch {
	case f.rows < 1500:
		r.Batch = 64
	case f.rows >= 20_000:
		r.Batch = 256
	}
	if f.rows < fewRows { // so few need their full weight to outweigh the prior on the noise
		r.Steady = 0
	}
	if r.Inputs >= wideInputs {
		r.Features, r.Hidden, r.FeedForward = 2*r.Features, []int{32}, len(f.config.Hidden) > 2
	}
	r.Steps = int(min(max(epochs*float64(f.rows)/float64(r.Batch), leastSteps), math.MaxInt32))

	inputs := scale.Robust(model.Scale(f.summary.X), x)
	if !f.data.Streamed() {
		inputs = inputs.WithRamps(x, min(mostRamps, rampValues/f.rows))
	}
	r.view = f.newView(inputs)
	if r.Likelihood.HeavyTailed {
		r.view = resistant(r.view, y)
	}
	return r
}

// candidates returns base in each style that the settings leave distinct.
func (f *fitter) candidates(base recipe) (all []recipe) {
	styles, seen := fewRowStyles, map[string]bool{}
	switch {
	case f.rows >= manyRows && base.Inputs >= wideInputs:
		styles = wideStyles
	case f.rows >= max(manyRows, rowsPerInput*base.Inputs):
		styles = manyRowStyles
	}
	for _, s := range styles {
		r := base
		r.Omega, r.OmegaKL, r.WKL, r.omegaLogVar = s.omega, s.omegaKL, s.wKL, s.omegaLogVar
		if s.ramps {
			r.Inputs, r.Extra = r.view.Inputs.Width(), r.view.Inputs.Width()-r.Inputs
		}
		r.override(f.config)
		if r.Omega == rff.Prior {
			r.OmegaKL, r.omegaLogVar = 1, 0
		}
		if key := r.identity(); !seen[key] && (!s.ramps || r.Extra > 0) {
			all, seen[key] = append(all, r), true
		}
	}
	return all
}

// noiseVariants returns r with each other model of the noise that the settings
// allow and that the sample y of the targets makes worth trying.
func (f *fitter) noiseVariants(r recipe, y *mat.Dense) (all []recipe) {
	if !r.Likelihood.Conjugate {
		return nil
	}
	logarithmic, wild := *r.view, false
	logarithmic.Targets = slices.Clone(r.view.Targets)
	for j := range logarithmic.Targets {
		column := mat.Col(nil, j, y)
		if t, ok := scale.Logarithmic(column, f.summary.Y.Min[j]); ok {
			logarithmic.Targets[j] = t
		}
		wild = wild || stat.ExKurtosis(column, nil) > 6
	}
	add := func(likelihood *lik.Family, view *ensemble.View) {
		all = append(all, r)
		all[len(all)-1].Likelihood, all[len(all)-1].view = likelihood, view
	}
	if !slices.Equal(logarithmic.Targets, r.view.Targets) {
		add(r.Likelihood, &logarithmic)
	}
	if f.config.Likelihood != (gp.Likelihood{}) {
		return all
	}
	for _, family := range lik.Where(func(l *lik.Family) bool { return l.HasHead() && l.Varying }) {
		add(family, r.view)
	}
	for _, family := range lik.Where(func(l *lik.Family) bool { return l.HasHead() && l.HeavyTailed && wild }) {
		add(family, resistant(r.view, y))
	}
	return all
}

// resistant returns v with its targets scaled so that wild values do not matter.
func resistant(v *ensemble.View, y *mat.Dense) *ensemble.View {
	w := &ensemble.View{Inputs: v.Inputs}
	for j, t := range v.Targets {
		w.Targets = append(w.Targets, t.Resistant(mat.Col(nil, j, y)))
	}
	return w
}
