package ensemble

import (
	"math"

	"github.com/arcgp/arcgp/internal/data/scale"
	"github.com/arcgp/arcgp/internal/model/lik"
)

// A Calibration corrects what training made of the noise. Its zero value
// changes nothing.
type Calibration struct {
	// Scale is the log of a factor on the noise variance or, for classes, on the
	// logits.
	Scale float64 `json:"scale"`

	// Tails spreads the log noise variances of the mixture's components by this
	// standard deviation, which gives it heavier tails. For classes its square
	// is the odds of a row's having a class drawn at random.
	Tails float64 `json:"tails"`

	// The log noise variance also gains Level times the standardised mean and, where
	// the noise varies, Contrast times the excess of its log factor over Pivot.
	Level    float64 `json:"level,omitempty"`
	Contrast float64 `json:"contrast,omitempty"`
	Pivot    float64 `json:"pivot,omitempty"`

	// These are the factors on what a numeric target's variance gains from the
	// uncertainty of a row's effects, from its distance in time, and from its lack
	// of numbers that training saw missing too.
	Doubt   float64 `json:"doubt,omitempty"`
	Horizon float64 `json:"horizon,omitempty"`
	Gaps    float64 `json:"gaps,omitempty"`
}

// noise is one target's calibrated noise.
type noise struct {
	scale.Target
	variance []float32 // of each component, in standardised units
	varying  int       // the distance to the outputs that hold log factors on it, or 0
	other    lik.Noise // takes the place of the rest, if the noise is not normal

	calibration Calibration

	counts lik.Counting // likewise for counts, whose Target takes a latent value to the mean
	floor  float64      // zero in standardised units, if the Target has a Floor

	// The mean of exp(noise) and of its square, for a target seen through a logarithm.
	factor, squareFactor float64
}

// calibrated returns the noise of every target.
func (e *Ensemble) calibrated() []noise {
	e.noiseOnce.Do(func() {
		for j := range e.Targets {
			e.noises = append(e.noises, e.noiseOf(j, e.Calibration[j]))
		}
	})
	return e.noises
}

func (e *Ensemble) noiseOf(j int, c Calibration) noise {
	e.ready()
	n := noise{Target: e.Targets[j], calibration: c, variance: make([]float32, e.components)}
	var logScale float64
	for i, v := range e.noise[j] {
		variance := clamp(float64(v)*math.Exp(c.Scale+c.Tails*e.tails[i]), 1e-12, 1e12)
		n.variance[i] = float32(variance)
		logScale += math.Log(variance) / float64(e.components)
		n.factor += boundedExp(n.Unit*n.Unit*variance/2) / float64(e.components)
		n.squareFactor += boundedExp(2*n.Unit*n.Unit*variance) / float64(e.components)
	}
	if e.Likelihood().Varying {
		n.varying = len(e.Targets)
	}
	switch {
	case e.Offsets != nil:
		n.counts = e.pooled(e.Likelihood().Shifted(e.Offsets[j]), j, logScale).(lik.Counting)
		n.Target = scale.Target{Centre: e.Offsets[j], Unit: 1, Log: true}
		n.factor = 1
	case !e.Likelihood().Normal:
		n.other = e.pooled(e.Likelihood(), j, logScale).(lik.Noise)
	case n.Floor:
		n.floor = n.View(0)
	}
	return n
}

// pooled returns target j's likelihood with the given log squared scale, and the
// members' average shape.
func (e *Ensemble) pooled(family *lik.Family, j int, logScale float64) lik.Likelihood {
	params := []float64{logScale}
	for i := 1; i < family.NumParams(); i++ {
		var shape float64
		for _, m := range e.Members {
			shape += family.HeadShape(i, float64(m.Params[m.NoiseParam(i, j)])) / float64(len(e.Members))
		}
		params = append(params, math.Log(shape))
	}
	return family.New(params)
}

// boundedExp keeps products of a few exponentials finite.
func boundedExp(x float64) float64 { return math.Exp(min(x, 100)) }
