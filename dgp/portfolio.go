package dgp

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/dgp/internal/encoder"
	"github.com/arcgp/arcgp/dgp/internal/rff"
	"github.com/arcgp/arcgp/internal/data/plan"
	"github.com/arcgp/arcgp/svi"
)

// A regulariser is what sets one candidate of the preset Auto apart from the others.
type regulariser struct {
	Omega       rff.Omega `json:"omega"`
	OmegaKL     float64   `json:"omega_kl"`
	WKL         float64   `json:"w_kl"`
	OmegaLogVar float32   `json:"omega_log_var"` // as in candidate
	Ramps       bool      `json:"ramps"`
}

// regularised returns r with a regulariser, and then with whatever c sets.
func (r candidate) regularised(s regulariser, c *Config) candidate {
	r.Omega, r.omegaLogVar = s.Omega, s.OmegaLogVar
	r.OmegaKL, r.WKL = s.OmegaKL, s.WKL
	r.view.Inputs.Shape(&r.Spec, s.Ramps)
	r.override(c)
	if r.Omega == rff.Prior {
		r.OmegaKL, r.omegaLogVar = 1, 0
	}
	return r
}

// appendNew appends r unless the settings have made it the same as another.
func appendNew(all []candidate, r candidate) []candidate {
	if slices.ContainsFunc(all, func(other candidate) bool { return other.identity() == r.identity() }) {
		return all
	}
	return append(all, r)
}

// A design is a candidate as a plan holds it: the preset's choices, without the user's.
type design struct {
	regulariser
	Hidden      []int   `json:"hidden"`
	Features    int     `json:"features"`
	FeedForward bool    `json:"feed_forward"`
	Batch       int     `json:"batch"`
	Rate        float64 `json:"rate"`
	KLRamp      float64 `json:"kl_ramp"`
	Sparsity    float64 `json:"sparsity"`
	Steady      float64 `json:"steady"`
	Screened    bool    `json:"screened"` // it leaves out the idle numbers
}

// Limits on the shape of the table.
const (
	fewRows      = 300
	manyRows     = 20_000
	someRows     = 3000
	rowsPerInput = 150 // from which the rows fill the space, so that depth pays
	wideInputs   = 400 // from which the inputs are too many to feed to every layer
)

// designs returns the candidates for a table. The first stands in for the rest
// where the work allows no choosing.
func (f *fitter) designs(inputs *encoder.Encoder) []design {
	width := max(8, min(f.problem.Targets, 32))
	small := design{
		Hidden: []int{width}, Features: 64, FeedForward: true,
		Batch: 128, Rate: 0.03, KLRamp: 0.5, Sparsity: 1.5, Steady: 0.7,
	}
	switch {
	case f.rows < 1500:
		small.Batch = 64
	case f.rows >= manyRows:
		small.Batch = 256
	}
	if f.rows < fewRows { // so few need their full weight to outweigh the prior on the noise
		small.Steady = 0
	}
	large := small
	if f.rows >= someRows {
		large.Features = 128
	}
	if f.rows >= max(someRows, rowsPerInput*inputs.Shared()) {
		large.Hidden = []int{width, width}
	}
	with := func(d design, r regulariser) design {
		d.regulariser = r
		return d
	}
	if inputs.Columns() >= wideInputs || inputs.Shared() == 0 {
		large.Features *= 2
		large.Hidden = []int{32}
		large.FeedForward = len(f.config.Hidden) > 2 && inputs.Shared() > 0
		return []design{
			with(large, regulariser{rff.Resampled, 0.02, 0.1, -4, false}),
			with(large, regulariser{rff.Resampled, 0.2, 0.2, -2, false}),
		}
	}
	fine := large
	fine.Features = 64
	designs := []design{
		with(small, regulariser{rff.Resampled, 0.1, 0.3, -2, true}), // for most business tables
		with(large, regulariser{rff.Learned, 0.1, 0.1, 0, false}),   // for much signal and little noise
		with(fine, regulariser{rff.Learned, 0.5, 0.25, 0, true}),    // for fine detail in single inputs
		with(small, regulariser{rff.Resampled, 0.4, 0.4, -1, true}), // for much noise
	}
	if f.rows >= manyRows { // which need less caution
		designs[3] = with(large, regulariser{rff.Resampled, 0.02, 0.1, -4, true})
	}
	if f.rows < someRows {
		designs = append(designs, with(small, regulariser{rff.Prior, 1, 1, 0, false})) // for a smooth function of a few inputs
	}
	numbers := inputs.OwnNumbers()
	if f.rows < someRows && 4*len(f.idle) >= numbers && len(f.idle) < numbers { // for a few inputs that matter, among many
		screened := designs[1]
		screened.Screened = true
		designs = append(designs, screened)
	}
	return designs
}

// candidates returns those of the designs that the user's settings leave distinct.
func (f *fitter) candidates(inputs *encoder.Encoder, y *mat.Dense) (all []candidate, err error) {
	designs, err := plan.Decide(f.plan, "designs", f.designs(inputs))
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(f.idle, func(number int) bool { return number < 0 || number >= inputs.OwnNumbers() }) {
		return nil, plan.ErrDamaged
	}
	view := f.autoView(inputs, y)
	for _, d := range designs {
		if d.Features < 1 || d.Batch < 1 || checkHidden(d.Hidden) != nil || d.Omega < rff.Learned || d.Omega > rff.Prior {
			return nil, plan.ErrDamaged
		}
		r := candidate{Spec: f.problem, view: view, width: inputs.Width(f.summary.MostNonZeros), quietStart: true}
		r.Bias, r.Whitened = true, true
		r.Hidden, r.Features = d.Hidden, d.Features
		r.FeedForward = d.FeedForward
		r.training = training{
			Samples: 1, Ramp: d.KLRamp, Sparsity: d.Sparsity, Steady: d.Steady,
			FreezeVariance: forever, Batch: d.Batch, Rate: d.Rate, schedule: svi.Cosine,
		}
		r = r.regularised(d.regulariser, f.config)
		if d.Screened && !r.Shared {
			r.without = f.idle
		}
		r.NonZeros += inputs.DirectNonZeros(f.table())
		all = appendNew(all, r)
	}
	if all == nil {
		return nil, plan.ErrDamaged
	}
	return all, nil
}
