package gp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/model/dense"
	"github.com/arcgp/arcgp/internal/model/lik"
	"github.com/arcgp/arcgp/internal/sys/memlimit"
)

// This file holds what Exact, Laplace, EP and VI have in common: one site for each row.

// denseCost returns that of factorising among so many n×n matrices. Each of the other
// targets keeps one more, and its rows.
func denseCost(s shape, matrices float64) rows.Cost {
	n, inputs, others := float64(s.rows), float64(s.inputs), float64(s.others)
	return rows.Cost{
		Bytes: denseBytes(s, matrices) + 8*others*n*(n+inputs),
		Least: (others + 1) * n * n * (n/6 + inputs/2),
	}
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
type siteSolver func(observations) (evidence, func() outcome)

// fitSites learns h, for a method whose posterior has one site for each row.
func (p *problem) fitSites(ctx context.Context, h *hyperparameters, solver siteSolver) (*part, error) {
	o, err := p.distinctSample(ctx, p.rows)
	if err != nil {
		return nil, err
	}
	learning, differ := p.forLearning(o)
	best, stopped := p.learnSites(ctx, h, solver, learning)
	if best == nil {
		return nil, stopped
	}
	if differ && stopped == nil {
		best, stopped = p.countInFull(ctx, h, solver, o, best)
		if best == nil {
			return nil, stopped
		}
	}
	if !best.converged {
		p.notice("the %s iteration had not converged at the final hyperparameters, so the posterior is inexact", p.report.Method)
	}
	releaseMatrices(p.rows)
	timed, cancel := p.within(ctx, 1)
	defer cancel()
	q, err := dense.NewPosteriorBy(timed, h.fn, h.theta(), o.x, best.sites, p.training.Threads)
	if err != nil {
		return nil, errors.Join(stopped, err)
	}
	p.jitter(best.jitter + q.Jitter)
	if p.likelihood.Conjugate && !p.weighted {
		p.checkResiduals(best.sites)
	}
	return p.newPart(sitePosterior{q, o.rows}, h.likelihood()), stopped
}

// countInFull returns the outcome at h for rows whose weights the search discounted. If
// it is cut short, the search's outcome has to do.
func (p *problem) countInFull(ctx context.Context, h *hyperparameters, solver siteSolver, o observations, discounted *outcome) (*outcome, error) {
	releaseMatrices(p.rows)
	e, latest := solver(o)
	last, cancel := p.inOvertime(ctx)
	defer cancel()
	_, err := e(last, make([]float64, len(h.values)), h.values)
	full := latest()
	switch {
	case err != nil && last.Err() == nil:
		return nil, err
	case full.sites.Alpha != nil:
		return &full, ctx.Err()
	}
	p.notice("the fit was stopped before the weights had been counted in full")
	return discounted, ctx.Err()
}

// checkResiduals gives a notice if some rows of a regression are far further from the
// mean than the rest, and than the noise allows.
func (p *problem) checkResiduals(s dense.Sites) {
	const beyondNoise, beyondMedian = 3.5, 10
	saidAlready := func(notice string) bool {
		return strings.HasPrefix(notice, p.prefix) && strings.HasSuffix(notice, wildAdvice)
	}
	if slices.ContainsFunc(p.report.Notices, saidAlready) {
		return
	}
	sizes := make([]float64, len(s.Alpha)) // in noise sds
	for i, a := range s.Alpha {
		sizes[i] = math.Abs(a) / math.Sqrt(s.Precision[i])
	}
	slices.Sort(sizes)
	median, worst := sizes[len(sizes)/2], sizes[len(sizes)-1]
	if worst > max(beyondNoise, beyondMedian*median) {
		p.notice("some targets lie up to %.0f noise sds from the fit, far more than the rest; %s", worst, wildAdvice)
	}
}

// learnSites moves h to the best point that it finds, and returns the outcome
// there. Keeping that spares a cancelled fit another round of inference.
func (p *problem) learnSites(ctx context.Context, h *hyperparameters, solver siteSolver, o observations) (*outcome, error) {
	e, latest := solver(o)
	timed, cancel := p.within(ctx, 1)
	defer cancel()
	first, cancelFirst := p.inOvertime(ctx)
	defer cancelFirst()
	var best *outcome
	strength := p.pullStrength(len(o.y))
	loss := h.loss(first, e, strength)
	least := math.Inf(1)
	err := p.minimize(ctx, func(grad, params []float64) (float64, error) {
		value, err := loss(grad, params)
		loss = h.loss(timed, e, strength) // only the first evaluation may overrun
		if err == nil && value < least && !math.IsNaN(floats.Sum(grad)) {
			best = new(latest())
			least = value
		}
		return value, err
	}, h.values, h.lo, h.hi, p.firstStrides(h))
	if best != nil || first.Err() == nil {
		return best, err
	}
	// The first evaluation was cut short, but may have got as far as a posterior.
	if partial := latest(); partial.sites.Alpha != nil {
		return &partial, ctx.Err()
	}
	return nil, cmp.Or(ctx.Err(), p.outOfTime())
}

// A sitePosterior is the posterior of Exact, Laplace, EP and VI.
type sitePosterior struct {
	*dense.Posterior
	rows lik.Rows
}

func (q sitePosterior) kernelParams() []float64 { return q.Theta }

func (q sitePosterior) save(f section) {
	f.put("theta", q.Theta)
	f.putTraining(q.X, q.rows)
	f.put("alpha", q.Alpha)
	f.put("precision", q.Precision)
}

func loadSites(f section, h *header) (posterior, error) {
	fn := h.fn
	theta, thetaErr := f.theta(fn)
	x, rows, xErr := f.training(h.inputs)
	alpha, alphaErr := f.get("alpha", x.Rows)
	precision, precisionErr := f.get("precision", x.Rows)
	memoryErr := fitsIn(2*memlimit.Default(), denseBytes(h.shape, 2), h.rows)
	if err := cmp.Or(thetaErr, xErr, alphaErr, precisionErr, memoryErr); err != nil {
		return nil, err
	}
	if h.likelihood.Conjugate && slices.Min(precision) <= 0 {
		return nil, fmt.Errorf("%sprecision: the noise's covariance is not positive definite", f.prefix)
	}
	q, err := dense.NewPosterior(fn, theta, x, dense.Sites{Alpha: alpha, Precision: precision}, 0)
	return sitePosterior{q, rows}, err
}

// releaseMatrices collects the garbage if dead n×n matrices are a large part of
// it, so that the next ones take their place and not as much again.
func releaseMatrices(n int) {
	if n > 2*pilotRows {
		runtime.GC()
	}
}
