package gp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/data/svidata"
	"github.com/arcgp/arcgp/internal/model/inducing"
	"github.com/arcgp/arcgp/internal/model/lik"
	"github.com/arcgp/arcgp/svi"
)

// This file holds what SGPR, SVGP and VFF have in common.

func checkInducing(n int) error {
	if n < 0 {
		return fmt.Errorf("the number of inducing points or frequencies, %d, is negative", n)
	}
	return nil
}

// points returns up to size.Count inducing points that cover the data, as features
// and their parameters.
func (p *problem) points(ctx context.Context, size inducing.Size, theta []float64, nugget float64) (inducing.Points, []float64, error) {
	o, err := p.sample(ctx, size.Sample)
	if err != nil {
		return inducing.Points{}, nil, err
	}
	z, err := inducing.Centres(ctx, o.x, size.Count, p.training.Seed, p.training.Threads)
	if err != nil {
		return inducing.Points{}, nil, err
	}
	p.set("inducing", "%d", z.Rows)
	p.set("relative jitter", "%g", nugget)
	return inducing.Points{Kernel: p.fn, Count: z.Rows, Inputs: p.inputs, Nugget: nugget}, slices.Concat(theta, z.Data), nil
}

type pointsPosterior struct {
	*inducing.Posterior
	expansion func() (*inducing.Expansion, error) // computed at first use
}

func newPointsPosterior(q *inducing.Posterior) pointsPosterior {
	return pointsPosterior{q, sync.OnceValues(q.Expansion)}
}

func (q pointsPosterior) kernelParams() []float64 {
	theta, _ := q.Features.(inducing.Points).Split(q.Params)
	return theta
}

func (q pointsPosterior) save(f section) { q.PutPoints(f.a, f.prefix) }

func loadPoints(f section, h *header) (posterior, error) {
	q, err := inducing.GetPoints(f.a, f.prefix, h.fn, h.inputs, h.latents())
	return newPointsPosterior(q), err
}

// blocks visits the encoded rows without keeping them.
func (p *problem) blocks(ctx context.Context, visit func(x matrix, y []float64, r lik.Rows) error) error {
	var o observations
	return p.data.Scan(ctx, func(raw rows.Block[float64], _ int) error {
		p.encoder().encode(&o, &raw)
		return o.visit(ctx, visit)
	})
}

// collapse maximises Titsias' bound by L-BFGS, from the given parameters of the
// features and the log noise variance. If ctx ends it may still return a posterior.
//
// Unless it is nil, penalty returns a further loss and adds its gradient to grad.
func (p *problem) collapse(ctx context.Context, f inducing.Features, rows inducing.Rows, start []float64, logNoise float64,
	penalty func(grad, params []float64) float64,
) (*inducing.Posterior, lik.Likelihood, error) {
	lo, hi := f.Bounds()
	noiseLo, noiseHi := p.likelihood.Bounds()
	bound := inducing.NewCollapsed(f, rows, p.training.Threads)
	params := slices.Concat(start, []float64{logNoise})

	// Keeping the best posterior as the search goes saves a last pass over the
	// rows, for which a cancelled search could not wait.
	var q *inducing.Posterior
	var likelihood lik.Likelihood
	least := math.Inf(1)
	timed, cancel := p.within(ctx, 1)
	defer cancel()
	err := p.minimize(ctx, func(grad, params []float64) (float64, error) {
		loss, err := bound.Loss(timed, grad, params)
		if penalty != nil {
			loss += penalty(grad, params)
		}
		if err == nil && loss < least {
			q = bound.Posterior()
			likelihood = p.likelihood.New(params[len(start):])
			least = loss
		}
		return loss, err
	}, params, append(lo, noiseLo...), append(hi, noiseHi...), p.strides(f, start))
	if q == nil && timed.Err() != nil { // during the first evaluation
		likelihood = p.likelihood.New([]float64{logNoise})
		q, err = p.firstPosterior(ctx, f, bound, params)
	}
	if q != nil {
		p.jitter(q.Jitter)
	}
	return q, likelihood, err
}

