package gp

import (
	"cmp"
	"context"
	"errors"
	"math"
	"runtime"

	"gonum.org/v1/gonum/floats"

	"github.com/arcgp/arcgp/internal/model/cov"
	"github.com/arcgp/arcgp/internal/model/dense"
	"github.com/arcgp/arcgp/internal/model/lik"
	"github.com/arcgp/arcgp/internal/sys/memlimit"
)

// Exact is GP regression without approximation, by Cholesky factorisation. It
// takes the Gaussian likelihood, and suits up to some thousands of rows: n of
// them need 16·n² bytes. The default kernel is Matern52.
type Exact struct{ _ [0]func() }

// String returns "exact".
func (Exact) String() string { return "exact" }

func (Exact) defaultKernel() Kernel                        { return Matern52() }
func (Exact) accepts(_ cov.Spec, l *lik.Family) error      { return require(l, conjugate) }
func (Exact) bytes(s shape) float64                        { return denseBytes(s, 2) }
func (Exact) load(f section, h *header) (posterior, error) { return loadSites(f, h) }

func (Exact) fit(ctx context.Context, p *problem) (*part, error) {
	h, err := p.initial(ctx)
	if err != nil {
		return nil, err
	}
	return p.fitSites(ctx, h, func(x matrix, y []float64) (evidence, func() outcome) {
		r := dense.NewRegression(h.fn, x, y, p.training.Threads)
		return r.Evidence, func() outcome { return outcome{sites: r.Sites(), jitter: r.Jitter(), converged: true} }
	})
}

// denseBytes returns the memory for some n×n matrices and what goes with them.
func denseBytes(s shape, matrices float64) float64 {
	n := float64(s.rows)
	return 8 * n * (matrices*n + 8*float64(s.inputs) + 100)
}

// An outcome is what one evaluation of the evidence inferred.
type outcome struct {
	sites     dense.Sites
	jitter    float64
	converged bool
}

// A siteSolver returns an evidence for the given rows, and a function that
// gives the outcome of its latest evaluation.
type siteSolver func(x matrix, y []float64) (evidence, func() outcome)

// fitSites learns h, for a method whose posterior has one site for each row.
func (p *problem) fitSites(ctx context.Context, h *hyperparameters, solver siteSolver) (*part, error) {
	x, y, err := p.sample(ctx, p.rows)
	if err != nil {
		return nil, err
	}
	best, stopped := p.learnSites(ctx, h, solver, x, y)
	if best == nil {
		return nil, stopped
	}
	if !best.converged {
		p.notice("the %s iteration had not converged at the final hyperparameters, so the posterior is inexact", p.report.Method)
	}
	releaseMatrices(p.rows)
	q, err := dense.NewPosterior(h.fn, h.theta(), x, best.sites, p.training.Threads)
	if err != nil {
		return nil, errors.Join(stopped, err)
	}
	p.jitter(best.jitter + q.Jitter)
	return p.newPart(sitePosterior{q}, h.fn, h.theta(), h.likelihood()), stopped
}

// learnSites moves h to the best point that it finds, and returns the outcome
// there. Keeping that spares a cancelled fit another round of inference.
func (p *problem) learnSites(ctx context.Context, h *hyperparameters, solver siteSolver, x matrix, y []float64) (*outcome, error) {
	e, latest := solver(x, y)
	timed, cancel := p.within(ctx, 1)
	defer cancel()
	var best *outcome
	repeats := copies(x, y)
	loss, least := h.loss(ctx, e, repeats), math.Inf(1)
	err := p.minimize(ctx, func(grad, params []float64) (float64, error) {
		value, err := loss(grad, params)
		loss = h.loss(timed, e, repeats) // only the first evaluation must finish
		if err == nil && value < least && !math.IsNaN(floats.Sum(grad)) {
			best, least = new(latest()), value
		}
		return value, err
	}, h.values, h.lo, h.hi)
	return best, err
}

// A sitePosterior is the posterior of Exact, Laplace, EP and VI.
type sitePosterior struct{ *dense.Posterior }

func (q sitePosterior) save(f section) {
	f.put("theta", q.Theta)
	f.putMatrix("x", q.X)
	f.put("alpha", q.Alpha)
	f.put("precision", q.Precision)
}

func loadSites(f section, h *header) (posterior, error) {
	fn := h.function()
	theta, thetaErr := f.theta(fn)
	x, xErr := f.matrix("x", h.rows, h.inputs)
	alpha, alphaErr := f.get("alpha", h.rows)
	precision, precisionErr := f.get("precision", h.rows)
	if err := cmp.Or(thetaErr, xErr, alphaErr, precisionErr, fitsIn(2*memlimit.Default(), denseBytes(h.shape, 2), h.rows)); err != nil {
		return nil, err
	}
	q, err := dense.NewPosterior(fn, theta, x, dense.Sites{Alpha: alpha, Precision: precision}, 0)
	return sitePosterior{q}, err
}

// releaseMatrices collects the garbage if dead n×n matrices are a large part of
// it, so that the next ones take their place and not as much again.
func releaseMatrices(n int) {
	if n > 2*pilotRows {
		runtime.GC()
	}
}
