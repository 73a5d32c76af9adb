package gp

import (
	"context"
	"fmt"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/data/plan"
	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/data/scale"
	"github.com/arcgp/arcgp/internal/model"
	"github.com/arcgp/arcgp/internal/model/cov"
	"github.com/arcgp/arcgp/internal/model/lik"
)

// A Method is a way to infer the posterior. Only this package's types implement it.
type Method interface {
	// String returns the method's name in lower case.
	String() string

	defaultKernel() Kernel

	// accepts returns nil, or why the method cannot serve this model.
	accepts(k cov.Spec, l *lik.Family) error

	// cost estimates that of a fit, once its defaults are sized for s.allowance.
	cost(s shape) rows.Cost

	// fit learns one target. If ctx ends, it returns ctx's error with the part
	// so far, which may be nil.
	fit(ctx context.Context, p *problem) (*part, error)

	// load reads and validates what the method's posterior saved.
	load(f section, h *header) (posterior, error)
}

// A distributedMethod can train on rows that several processes share.
type distributedMethod interface{ distributed() }

// An unweightedMethod cannot weigh its rows.
type unweightedMethod interface{ unweighted() }

// methods lists every method, with its default settings.
var methods = []Method{Exact{}, CG{}, Laplace{}, EP{}, VI{}, SGPR{}, SVGP{}, VFF{}}

// A shape is what the cost of a fit follows from. classes is 0 for regression.
type shape struct {
	rows, inputs, classes int
	weighted, noisy       bool // the rows have weights, and known noise

	// These are zero in a model from a file.
	others    int // targets beside the one that is being fitted
	functions int // latent ones for each target
	batch     int // as the user set it, or 0
	allowance rows.Allowance
}

// A header is what the targets of a model have in common.
type header struct {
	shape
	kernel     cov.Spec
	likelihood *lik.Family
	x          *scale.Columns
	logs       rows.Logs   // x and the targets' units describe the logarithms of these
	columns    []cov.Input // nil in a model from a file that has none
	format1    bool        // the fit resumes a checkpoint of format 1
	plan       *plan.Plan  // nil then, and once the fit is over

	// These are for one target, as are then rows and likelihood; see bind.
	table cov.Table
	fn    *cov.Function
}

// measured reports whether the targets are numbers with a unit, and not classes or counts.
func (h *header) measured() bool { return h.likelihood.Targets == lik.Numbers }

// latents returns the number of latent functions behind one target.
func (h *header) latents() int { return h.likelihood.Latents(h.classes) }

type matrix = blas.Matrix[float64]

// A posterior is what a method learned about the latent functions of one target.
type posterior interface {
	model.Posterior
	save(f section)

	// kernelParams returns θ, or nil if the kernel is not a cov.Function.
	kernelParams() []float64
}

// A part is the fitted model of one target.
type part struct {
	posterior
	likelihood lik.Likelihood
	fn         *cov.Function
	theta      []float64
	relevance  []float64 // by input, or nil
}

// require returns an error unless the likelihood has the trait.
func require(l *lik.Family, trait func(*lik.Family) bool) error {
	if err := l.Require(trait); err != nil {
		return fmt.Errorf("it %w", err)
	}
	return nil
}

func conjugate(l *lik.Family) bool { return l.Conjugate }