// firstPosterior returns the posterior at params for a search that was stopped at once: that
// of all the rows if bound got so far, and else that of as many as take a moment.
func (p *problem) firstPosterior(ctx context.Context, f inducing.Features, bound *inducing.Collapsed, params []float64) (*inducing.Posterior, error) {
	const moment = 1e9 // multiply-adds
	if bound.Conditioned() {
		return bound.Posterior(), ctx.Err()
	}
	groups, size := f.Shape()
	m := float64(groups * size)
	n := max(int(moment/(m*(m+float64(p.inputs)+100))), inducing.FewestRows)
	o, err := p.sample(ctx, p.allowance.SampleRows(n, p.inputs, 4))
	if err != nil {
		return nil, err
	}
	bound.SetRows(o.visit)
	if err := bound.Condition(ctx, params); err != nil {
		return nil, err
	}
	p.noticeRows(len(o.y))
	return bound.Posterior(), ctx.Err()
}

// strides returns those of the kernel's parameters, which lead the features' if they are points.
func (p *problem) strides(f inducing.Features, params []float64) []float64 {
	if _, ok := f.(inducing.Points); !ok {
		return nil
	}
	return p.fn.Strides(params)
}

// slowPeriods returns the groups with the first split, so that each parameter moves
// at its stride. At the common rate, one step would put a period out of phase.
func slowPeriods(groups []svi.Group, strides []float64) []svi.Group {
	var split []svi.Group
	rest := groups[0]
	for i, stride := range strides {
		if stride == 1 {
			continue
		}
		before, own := rest, rest
		before.End = i
		own.Start, own.End = i, i+1
		own.RateFactor = stride / 10
		if before.Start < before.End {
			split = append(split, before)
		}
		split = append(split, own)
		rest.Start = i + 1
	}
	return slices.Concat(split, []svi.Group{rest}, groups[1:])
}

// naturalRate is the size of the first natural-gradient steps: q then stands for
// the last ten batches or so. It follows the run's schedule.
const naturalRate = 0.1

// ascend maximises the evidence lower bound on minibatches, from the given
// parameters of the features and the likelihood. c has its defaults filled in.
// If ctx ends it may still return a posterior.
func (p *problem) ascend(ctx context.Context, f inducing.Features, start, likelihood []float64, c svi.Config) (*inducing.Posterior, lik.Likelihood, error) {
	data, err := svidata.Encode(ctx, p.data, p.encoder().encoding(p.noisy))
	if err != nil {
		return nil, nil, err
	}
	bound := inducing.NewStochastic(f, p.likelihood, p.latents(), c.Threads)
	run := bound.Problem(start, likelihood, naturalRate/c.LearningRate)
	groups, size := f.Shape()
	if !p.format1 {
		run.Groups = slowPeriods(run.Groups, p.strides(f, start))
		bound.PartRows = inducing.PartRows(groups*size, p.latents(), p.inputs)
		bound.Stop = ctx.Err
		bound.Deadline = p.deadline(1)
	}
	run.Name = p.name
	run.Settings = fmt.Sprintf("%s kernel, %s likelihood, %d×%d inducing variables", p.kernel, p.likelihood, groups, size)

	result, notice, err := inducing.Train(ctx, data, run, inducing.Remaining(c, time.Since(p.start)))
	if err != nil && (result.Steps == 0 || !errors.Is(err, ctx.Err())) {
		return nil, nil, err
	}
	q, l, posteriorErr := bound.Posterior(run.Params)
	if posteriorErr != nil {
		return nil, l, cmp.Or(err, posteriorErr)
	}
	if notice != "" {
		p.notice("%s", notice)
	}
	p.steps = result.Steps
	p.jitter(q.Jitter)
	p.set("batch", "%d", min(c.Batch, p.rows))
	return q, l, err
}
