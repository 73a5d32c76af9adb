package svi

import (
	"context"
	"fmt"
	"math"
	"reflect"
	"time"

	"github.com/arcgp/arcgp/internal/data/checkpoint"
)

func (r *run[T]) identity() checkpoint.Identity {
	c := &r.config
	id := checkpoint.Identity{
		Ranks: r.source.Ranks(), Data: r.data.Digest(), Seed: c.Seed, Batch: c.Batch, Steps: c.Steps,
		Timed: c.Time > 0, Rate: c.LearningRate, Schedule: c.Schedule.String(), Optimizer: c.Optimizer.String(),
		Type: reflect.TypeFor[T]().Name(), Params: len(r.params), Settings: r.problem.Settings,
	}
	for _, g := range r.problem.Groups {
		id.Groups += fmt.Sprintf("[%d:%d %d %v %v]", g.Start, g.End, g.FrozenSteps, g.RateFactor, g.Optimizer)
	}
	return id
}

// save writes the run to its checkpoint, on rank 0.
func (r *run[T]) save() error {
	r.savedAt = r.Elapsed
	// A run that is diverging fails at its next step; the last good save stays.
	if r.config.Checkpoint == nil || r.source.Rank() != 0 || r.Step == 0 || !r.finite() {
		return nil
	}
	record := checkpoint.Record{Name: r.problem.Name, Identity: r.identity(), Position: r.Position}
	return checkpoint.Store(r.config.Checkpoint.file(), record, r.state())
}

// resume takes up the state that rank 0's checkpoint holds for the run, if any.
func (r *run[T]) resume(ctx context.Context) error {
	source := r.source
	var (
		saved  checkpoint.Position
		arrays [][]T
		err    error
	)
	if r.config.Checkpoint != nil && source.Rank() == 0 {
		saved, arrays, err = checkpoint.Fetch[T](r.config.Checkpoint.file(), r.problem.Name, r.identity())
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
	r.Position = saved
	r.savedAt = saved.Elapsed
	return nil
}

// broadcast returns rank 0's saved state on every rank.
func (r *run[T]) broadcast(p checkpoint.Position, arrays [][]T) (checkpoint.Position, [][]T, error) {
	source := r.source
	if source.Ranks() == 1 {
		return p, arrays, nil
	}
	head := []float64{float64(len(arrays)), float64(p.Step), float64(p.Elapsed), p.Loss, p.FirstLoss, p.Fraction}
	if err := source.Broadcast(head, 0); err != nil {
		return p, nil, err
	}
	p = checkpoint.Position{Step: int(head[1]), Elapsed: time.Duration(head[2]), Loss: head[3], FirstLoss: head[4], Fraction: head[5]}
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
		err = r.config.Checkpoint.file().Refuse(checkpoint.OtherModel)
	}
	return r.source.Agree(err)
}
