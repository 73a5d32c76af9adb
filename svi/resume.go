package svi

import (
	"context"
	"fmt"
	"math"
	"reflect"
	"time"
)

// An identity is what must not change between a run and its resumption. The
// length of a time budget may, since a model shares out the time that is left.
type identity struct {
	Ranks     int     `json:"ranks"`
	Data      uint64  `json:"data,string"`
	Seed      uint64  `json:"seed,string"`
	Batch     int     `json:"batch"`
	Steps     int     `json:"steps"`
	Timed     bool    `json:"timed"`
	Rate      float64 `json:"rate"`
	Schedule  string  `json:"schedule"`
	Optimizer string  `json:"optimizer"`
	Type      string  `json:"type"`
	Params    int     `json:"params"`
	Groups    string  `json:"groups"`
	Settings  string  `json:"settings"`
}

func (r *run[T]) identity() identity {
	c := &r.config
	id := identity{
		Ranks: r.source.Ranks(), Data: r.data.Digest(), Seed: c.Seed, Batch: c.Batch, Steps: c.Steps,
		Timed: c.Time > 0, Rate: c.LearningRate, Schedule: c.Schedule.String(), Optimizer: c.Optimizer.String(),
		Type: reflect.TypeFor[T]().Name(), Params: len(r.params), Settings: r.problem.Settings,
	}
	for _, g := range r.problem.Groups {
		id.Groups += fmt.Sprintf("[%d:%d %d %v %v]", g.Start, g.End, g.FrozenSteps, g.RateFactor, g.Optimizer)
	}
	return id
}

// differsFrom describes how a saved identity differs from the current one, if it does.
func (id identity) differsFrom(now identity) string {
	for _, f := range []struct {
		name     string
		was, now any
	}{
		{"a process count of", id.Ranks, now.Ranks},
		{"seed", id.Seed, now.Seed},
		{"batch size", id.Batch, now.Batch},
		{"a step budget of", id.Steps, now.Steps},
		{"learning rate", id.Rate, now.Rate},
		{"schedule", id.Schedule, now.Schedule},
		{"optimizer", id.Optimizer, now.Optimizer},
	} {
		if f.was != f.now {
			return fmt.Sprintf("%s %v, not %v", f.name, f.was, f.now)
		}
	}
	switch {
	case id.Data != now.Data:
		return "other data"
	case id.Timed && !now.Timed:
		return "a time budget"
	case !id.Timed && now.Timed:
		return "no time budget"
	case id != now:
		return otherModel
	}
	return ""
}

const otherModel = "another model"

// save writes the run to its checkpoint, on rank 0.
func (r *run[T]) save() error {
	r.savedAt = r.Elapsed
	// A run that is diverging fails at its next step; the last good save stays.
	if r.config.Checkpoint == nil || r.source.Rank() != 0 || r.Step == 0 || !r.finite() {
		return nil
	}
	return store(r.config.Checkpoint, record{r.problem.Name, r.identity(), r.position}, r.state())
}

// resume takes up the state that rank 0's checkpoint holds for the run, if any.
func (r *run[T]) resume(ctx context.Context) error {
	source := r.source
	var (
		saved  position
		arrays [][]T
		err    error
	)
	if r.config.Checkpoint != nil && source.Rank() == 0 {
		saved, arrays, err = fetch[T](r.config.Checkpoint, r.problem.Name, r.identity())
	}
	if err := source.Agree(err); err != nil {
		return err
	}
	saved, arrays, err = r.broadcast(saved, arrays)
	if err != nil || arrays == nil {
		return err
	}
	if err := r.recognise(ctx, saved.FirstLoss); err != nil {
		return err
	}
	for i, values := range arrays {
		copy(r.state()[i], values)
	}
	r.position = saved
	r.savedAt = saved.Elapsed
	return nil
}

// broadcast returns rank 0's saved state on every rank.
func (r *run[T]) broadcast(p position, arrays [][]T) (position, [][]T, error) {
	source := r.source
	if source.Ranks() == 1 {
		return p, arrays, nil
	}
	head := []float64{float64(len(arrays)), float64(p.Step), float64(p.Elapsed), p.Loss, p.FirstLoss, p.Fraction}
	if err := source.Broadcast(head, 0); err != nil {
		return p, nil, err
	}
	p = position{Step: int(head[1]), Elapsed: time.Duration(head[2]), Loss: head[3], FirstLoss: head[4], Fraction: head[5]}
	values := r.message[messageHeader:]
	for i := range int(head[0]) {
		if source.Rank() != 0 {
			arrays = append(arrays, make([]T, len(values)))
		}
		convert(values, arrays[i])
		if err := source.Broadcast(values, 0); err != nil {
			return p, nil, err
		}
		convert(arrays[i], values)
	}
	return p, arrays, nil
}

// recognise repeats the first step, to catch a change in the objective or in its
// starting point that no setting shows. Another processor may round otherwise.
func (r *run[T]) recognise(ctx context.Context, firstLoss float64) error {
	const tolerance = 1e-4
	batches, err := r.sampler(ctx, 0)
	if err != nil {
		return err
	}
	defer batches.Close()
	var o outcome
	o.loss, o.err = r.gradient(batches, 0, 0)
	o = r.combine(o)
	if o.err != nil {
		return o.err
	}
	if r.source.Rank() == 0 && !(math.Abs(o.loss-firstLoss) <= tolerance*(math.Abs(firstLoss)+r.rows)) {
		err = r.config.Checkpoint.refuse(otherModel)
	}
	return r.source.Agree(err)
}
