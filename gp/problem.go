package gp

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/data/scale"
	"github.com/arcgp/arcgp/internal/model/lik"
	"github.com/arcgp/arcgp/internal/words/fault"
	"github.com/arcgp/arcgp/svi"
)

// A problem is the task of fitting one target, and a method's way to report on it.
type problem struct {
	*header
	data     *rows.Source
	training svi.Config // Time is this target's share
	memory   int64
	name     string // of the run, in progress and checkpoints
	steps    int    // taken so far; the method keeps it up to date

	noiseFloor float64 // of the variance, if the method raises it
	copyNoise  float64 // the sd among rows that lie apart, once looseCopies needs it
	searched   bool    // an earlier search found the start, which may leave no step to take

	target int
	y      *scale.Columns
	report *Report
	prefix string // of notices and settings
	start  time.Time

	budget   time.Duration // of the whole fit
	overtime time.Duration // this target's share of what is left of it
}

func newProblem(m *Model, data *rows.Source, c Config, target int, spent time.Duration) (*problem, error) {
	h, err := m.bind(m.y, target)
	if err != nil {
		return nil, err
	}
	h.rows, _, _ = data.Dims()
	p := &problem{
		header: h, data: data, training: c.Training, memory: c.Memory, name: m.prefix(target) + m.report.Method,
		target: target, y: m.y, report: &m.report, prefix: m.prefix(target), start: time.Now(),
	}
	if c.Training.Time > 0 {
		left := time.Duration(m.report.Targets - target)
		p.training.Time = max((c.Training.Time-spent)/left, 1)
		p.budget = c.Training.Time
		p.overtime = max(rows.Overtime-max(spent-c.Training.Time, 0), 0) / left
	}
	return p, nil
}

// prefix returns what starts the notices, settings and parameters of a target.
func (m *Model) prefix(target int) string {
	if m.report.Targets == 1 {
		return ""
	}
	return fmt.Sprintf("target %d: ", target+1)
}

// sample returns n rows at random, or all if there are no more, encoded.
func (p *problem) sample(ctx context.Context, n int) (observations, error) {
	return p.encoder().collect(ctx, p.data.Subset(n, p.training.Seed))
}

func (p *problem) encoder() encoder { return encoder{p.header, p.y, p.target} }

// deadline returns when the given share of the time budget is spent, or the
// zero time if there is no budget.
func (p *problem) deadline(share float64) time.Time {
	if p.training.Time == 0 {
		return time.Time{}
	}
	return p.start.Add(time.Duration(share * float64(p.training.Time)))
}

// within returns a context that also ends at the deadline for the given share.
func (p *problem) within(ctx context.Context, share float64) (context.Context, context.CancelFunc) {
	if p.training.Time == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithDeadline(ctx, p.deadline(share))
}

// inOvertime returns a context for the work without which there is no model.
func (p *problem) inOvertime(ctx context.Context) (context.Context, context.CancelFunc) {
	if p.training.Time == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithDeadline(ctx, p.deadline(1).Add(p.overtime))
}

// outOfTime returns the refusal of a method whose overtime has passed too.
func (p *problem) outOfTime() error {
	return fault.OverTime(0, p.budget, "method %s did not finish one factorisation of %d rows within %s, which is %v; allow more, or use the method svgp",
		p.report.Method, p.rows, fault.Time, p.budget)
}

func passed(deadline time.Time) bool { return !deadline.IsZero() && time.Now().After(deadline) }

// progress reports a step of a stage that is the given fraction done.
func (p *problem) progress(stage string, step int, fraction, loss float64) {
	if p.training.Progress == nil {
		return
	}
	elapsed := time.Since(p.start)
	if p.training.Time > 0 {
		fraction = max(fraction, float64(elapsed)/float64(p.training.Time))
	}
	p.training.Progress(svi.Progress{Stage: stage, Step: step, Fraction: min(fraction, 1), Loss: loss, Elapsed: elapsed})
}

func (p *problem) notice(format string, args ...any) {
	if text := p.prefix + fmt.Sprintf(format, args...); !slices.Contains(p.report.Notices, text) {
		p.report.Notices = append(p.report.Notices, text)
	}
}

// noticeRows reports a posterior that has seen only n of the rows.
func (p *problem) noticeRows(n int) {
	if n < p.rows {
		p.notice("there was no time for all %d rows, so the model rests on %d of them", p.rows, n)
	}
}

// jitter reports what was added to a diagonal, if anything.
func (p *problem) jitter(amount float64) {
	if amount > 0 {
		p.notice("the covariance matrix was nearly singular, so jitter of %.1e (in standardised units) was added to its diagonal", amount)
	}
}

// set records a setting, chosen or learned.
func (p *problem) set(key, format string, args ...any) {
	p.report.Settings[p.prefix+key] = fmt.Sprintf(format, args...)
}

// newPart returns the part for q, and records the parameters that it was learned with.
func (p *problem) newPart(q posterior, l lik.Likelihood) *part {
	theta := q.kernelParams()
	p.record(p.fn.Parameters(theta), l)
	return &part{posterior: q, likelihood: l, fn: p.fn, theta: theta, relevance: p.fn.Relevance(theta)}
}
