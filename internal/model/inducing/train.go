package inducing

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

	"github.com/arcgp/arcgp/svi"
)

// Defaults returns c with its zero fields taken from the arguments, and a step
// size that falls along a cosine. A time budget alone leaves the steps unbounded.
func Defaults(c svi.Config, batch, steps int, rate float64) svi.Config {
	if c.Optimizer == svi.AdaDelta {
		rate = 1
	}
	if c.Time == 0 {
		c.Steps = cmp.Or(c.Steps, steps)
	}
	c.Batch = cmp.Or(c.Batch, batch)
	c.LearningRate = cmp.Or(c.LearningRate, rate)
	c.Schedule = cmp.Or(c.Schedule, svi.Cosine)
	return c
}

// Steps returns the number of steps in so many epochs of n rows, but from least to most.
func Steps(n, batch, epochs, least, most int) int {
	return int(min(max(float64(epochs)*float64(n)/float64(batch), float64(least)), float64(most)))
}

// Remaining takes the time spent on setting up out of c's budget.
func Remaining(c svi.Config, spent time.Duration) svi.Config {
	if c.Time > 0 {
		c.Time = max(c.Time-spent, 1)
	}
	return c
}

// A run has settled if its loss fell by less than settledFall, in nats for each
// row, after settledFraction of its budget. One of fewer than settledSteps, over
// which svi smooths the loss, cannot show that it has.
const settledFraction, settledFall, settledSteps = 0.75, 0.05, 100

// Train is [svi.Train], and also returns a notice if the loss had not settled.
func Train(ctx context.Context, data *svi.Set[float64], p svi.Problem[float64], c svi.Config) (r svi.Result, notice string, err error) {
	earlier := math.NaN() // the loss at settledFraction
	forward := c.Progress
	c.Progress = func(at svi.Progress) {
		if at.Fraction <= settledFraction || math.IsNaN(earlier) {
			earlier = at.Loss
		}
		if forward != nil {
			forward(at)
		}
	}
	r, err = svi.Train(ctx, data, p, c)
	if err != nil || r.Steps < settledSteps || earlier-r.Loss > settledFall {
		notice = fmt.Sprintf("training had not converged when it was stopped after %d steps", r.Steps)
	}
	return r, notice, err
}
