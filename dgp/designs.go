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

// regularised returns c with a regulariser, and then with whatever config sets.
func (c candidate) regularised(s regulariser, config *Config) candidate {
	c.Omega = s.Omega
	c.omegaLogVar = s.OmegaLogVar
	c.OmegaKL, c.WKL = s.OmegaKL, s.WKL
	c.view.Inputs.Shape(&c.Spec, s.Ramps)
	c.override(config)
	if c.Omega == rff.Prior {
		c.OmegaKL = 1
		c.omegaLogVar = 0
	}
	return c
}

// appendNew appends c unless the settings have made it the same as another.
func appendNew(all []candidate, c candidate) []candidate {
	if slices.ContainsFunc(all, func(other candidate) bool { return other.identity() == c.identity() }) {
		return all
	}
	return append(all, c)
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

func (d design) valid() bool {
	return d.Features > 0 && d.Batch > 0 && checkHidden(d.Hidden) == nil && rff.Learned <= d.Omega && d.Omega <= rff.Prior
}

func (d design) with(s regulariser) design {
	d.regulariser = s
	return d
}

// The regularisers of the candidates, as docs/accuracy.md names them.
var (
	general  = regulariser{Omega: rff.Resampled, OmegaKL: 0.1, WKL: 0.3, OmegaLogVar: -2, Ramps: true}  // for most business tables
	precise  = regulariser{Omega: rff.Learned, OmegaKL: 0.1, WKL: 0.1}                                  // for much signal and little noise
	detailed = regulariser{Omega: rff.Learned, OmegaKL: 0.5, WKL: 0.25, Ramps: true}                    // for fine detail in single inputs
	cautious = regulariser{Omega: rff.Resampled, OmegaKL: 0.4, WKL: 0.4, OmegaLogVar: -1, Ramps: true}  // for much noise
	light    = regulariser{Omega: rff.Resampled, OmegaKL: 0.02, WKL: 0.1, OmegaLogVar: -4, Ramps: true} // for many rows
	smooth   = regulariser{Omega: rff.Prior, OmegaKL: 1, WKL: 1}                                        // for a smooth function of a few inputs

	// For pixels, or very many columns.
	wideLight    = regulariser{Omega: rff.Resampled, OmegaKL: 0.02, WKL: 0.1, OmegaLogVar: -4}
	wideCautious = regulariser{Omega: rff.Resampled, OmegaKL: 0.2, WKL: 0.2, OmegaLogVar: -2}
)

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
	if inputs.Columns() >= wideInputs || inputs.Shared() == 0 {
		large.Features *= 2
		large.Hidden = []int{32}
		large.FeedForward = len(f.config.Hidden) > 2 && inputs.Shared() > 0
		return []design{large.with(wideLight), large.with(wideCautious)}
	}
	fine := large
	fine.Features = 64
	designs := []design{small.with(general), large.with(precise), fine.with(detailed)}
	if f.rows >= manyRows {
		designs = append(designs, large.with(light))
	} else {
		designs = append(designs, small.with(cautious))
	}
	if f.rows >= someRows {
		return designs
	}
	designs = append(designs, small.with(smooth))
	numbers := inputs.OwnNumbers()
	if 4*len(f.idle) >= numbers && len(f.idle) < numbers { // a few inputs matter, among many
		screened := large.with(precise)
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
		if !d.valid() {
			return nil, plan.ErrDamaged
		}
		c := candidate{Spec: f.problem, view: view, width: inputs.Width(f.summary.MostNonZeros), quietStart: true}
		c.Bias, c.Whitened = true, true
		c.Hidden = d.Hidden
		c.Features = d.Features
		c.FeedForward = d.FeedForward
		c.training = training{
			Samples: 1, Ramp: d.KLRamp, Sparsity: d.Sparsity, Steady: d.Steady,
			FreezeVariance: forever, Batch: d.Batch, Rate: d.Rate, schedule: svi.Cosine,
		}
		c = c.regularised(d.regulariser, f.config)
		if d.Screened && !c.Shared {
			c.without = f.idle
		}
		c.NonZeros += inputs.DirectNonZeros(f.table())
		all = appendNew(all, c)
	}
	if all == nil {
		return nil, plan.ErrDamaged
	}
	return all, nil
}
