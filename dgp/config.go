package dgp

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/arcgp/arcgp/dgp/internal/ensemble"
	"github.com/arcgp/arcgp/gp"
	"github.com/arcgp/arcgp/internal/model/cov/family"
	"github.com/arcgp/arcgp/internal/model/lik"
	"github.com/arcgp/arcgp/internal/words"
	"github.com/arcgp/arcgp/svi"
)

// Config holds the settings of [Fit]. The preset decides each field that is
// left zero. The zero Config is for regression; for classes, set Likelihood to
// [gp.Softmax].
type Config struct {
	_ [0]func()

	Preset Preset

	// Kernel is an arc-cosine, RBF, Matérn or rational quadratic kernel; the
	// default is arc-cosine of order 1. Order 0 passes no gradient below the last
	// layer's W, so every Ω and all hidden layers learn nothing from the data.
	Kernel gp.Kernel

	// Likelihood is Gaussian, StudentT or Heteroscedastic for measurements, Poisson or
	// NegativeBinomial for counts, and Softmax for classes. If it is zero, Auto chooses
	// among the first three, and Paper takes Gaussian.
	Likelihood gp.Likelihood

	// Hidden holds the widths of the hidden layers. Nil leaves them to the
	// preset, and an empty slice means none.
	Hidden []int

	// Features is the number of random features in each layer. For RBF and
	// Matérn kernels, one is a frequency's cosine and sine together.
	Features int

	Samples  int // Monte Carlo samples for each row in training: 1 by default, and up to 1,000
	Ensemble int // independently trained members in the predictive mixture

	Omega Omega

	// FreezeOmega and FreezeTheta are the steps before q(Ω), and the kernel and
	// noise parameters, start to move. A negative number means none.
	FreezeOmega, FreezeTheta int

	// Bias gives every layer a constant input. FeedForward gives later layers the
	// data's inputs beside the previous layer's outputs.
	Bias, FeedForward Switch

	// ARD gives a layer a length scale for each input, and Off one for all.
	// LocalReparam trains by the local reparameterisation, and Off on samples of
	// W, with the same bound and a noisier gradient. Both presets have both On.
	ARD, LocalReparam Switch

	// Memory is the most bytes that a fit may need. 0 means half of what the machine
	// or its control group allows. The preset Auto sizes its model to suit that, and
	// the cap that the data was read with. Settings that would exceed it are refused
	// with a [gp.BudgetError]. No process can keep to less than 64 MiB, so a smaller
	// number gives the model that 64 MiB would, and refuses nothing.
	Memory int64

	// Training.Steps is for each member's final fit, and Training.Time for the
	// whole of Fit. Under Auto, a longer time is spent on a larger model. In
	// Training.Progress, Fraction and Elapsed are those of the whole fit, and Step
	// and Loss those of one network after another.
	Training svi.Config
}

// A Preset is a set of defaults.
type Preset int

const (
	// Auto suits the model to the data's size and shape, and lets held-out
	// training rows choose among a few candidates and calibrate the result.
	Auto Preset = iota

	// Paper is the model and training of Cutajar et al.: one network with a hidden
	// layer of 3 and 100 features, no bias, and 20,000 steps of Adam at 0.01 on
	// batches of 200, with q(Ω) frozen for 1,000 steps and θ for 4,000.
	Paper
)

// String returns the preset's name in lower case.
func (p Preset) String() string { return words.Name(p, "auto", "paper") }

// Omega says how the random frequencies Ω are treated. Zero leaves it to the
// preset: Paper has OmegaLearned, and Auto tries all three.
type Omega int

// The treatments of Ω.
const (
	OmegaLearned   Omega = iota + 1 // q(Ω) is learned, with its noise drawn once
	OmegaResampled                  // q(Ω) is learned, with new noise for each sample
	OmegaPrior                      // Ω is one draw from its prior, scaled by the length scales
)

// String returns "learned", "resampled" or "prior", or "default" for zero.
func (o Omega) String() string { return words.Name(o, "default", "learned", "resampled", "prior") }

// A Switch is a choice that zero leaves to the preset.
type Switch int

// The two positions of a Switch.
const (
	On Switch = iota + 1
	Off
)

// String returns "on" or "off", or "default" for zero.
func (s Switch) String() string { return words.Name(s, "default", "on", "off") }

func switchOf(on bool) Switch {
	if on {
		return On
	}
	return Off
}

func (s Switch) or(preset bool) bool { return s == On || s != Off && preset }

const method = "dgp"

// mostSamples keeps a step, which cannot be interrupted, short.
const mostSamples = 1000

// families checks the settings, and returns the kernel and the likelihood they name.
func (c *Config) families() (*family.Family, *lik.Family, error) {
	kernel, ok := family.ArcCos1, true
	if c.Kernel != (gp.Kernel{}) {
		kernel, ok = family.Named(c.Kernel.String())
	}
	if !ok || !kernel.HasFeatures() {
		return nil, nil, fmt.Errorf("method %s has random features for the %s kernel, not for %s; the method exact or svgp would work",
			method, words.OneOf(family.WithFeatures()), c.Kernel)
	}
	likelihood := familyOf(c.Likelihood)
	if err := likelihood.Require((*lik.Family).HasHead); err != nil {
		return nil, nil, fmt.Errorf("method %s %w; the method svgp would work", method, err)
	}
	return kernel, likelihood, c.check()
}

func (c *Config) check() error {
	within := func(v, most int) bool { return v >= 0 && v <= most }
	switches := []Switch{c.Bias, c.FeedForward, c.ARD, c.LocalReparam}
	switch {
	case c.Memory < 0:
		return fmt.Errorf("the memory limit of %d bytes is negative", c.Memory)
	case c.Features < 0:
		return fmt.Errorf("a layer cannot have %d features", c.Features)
	case !within(c.Samples, mostSamples):
		return fmt.Errorf("a row takes 1 to %d samples, not %d", mostSamples, c.Samples)
	case !within(c.Ensemble, ensemble.MaxMembers):
		return fmt.Errorf("an ensemble has 1 to %d members, not %d", ensemble.MaxMembers, c.Ensemble)
	case !within(int(c.Preset), int(Paper)) || !within(int(c.Omega), int(OmegaPrior)) ||
		slices.Min(switches) < 0 || slices.Max(switches) > Off:
		return errors.New("the preset, Omega and each Switch must be zero or one of their constants")
	}
	return cmp.Or(checkHidden(c.Hidden), c.Training.Validate())
}

func checkHidden(widths []int) error {
	if len(widths) > 0 && slices.Min(widths) < 1 {
		return fmt.Errorf("the hidden layers have widths %v, which must be positive", widths)
	}
	return nil
}

// familyOf returns the family of l. That of the zero Likelihood is Gaussian.
func familyOf(l gp.Likelihood) *lik.Family {
	likelihood, _ := lik.Parse(cmp.Or(l, gp.Gaussian()).String()) // every Likelihood has a valid name
	return likelihood
}

// settings spells the fields that shape the model.
func (c *Config) settings() string {
	return fmt.Sprint(c.Preset, c.Kernel, c.Likelihood, c.Hidden == nil, c.Hidden, c.Features, c.Samples, c.Ensemble,
		c.Omega, c.FreezeOmega, c.FreezeTheta, c.Bias, c.FeedForward, c.ARD, c.LocalReparam)
}
