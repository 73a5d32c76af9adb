package dgp

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"

	"github.com/arcgp/arcgp/dgp/internal/ensemble"
	"github.com/arcgp/arcgp/dgp/internal/rff"
	"github.com/arcgp/arcgp/internal/num/rng"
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
func (r *candidate) identity() string {
	settings, _ := json.Marshal(r.training) // Fit has refused a rate that is not finite
	if r.without != nil {
		settings = fmt.Append(settings, ", without ", r.without)
	}
	return fmt.Sprintf("%s kernel, %s likelihood, %d inputs of which %d extra, %d targets, hidden %v, %d features, "+
		"omega %s, bias %t, feed forward %t, shared %t, whitened %t, %s",
		r.Kernel, r.Likelihood, r.Inputs, r.Extra, r.Targets, r.Hidden, r.Features,
		r.Omega, r.Bias, r.FeedForward, r.Shared, r.Whitened, settings)
}

// override replaces whatever c sets.
func (r *candidate) override(c *Config) {
	if c.Hidden != nil {
		r.Hidden = append([]int{}, c.Hidden...)
	}
	r.Features, r.Samples = cmp.Or(c.Features, r.Features), cmp.Or(c.Samples, r.Samples)
	if c.Omega != 0 {
		r.Omega = [...]rff.Omega{OmegaLearned: rff.Learned, OmegaResampled: rff.Resampled, OmegaPrior: rff.Prior}[c.Omega]
	}
	r.Bias, r.FeedForward = c.Bias.or(r.Bias), c.FeedForward.or(r.FeedForward)
	r.Shared, r.SampleW = c.ARD == Off, c.LocalReparam == Off
	if c.FreezeOmega != 0 {
		r.FreezeOmega = min(max(c.FreezeOmega, 0), forever)
	}
	if c.FreezeTheta != 0 {
		steps := min(max(c.FreezeTheta, 0), forever)
		r.FreezeNoise, r.FreezeLength, r.FreezeVariance = steps, steps, steps
	}
	r.overrideTraining(c.Training)
}

func (r *training) overrideTraining(t svi.Config) {
	if t.Optimizer == svi.AdaDelta { // which sets its own learning rate
		r.Rate = 1
	}
	r.Batch, r.Steps = cmp.Or(t.Batch, r.Batch), cmp.Or(t.Steps, r.Steps)
	r.Rate, r.schedule = cmp.Or(t.LearningRate, r.Rate), cmp.Or(t.Schedule, r.schedule)
}

// start returns the network before training.
func (r *candidate) start(key uint64) *rff.Model[float32] {
	m := rff.NewModel[float32](r.Spec, key)
	for l := 0; r.quietStart && l < len(m.Layers); l++ {
		y := &m.Layers[l]
		rff.Fill(rff.In(m.Params, y.WLogVar), -6)
		if l < len(m.Hidden) {
			rng.Normal(rff.In(m.Params, y.WMean), rng.Key(key, 2, uint64(l)))
		}
		if r.omegaLogVar != 0 && r.Omega != rff.Prior {
			rff.Fill(rff.In(m.Params, y.OmegaLogVar), r.omegaLogVar)
			alignWithAxes(rff.In(m.Params, y.OmegaMean), y, rng.Key(key, 3, uint64(l)))
		}
		if l == 0 && r.Sparse != nil { // a row's length follows its non-zeros
			rff.Fill(rff.In(m.Params, y.LogLength), float32(math.Log(float64(y.Dense)+1+r.NonZeros)/2))
		}
		r.leaveOut(rff.In(m.Params, y.LogLength), y)
		if r.Bias && !r.Shared { // so that the kinks do not all pass near the origin
			m.Params[y.LogLength.End-1]--
		}
	}
	return m
}

// leaveOut makes a layer's length scales for the numbers in r.without so long that
// no gradient reaches them.
func (r *candidate) leaveOut(logLengths []float32, y *rff.Layer) {
	const endless = 30
	for _, number := range r.without {
		for _, input := range r.view.Inputs.InputsOf(number) {
			if input < y.Data {
				logLengths[y.Below+input] = endless
			}
		}
	}
}

// alignWithAxes gives each of a layer's frequencies the length that its prior
// would, but along one input chosen at random, and a random bias to match.
func alignWithAxes(omega []float32, y *rff.Layer, key uint64) {
	random := rng.New(key)
	n := len(omega) / y.Inputs
	length := math.Sqrt(float64(y.Inputs))
	among := y.Below + y.Data
	if 0 < y.Dense && y.Dense < y.Inputs { // a sparse input is seldom there
		among = y.Dense
		length = math.Sqrt(float64(y.Dense + 1))
	}
	for j := range n {
		omega[random.IntN(among)*n+j] = float32(math.Copysign(length, random.NormFloat64()))
		if y.Inputs > y.Below+y.Data {
			omega[(y.Inputs-1)*n+j] = float32(length * random.NormFloat64())
		}
	}
}

// groups returns the parameters that may be frozen.
func (r *training) groups(l *rff.Layout) (groups []svi.Group) {
	add := func(s rff.Span, frozen int) {
		if s.Len() > 0 {
			groups = append(groups, svi.Group{Start: s.Start, End: s.End, FrozenSteps: frozen})
		}
	}
	add(l.Noise, r.FreezeNoise)
	add(l.Variances, r.FreezeVariance)
	add(l.LengthScales, r.FreezeLength)
	add(l.Omegas, r.FreezeOmega)
	return groups
}

// stepWork returns about how many multiply-adds a step takes on a table of the
// given rows. Each parameter's own upkeep counts as 45, or 60 with new noise.
func (r *candidate) stepWork(rows int) float64 {
	upkeep := 45.0
	if r.Omega == rff.Resampled {
		upkeep = 60 * float64(r.Samples)
	}
	return r.Work(r.Samples)*float64(min(r.Batch, rows)) + upkeep*r.Parameters() + 2e5
}
