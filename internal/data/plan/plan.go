// Package plan keeps the decisions of a fit in its checkpoint. A fit that resumes thus
// finds its runs again even if the defaults or the budgets have changed since, or if the
// clock or another processor would decide otherwise.
package plan

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/data/svidata"
	"github.com/arcgp/arcgp/internal/words/fault"
	"github.com/arcgp/arcgp/svi"
)

// A Plan is the decisions of one fit, by name. A nil Plan keeps none.
type Plan struct {
	Fit       string                     `json:"fit"` // the data and settings that it is for
	Decisions map[string]json.RawMessage `json:"decisions"`

	checkpoint *svi.Checkpoint
}

// Open returns the plan that rank 0's checkpoint holds for a fit of data with the given
// settings, or else an empty one. It is collective.
func Open(ctx context.Context, data *rows.Source, c svi.Config, settings string) (*Plan, error) {
	digest, err := data.Digest(ctx)
	if err != nil {
		return nil, err
	}
	fit := fmt.Sprintf("data %x, seed %d, steps %d, batch %d, rate %v, %v, %v, timed %t, %s",
		digest, c.Seed, c.Steps, c.Batch, c.LearningRate, c.Optimizer, c.Schedule, c.Time > 0, settings)
	var saved json.RawMessage
	if data.Rank() == 0 {
		_, err = svidata.Plan(c.Checkpoint, &saved)
	}
	if err := data.Agree(err); err != nil {
		return nil, err
	}
	saved, err = data.BroadcastBytes(saved)
	if err != nil {
		return nil, err
	}

	// The runs of another fit's plan are refused when they are met.
	p := &Plan{checkpoint: c.Checkpoint}
	if json.Unmarshal(saved, p) != nil || p.Fit != fit || p.Decisions == nil {
		p.Fit = fit
		p.Decisions = map[string]json.RawMessage{}
	}
	return p, svidata.SetPlan(c.Checkpoint, p)
}

// Has reports whether the decision of the given name has been made.
func (p *Plan) Has(name string) bool { return p != nil && p.Decisions[name] != nil }

// Kept reports whether a checkpoint keeps the decisions.
func (p *Plan) Kept() bool { return p != nil && p.checkpoint != nil }

// Decide returns the plan's decision of the given name. If there is none yet, it
// records and returns the proposal.
func Decide[T any](p *Plan, name string, proposal T) (decision T, err error) {
	if p.Has(name) {
		if err := json.Unmarshal(p.Decisions[name], &decision); err != nil {
			return decision, fmt.Errorf("%w: %s: %w", ErrDamaged, name, err)
		}
		return decision, nil
	}
	if !p.Kept() {
		return proposal, nil
	}
	p.Decisions[name], err = json.Marshal(proposal)
	if err != nil {
		return decision, err
	}
	return proposal, svidata.SetPlan(p.checkpoint, p)
}

// ErrDamaged is the error for a decision that its fit cannot have made.
var ErrDamaged = fault.Mark(fault.ErrDamaged, errors.New("the checkpoint's plan does not suit its fit"))

// Format1 reports whether rank 0's checkpoint is of format 1, which has runs but no
// plan, and must not be given one. It is collective.
func Format1(data *rows.Source, c *svi.Checkpoint) (bool, error) {
	if err := data.Err(); err != nil {
		return false, err
	}
	flag := []float64{0}
	if svidata.Unplanned(c) {
		flag[0] = 1
	}
	err := data.Broadcast(flag, 0)
	return flag[0] == 1, err
}

// Dense returns data as a method that reads every input takes it, with the plan for the
// given settings. That is nil if the checkpoint is of format 1. It is collective.
func Dense(ctx context.Context, data *rows.Source, c svi.Config, settings string) (*rows.Source, *Plan, error) {
	old, err := Format1(data, c.Checkpoint)
	if old || err != nil {
		return data.Densified(), nil, err
	}
	data = data.Expanded()
	p, err := Open(ctx, data, c, settings)
	return data, p, err
}
