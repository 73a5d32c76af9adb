package main

import (
	"fmt"
	"slices"

	"github.com/spf13/pflag"

	"github.com/arcgp/arcgp/dgp"
	"github.com/arcgp/arcgp/gp"
	"github.com/arcgp/arcgp/internal/model/cov"
	"github.com/arcgp/arcgp/internal/model/lik"
	"github.com/arcgp/arcgp/internal/words"
	"github.com/arcgp/arcgp/svi"
	"github.com/arcgp/arcgp/tabular"
)

// settings are the flags that shape a fit, for all methods together.
type settings struct {
	dgp.Config // the other methods take what they share with it
	inducing   int
}

// A method is a value of --method.
type method struct {
	name   string
	flags  []string // those it takes, of the ones that some method does not
	config func(*settings) tabular.Config
}

var (
	minibatchFlags = []string{"batch", "lr", "optimizer", "schedule", "checkpoint", "checkpoint-every", "resume"}
	featureFlags   = []string{
		"preset", "hidden", "features", "samples", "ensemble", "omega", "freeze-omega", "freeze-theta",
		"bias", "feed-forward", "ard", "local-reparam", "group", "order",
	}
)

// methods has the default first.
var methods = []*method{
	{"dgp", slices.Concat(featureFlags, minibatchFlags), func(s *settings) tabular.Config {
		return tabular.Config{DGP: &s.Config}
	}},
	{"dgp-ep", append([]string{"hidden", "inducing"}, minibatchFlags...), func(s *settings) tabular.Config {
		return tabular.Config{DGPEP: &dgp.EPConfig{
			Kernel: s.Kernel, Likelihood: s.Likelihood, Hidden: s.Hidden, Inducing: s.inducing,
			Memory: s.Memory, Training: s.Training,
		}}
	}},
	{"exact", []string{"noise-sd"}, oneLayer(func(int) gp.Method { return gp.Exact{} })},
	{"cg", []string{"noise-sd"}, oneLayer(func(int) gp.Method { return gp.CG{} })},
	{"laplace", nil, oneLayer(func(int) gp.Method { return gp.Laplace{} })},
	{"ep", nil, oneLayer(func(int) gp.Method { return gp.EP{} })},
	{"vi", []string{"noise-sd"}, oneLayer(func(int) gp.Method { return gp.VI{} })},
	{"sgpr", []string{"inducing", "noise-sd"}, oneLayer(func(m int) gp.Method { return gp.SGPR{Inducing: m} })},
	{"svgp", append([]string{"inducing", "noise-sd"}, minibatchFlags...), oneLayer(func(m int) gp.Method { return gp.SVGP{Inducing: m} })},
	{"vff", append([]string{"inducing", "noise-sd"}, minibatchFlags...), oneLayer(func(m int) gp.Method { return gp.VFF{Inducing: m} })},
}

func oneLayer(method func(inducing int) gp.Method) func(*settings) tabular.Config {
	return func(s *settings) tabular.Config {
		return tabular.Config{GP: &gp.Config{
			Method: method(s.inducing), Kernel: s.Kernel, Likelihood: s.Likelihood, Memory: s.Memory, Training: s.Training,
		}}
	}
}

func (m *method) String() string { return m.name }

// check refuses a flag that the method would ignore.
func (m *method) check(flag string, likelihood gp.Likelihood) error {
	if m.name == "vff" && !likelihood.Classifies() && slices.Contains(minibatchFlags, flag) {
		return fmt.Errorf("--%s applies to --method vff only with --likelihood probit", flag)
	}
	var takers []string
	for _, other := range methods {
		if slices.Contains(other.flags, flag) {
			takers = append(takers, other.name)
		}
	}
	if takers == nil || slices.Contains(m.flags, flag) {
		return nil
	}
	err := fmt.Errorf("--%s does not apply to --method %s, only to %s", flag, m, words.OneOf(takers))
	if flag == "ard" && m.config(&settings{}).GP != nil {
		return fmt.Errorf("%w; a one-layer kernel takes it as an argument, as in --kernel 'matern52(ard=off)'", err)
	}
	return err
}

func (s *settings) modelFlags(flags *pflag.FlagSet) {
	flags.Var(parsed(&s.Kernel, "NAME", gp.ParseKernel, cov.Names...), "kernel",
		words.OneOf(cov.Names)+"; one-layer methods also take sums, products and arguments, such as "+
			"'periodic(day, period=1y) * rbf(day, length~90d) + matern32(east, north, ard=off)'")
	var likelihoods []gp.Likelihood
	for _, name := range lik.Names() {
		l, _ := gp.ParseLikelihood(name) // which takes just these names
		likelihoods = append(likelihoods, l)
	}
	choiceFlag(flags, &s.Likelihood, "likelihood", "%s (default: follows the target)", likelihoods...)
	flags.Var(parsed(&s.Hidden, "WIDTHS", parseWidths), "hidden", "hidden layers of dgp and dgp-ep, such as 3 or 10,10, or none")
	flags.Var(count(&s.inducing), "inducing", "inducing points of dgp-ep, sgpr and svgp, or frequencies of vff")
}

func (s *settings) featureFlags(flags *pflag.FlagSet) {
	choiceFlag(flags, &s.Preset, "preset", "%s; paper is the model and training of Cutajar et al. (2016), unless other flags say otherwise",
		dgp.Auto, dgp.Paper)
	flags.Var(count(&s.Features), "features", "random features in each layer (to choose columns, see --ignore)")
	flags.Var(count(&s.Ensemble), "ensemble", "independently trained members of the predictive mixture")
	flags.Var(parsed(&s.Samples, "N", between(1, 1000)), "samples", "Monte Carlo samples for each row in training")
	choiceFlag(flags, &s.Omega, "omega", "how the frequencies Ω are treated: %s",
		dgp.OmegaPrior, dgp.OmegaLearned, dgp.OmegaResampled)
	flags.Var(parsed(&s.FreezeOmega, "N", parseFreeze), "freeze-omega", "steps before q(Ω) starts to move")
	flags.Var(parsed(&s.FreezeTheta, "N", parseFreeze), "freeze-theta", "steps before the kernel and noise parameters start to move")
	choiceFlag(flags, &s.Bias, "bias", "add a constant input to each layer: %s", dgp.On, dgp.Off)
	choiceFlag(flags, &s.FeedForward, "feed-forward", "give the inputs to every layer: %s", dgp.On, dgp.Off)
	choiceFlag(flags, &s.ARD, "ard", "a length scale for each input of a layer, not one for all: %s", dgp.On, dgp.Off)
	choiceFlag(flags, &s.LocalReparam, "local-reparam", "train by the local reparameterisation, not on samples of W: %s", dgp.On, dgp.Off)
}

func (s *settings) optimiserFlags(flags *pflag.FlagSet) {
	t := &s.Training
	flags.Var(count(&t.Steps), "steps", "steps of the optimiser")
	flags.Var(count(&t.Batch), "batch", "rows in a step, over all ranks")
	flags.Var(parsed(&t.LearningRate, "RATE", parseRate), "lr", "learning rate at the start")
	choiceFlag(flags, &t.Optimizer, "optimizer", "%s", svi.Adam, svi.SGD, svi.AdaGrad, svi.AdaDelta)
	choiceFlag(flags, &t.Schedule, "schedule", "course of the learning rate: %s", svi.Constant, svi.Cosine, svi.Linear)
}
