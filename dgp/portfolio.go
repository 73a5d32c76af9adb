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

// A regulariser is what sets one candidate of the preset Auto apart from the others.
type regulariser struct {
	omega        rff.Omega
	omegaKL, wKL float64
	omegaLogVar  float32 // as in candidate
	ramps        bool    // whether it reads the ramps of scale.Inputs
}

// The regularisers suit different kinds of table. The first of a list stands in for
// the rest where the budget allows no choosing.
var (
	general    = regulariser{rff.Resampled, 0.2, 0.2, -2, false}
	light      = regulariser{rff.Resampled, 0.02, 0.1, -4, false}
	precise    = regulariser{rff.Learned, 0.1, 0.1, 0, false} // for much signal and little noise
	thresholds = regulariser{rff.Resampled, 0.1, 0.3, -2, true}
	detailed   = regulariser{rff.Learned, 0.5, 0.25, 0, true} // for fine detail in single inputs
	cautious   = regulariser{rff.Resampled, 1, 1, -1, false}  // for much noise
	smooth     = regulariser{rff.Prior, 1, 1, 0, false}       // for a smooth function of a few inputs

	fewRowRegularisers  = []regulariser{general, precise, thresholds, detailed, light, cautious, smooth}
	manyRowRegularisers = []regulariser{precise, light, general, thresholds, detailed}
	wideRegularisers    = []regulariser{light, general}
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

// baseCandidate returns what the candidates share, sized for the table.
func (f *fitter) baseCandidate(x, y *mat.Dense) candidate {
	r := candidate{Spec: f.problem, quietStart: true, training: training{
		Samples: 1, Ramp: 0.5, Sparsity: 1, Steady: 0.7, FreezeVariance: forever, Batch: 128, Rate: 0.03, schedule: svi.Cosine,
	}}
	r.Bias, r.FeedForward, r.Whitened = true, true, true
	width := max(8, min(r.Targets, 32))
	r.Features = 64
	r.Hidden = []int{width}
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
		r.Features *= 2
		r.Hidden = []int{32}
		r.FeedForward = len(f.config.Hidden) > 2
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

// candidates returns base with each regulariser that the settings leave distinct.
func (f *fitter) candidates(base candidate) (all []candidate) {
	regularisers := fewRowRegularisers
	switch {
	case f.rows >= manyRows && base.Inputs >= wideInputs:
		regularisers = wideRegularisers
	case f.rows >= max(manyRows, rowsPerInput*base.Inputs):
		regularisers = manyRowRegularisers
	}
	seen := map[string]bool{}
	for _, s := range regularisers {
		r := base
		r.Omega, r.omegaLogVar = s.omega, s.omegaLogVar
		r.OmegaKL, r.WKL = s.omegaKL, s.wKL
		if s.ramps {
			r.Extra = r.view.Inputs.Width() - r.Inputs
			r.Inputs += r.Extra
		}
		r.override(f.config)
		if r.Omega == rff.Prior {
			r.OmegaKL, r.omegaLogVar = 1, 0
		}
		if key := r.identity(); !seen[key] && (!s.ramps || r.Extra > 0) {
			all = append(all, r)
			seen[key] = true
		}
	}
	return all
}

// noiseVariants returns r with each other model of the noise that the settings
// allow and that the sample y of the targets makes worth trying.
func (f *fitter) noiseVariants(r candidate, y *mat.Dense) (all []candidate) {
	if !r.Likelihood.Conjugate {
		return nil
	}
	wild := false
	logarithmic := *r.view
	logarithmic.Targets = slices.Clone(r.view.Targets)
	for j := range logarithmic.Targets {
		column := mat.Col(nil, j, y)
		if t, ok := scale.Logarithmic(column, f.summary.Y.Min[j]); ok {
			logarithmic.Targets[j] = t
		}
		wild = wild || stat.ExKurtosis(column, nil) > 6
	}
	add := func(likelihood *lik.Family, view *ensemble.View) {
		variant := r
		variant.Likelihood = likelihood
		variant.view = view
		all = append(all, variant)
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
