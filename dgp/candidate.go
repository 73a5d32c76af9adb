package dgp

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"

	"github.com/arcgp/arcgp/dgp/internal/ensemble"
	"github.com/arcgp/arcgp/dgp/internal/rff"
	"github.com/arcgp/arcgp/svi"
)

// A candidate is all that goes into training one member.
type candidate struct {
	rff.Spec
	training
	view  *ensemble.View
	width int // of an encoded row

	// quietStart starts q(W) narrow, about a random function in the hidden
	// layers and about zero in the last. Otherwise q starts at the prior.
	quietStart bool

	// omegaLogVar, if not zero, starts a whitened q(Ω) with this log variance,
	// about frequencies that each look along one input.
	omegaLogVar float32

	// without lists numbers that the network does not read: their length scales are endless.
	without []int
}

// A training says how a network is trained. The model file keeps it, for Continue.
type training struct {
	Samples int  `json:"samples"`
	SampleW bool `json:"sample_weights"`

	OmegaKL  float64 `json:"omega_kl"` // as in rff.Options
	WKL      float64 `json:"w_kl"`
	Ramp     float64 `json:"ramp"`
	Sparsity float64 `json:"sparsity"`
	Steady   float64 `json:"steady"`

	// The steps for which parameters are frozen.
	FreezeOmega    int `json:"freeze_omega"`
	FreezeNoise    int `json:"freeze_noise"`
	FreezeLength   int `json:"freeze_length_scales"`
	FreezeVariance int `json:"freeze_variances"`

	Batch int     `json:"batch"`
	Steps int     `json:"steps"`
	Rate  float64 `json:"rate"`

	schedule svi.Schedule
}

// forever freezes a parameter for good.
const forever = math.MaxInt32

// identity tells candidates apart, in checkpoints too. So that those stay valid, a
// new setting must show only when it is not zero: in training, tag it omitzero.
func (c *candidate) identity() string {
	settings, _ := json.Marshal(c.training) // Fit has refused a rate that is not finite
	if c.without != nil {
		settings = fmt.Append(settings, ", without ", c.without)
	}
	return fmt.Sprintf("%s kernel, %s likelihood, %d inputs of which %d extra, %d targets, hidden %v, %d features, "+
		"omega %s, bias %t, feed forward %t, shared %t, whitened %t, %s",
		c.Kernel, c.Likelihood, c.Inputs, c.Extra, c.Targets, c.Hidden, c.Features,
		c.Omega, c.Bias, c.FeedForward, c.Shared, c.Whitened, settings)
}

// override replaces whatever config sets.
func (c *candidate) override(config *Config) {
	if config.Hidden != nil {
		c.Hidden = append([]int{}, config.Hidden...)
	}
	c.Features = cmp.Or(config.Features, c.Features)
	c.Samples = cmp.Or(config.Samples, c.Samples)
	if config.Omega != 0 {
		c.Omega = [...]rff.Omega{OmegaLearned: rff.Learned, OmegaResampled: rff.Resampled, OmegaPrior: rff.Prior}[config.Omega]
	}
	c.Bias = config.Bias.or(c.Bias)
	c.FeedForward = config.FeedForward.or(c.FeedForward)
	c.Shared = config.ARD == Off
	c.SampleW = config.LocalReparam == Off
	if config.FreezeOmega != 0 {
		c.FreezeOmega = min(max(config.FreezeOmega, 0), forever)
	}
	if config.FreezeTheta != 0 {
		steps := min(max(config.FreezeTheta, 0), forever)
		c.FreezeNoise, c.FreezeLength, c.FreezeVariance = steps, steps, steps
	}
	c.overrideTraining(config.Training)
}

func (t *training) overrideTraining(c svi.Config) {
	if c.Optimizer == svi.AdaDelta { // which sets its own learning rate
		t.Rate = 1
	}
	t.Batch = cmp.Or(c.Batch, t.Batch)
	t.Steps = cmp.Or(c.Steps, t.Steps)
	t.Rate = cmp.Or(c.LearningRate, t.Rate)
	t.schedule = cmp.Or(c.Schedule, t.schedule)
}

// groups returns the parameters that may be frozen.
func (t *training) groups(l *rff.Layout) (groups []svi.Group) {
	add := func(s rff.Span, frozen int) {
		if s.Len() > 0 {
			groups = append(groups, svi.Group{Start: s.Start, End: s.End, FrozenSteps: frozen})
		}
	}
	add(l.Noise, t.FreezeNoise)
	add(l.Variances, t.FreezeVariance)
	add(l.LengthScales, t.FreezeLength)
	add(l.Omegas, t.FreezeOmega)
	return groups
}

// stepWork returns about how many multiply-adds a step takes on a table of the
// given rows. Each parameter's own upkeep counts as 45, or 60 with new noise.
func (c *candidate) stepWork(rows int) float64 {
	upkeep := 45.0
	if c.Omega == rff.Resampled {
		upkeep = 60 * float64(c.Samples)
	}
	return c.Work(c.Samples)*float64(min(c.Batch, rows)) + upkeep*c.Parameters() + 2e5
}
