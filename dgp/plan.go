package dgp

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/arcgp/arcgp/dgp/internal/encoder"
	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/data/svidata"
	"github.com/arcgp/arcgp/internal/modelfile"
	"github.com/arcgp/arcgp/svi"
)

// A plan is the decisions of one fit, by name. The checkpoint holds it, so a fit
// that resumes finds its runs again even if the defaults have changed since, or
// another processor would round a held-out loss otherwise.
type plan struct {
	Fit       string                     `json:"fit"` // the data and settings that it is for
	Decisions map[string]json.RawMessage `json:"decisions"`

	checkpoint *svi.Checkpoint
}

// openPlan returns the plan that rank 0's checkpoint holds for a fit of data with
// the given settings, or else an empty one.
func openPlan(ctx context.Context, data *rows.Source, c svi.Config, settings string) (*plan, error) {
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
	if saved, err = broadcastBytes(data, saved); err != nil {
		return nil, err
	}

	// The runs of another fit's plan are refused when they are met.
	p := &plan{checkpoint: c.Checkpoint}
	if json.Unmarshal(saved, p) != nil || p.Fit != fit || p.Decisions == nil {
		p.Fit = fit
		p.Decisions = map[string]json.RawMessage{}
	}
	return p, svidata.SetPlan(c.Checkpoint, p)
}

// broadcastBytes returns rank 0's bytes on every rank.
func broadcastBytes(data *rows.Source, b []byte) ([]byte, error) {
	if data.Ranks() == 1 {
		return b, nil
	}
	length := []float64{float64(len(b))}
	if err := data.Broadcast(length, 0); err != nil {
		return nil, err
	}
	message := make([]float64, int(length[0]))
	for i, v := range b {
		message[i] = float64(v)
	}
	err := data.Broadcast(message, 0)
	b = make([]byte, len(message))
	for i, v := range message {
		b[i] = byte(v)
	}
	return b, err
}

// decide returns the plan's decision of the given name. If there is none yet, it
// records and returns the proposal.
func decide[T any](p *plan, name string, proposal T) (decision T, err error) {
	if saved, ok := p.Decisions[name]; ok {
		if err := json.Unmarshal(saved, &decision); err != nil {
			return decision, fmt.Errorf("the checkpoint's plan is damaged: %s: %w", name, err)
		}
		return decision, nil
	}
	if p.checkpoint == nil {
		return proposal, nil
	}
	if p.Decisions[name], err = json.Marshal(proposal); err != nil {
		return decision, err
	}
	return proposal, svidata.SetPlan(p.checkpoint, p)
}

// decideEncoder is decide for an encoder, which goes in as a model file holds it.
func decideEncoder(p *plan, proposal *encoder.Encoder) (*encoder.Encoder, error) {
	const name = "encoder"
	if _, saved := p.Decisions[name]; !saved && p.checkpoint == nil {
		return proposal, nil
	}
	var file bytes.Buffer
	archive := modelfile.New(name)
	if err := errors.Join(proposal.Put(archive), archive.Write(&file)); err != nil {
		return nil, err
	}
	decision, err := decide(p, name, file.Bytes())
	if err != nil {
		return nil, err
	}
	if archive, err = modelfile.Read(bytes.NewReader(decision)); err != nil {
		return nil, err
	}
	return encoder.Get(archive, proposal.Len())
}

// resumesV1 reports whether rank 0's checkpoint is of format 1, which has runs but
// no plan.
func resumesV1(data *rows.Source, c *svi.Checkpoint) (bool, error) {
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

var errDamagedPlan = errors.New("the checkpoint's plan does not suit its fit")
