package gp

import (
	"cmp"
	"context"

	"github.com/arcgp/arcgp/internal/num/lbfgs"
)

// defaultSteps is the budget of L-BFGS. Most fits converge in under 50.
const defaultSteps = 200

// minimize moves x, within lo and hi, to the minimum of a loss summed over all rows.
func (p *problem) minimize(ctx context.Context, f lbfgs.Objective, x, lo, hi, strides []float64) error {
	s := lbfgs.Settings{Lower: lo, Upper: hi, Strides: strides, Steps: defaultSteps, Tolerance: tolerance(p.rows), Deadline: p.deadline(1)}
	return p.search(ctx, f, x, s, p.rows)
}

// tolerance returns a gain in log evidence, for n rows, that no prediction would show.
func tolerance(n int) float64 { return 1e-3 + 1e-5*float64(n) }

// search runs L-BFGS on a loss over n rows, with progress and notices.
func (p *problem) search(ctx context.Context, f lbfgs.Objective, x []float64, s lbfgs.Settings, n int) error {
	if p.training.Checkpoint != nil {
		p.notice("method %s writes no checkpoints", p.report.Method)
	}
	s.Steps = cmp.Or(p.training.Steps, s.Steps)
	s.Progress = func(step int, loss float64) {
		// Few searches use their budget, so expect about ten more steps.
		p.progress(p.name, step, float64(step)/float64(min(s.Steps, step+10)), loss/float64(n))
	}
	result, err := lbfgs.Minimize(ctx, f, x, s)
	p.steps += result.Steps
	if err == nil {
		p.progress(p.name, result.Steps, 1, result.Loss/float64(n))
	}
	if !result.Converged {
		p.notice("the hyperparameters had not converged when L-BFGS was stopped after %d steps", result.Steps)
	} else if result.Stuck && !p.searched {
		p.notice("L-BFGS could take no step, so the hyperparameters are still at their starting values")
	}
	return err
}
