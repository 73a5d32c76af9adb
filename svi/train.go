package svi

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/data/checkpoint"
	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/num/rng"
)

// ErrDiverged is wrapped by the error of a run whose loss or parameters stopped
// being finite. Its parameters are then of no use.
var ErrDiverged = errors.New("training diverged")

const (
	lossMemory       = 100 // steps
	progressFraction = 0.005
	progressInterval = 200 * time.Millisecond
)

// Train minimises p.Objective over data, updating p.Params in place.
//
// If ctx is cancelled it finishes the step in hand and returns ctx's error, with
// the parameters usable and the Result filled in. Steps allocate nothing.
//
// Where data is shared among ranks, every rank must pass the same problem and
// settings. They stop at the same step: by rank 0's clock, or when any of them
// is cancelled or fails.
func Train[T blas.Float](ctx context.Context, data *Set[T], p Problem[T], c Config) (Result, error) {
	if data == nil || data.encoded().Source() == nil {
		return Result{}, errors.New("no training data")
	}
	r, err := newRun(data.encoded(), p, c)
	if err := data.encoded().Source().Agree(err); err != nil {
		return Result{}, err
	}
	if err := r.resume(ctx); err != nil {
		return Result{}, err
	}
	if !r.Done() {
		err = r.finish(r.loop(ctx))
	}
	if err == nil {
		r.report()
	}
	return Result{Steps: r.Step, Loss: r.Loss}, err
}

// A run is one call to Train.
type run[T blas.Float] struct {
	checkpoint.Position
	*updater[T]
	data    *rows.Encoded[T]
	source  *rows.Source // of data
	problem Problem[T]
	config  Config

	key, stepKey uint64
	rows         float64 // their weight, over all ranks
	batchRows    int     // of this rank
	batch        Batch[T]
	message      []float64 // what the ranks sum in a step

	reported Progress
	savedAt  time.Duration
}

func newRun[T blas.Float](data *rows.Encoded[T], p Problem[T], c Config) (*run[T], error) {
	if p.Objective == nil {
		return nil, errors.New("the problem has no objective")
	}
	if err := c.Validate(); err != nil {
		return nil, err
	}
	c = c.withDefaults()
	updater, err := newUpdater(p, c)
	if err != nil {
		return nil, err
	}
	source := data.Source()
	r := &run[T]{updater: updater, data: data, source: source, problem: p, config: c}
	r.key = rng.Key(c.Seed, uint64(source.Rank()))
	r.stepKey = rng.Key(r.key, rows.Streams)
	r.rows = data.TotalWeight()
	r.batchRows = batchShare(c.Batch, source.RankRows(), source.Rank())
	r.batch.Global = 1 / float64(source.Ranks())
	if source.Ranks() > 1 {
		r.message = make([]float64, messageHeader+len(p.Params))
	}
	return r, nil
}

// loop takes steps until the budget is spent or something stops the run.
func (r *run[T]) loop(ctx context.Context) error {
	start := time.Now().Add(-r.Elapsed)
	batches, err := r.sampler(ctx, r.Step)
	if err != nil {
		return err
	}
	defer batches.Close()
	c := &r.config
	timed := c.Time > 0 || c.Progress != nil || c.Checkpoint != nil
	var saveErr error
	for {
		o := outcome{err: saveErr}
		if o.err == nil {
			o.loss, o.err = r.gradient(batches, r.Step, r.Fraction)
		}
		o.stop = ctx.Err()
		if timed {
			o.elapsed = time.Since(start)
		}
		o.fraction = c.fraction(r.Step+1, o.elapsed)
		o = r.combine(o)
		if o.err != nil {
			return o.err
		}
		if notFinite(o.loss) {
			return fmt.Errorf("%w: the loss is %v at step %d; a smaller learning rate may help", ErrDiverged, o.loss, r.Step+1)
		}
		r.update(r.Step, c.LearningRate*c.Schedule.factor(r.Fraction))

		if r.Step == 0 {
			r.FirstLoss = o.loss
		}
		r.Step++
		r.Elapsed = o.elapsed
		r.Fraction = o.fraction
		r.Loss += (o.loss/r.rows - r.Loss) / float64(min(r.Step, lossMemory))
		if r.Done() {
			return nil
		}
		if o.stop != nil {
			return o.stop
		}
		if r.Fraction >= r.reported.Fraction+progressFraction || r.Elapsed >= r.reported.Elapsed+progressInterval {
			r.report()
		}
		if c.Checkpoint != nil && r.Elapsed >= r.savedAt+c.Checkpoint.file().Every() {
			saveErr = r.save()
		}
	}
}

// sampler returns the batches from the given step on, if every rank has its own.
func (r *run[T]) sampler(ctx context.Context, step int) (batches *rows.Sampler[T], err error) {
	err = ctx.Err()
	if err == nil {
		batches, err = rows.NewSampler(ctx, r.data, r.batchRows, step, r.key)
	}
	err = r.source.Agree(err)
	if err != nil && batches != nil {
		batches.Close()
	}
	return batches, err
}

// gradient evaluates this rank's part of the objective on its next batch.
func (r *run[T]) gradient(batches *rows.Sampler[T], step int, fraction float64) (loss float64, err error) {
	if err := batches.Next(); err != nil {
		return 0, err
	}
	b := &r.batch
	b.PoolX, b.PoolY = batches.Pool.X, batches.Pool.Y
	b.Indices = batches.Rows
	b.Local = batches.Weight * float64(r.source.LocalRows()) / float64(r.batchRows)
	b.Step = step
	b.Fraction = fraction
	b.Seed = rng.Key(r.stepKey, uint64(step))
	return r.problem.Objective.Gradient(r.grad, r.params, b)
}

// finish checks and saves the parameters of a run that ended with err.
func (r *run[T]) finish(err error) error {
	if errors.Is(err, ErrDiverged) {
		return err
	}
	if !r.finite() {
		return fmt.Errorf("%w: a parameter or its gradient is not finite after step %d; a smaller learning rate may help", ErrDiverged, r.Step)
	}
	if saveErr := r.source.Agree(r.save()); saveErr != nil && (err == nil || err.Error() != saveErr.Error()) {
		return errors.Join(err, saveErr)
	}
	return err
}

func (r *run[T]) report() {
	r.reported = Progress{Stage: r.problem.Name, Step: r.Step, Fraction: r.Fraction, Loss: r.Loss, Elapsed: r.Elapsed}
	if r.config.Progress != nil {
		r.config.Progress(r.reported)
	}
}
