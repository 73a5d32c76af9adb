package dgp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/arcgp/arcgp/dgp/internal/encoder"
	"github.com/arcgp/arcgp/dgp/internal/ensemble"
	"github.com/arcgp/arcgp/dgp/internal/rff"
	"github.com/arcgp/arcgp/internal/data/svidata"
	"github.com/arcgp/arcgp/internal/num/pool"
	"github.com/arcgp/arcgp/internal/num/rng"
	"github.com/arcgp/arcgp/internal/num/simd"
	"github.com/arcgp/arcgp/svi"
)

// A trainer runs the stages of one fit, each a number of networks side by side.
type trainer struct {
	svi.Config
	limits
	start   time.Time
	done    float64                        // the share of the fit that earlier stages took
	last    svi.Progress                   // as last reported
	encoded map[encoding]*svi.Set[float32] // the table, as the last stage read it
	runs    uint64                         // networks started; each has its own random streams
}

// A run is the training of one network.
type run struct {
	candidate
	fold *fold

	model   *rff.Model[float32] // trained in place; if nil, the candidate's start
	key     uint64
	steps   int  // taken
	skipped bool // for lack of time
	err     error
}

func newRun(c candidate, f *fold, steps int) *run {
	c.Steps = steps
	return &run{candidate: c, fold: f}
}

// stage trains the runs, which are to take the given share of the whole fit.
//
// It returns the first error other than divergence, which it leaves in the run.
// After a cancellation the runs that have taken steps are usable.
func (t *trainer) stage(ctx context.Context, name string, share float64, runs []*run) error {
	sets, err := t.encodeRuns(ctx, runs)
	if err != nil {
		return err
	}
	lanes := min(pool.Workers(t.Threads), len(runs))
	for i, r := range runs {
		t.runs++
		r.key = rng.Key(t.Seed, t.runs)
		lanes = min(lanes, svidata.Concurrency(sets[i]))
	}
	progress := t.newStageProgress(name, share, runs, lanes)
	pool.For(lanes, len(runs), func(i, _ int) {
		r := runs[i]
		// Even a run of no steps takes a while to set up. Ranks must not part ways, though.
		if i >= lanes && r.fold.train.Ranks() == 1 && (ctx.Err() != nil || t.late()) {
			r.err = ctx.Err()
			r.skipped = true
			return
		}
		config := t.Config
		config.Batch = r.Batch
		config.Steps = r.Steps
		config.LearningRate = r.Rate
		config.Schedule = r.schedule
		config.Seed = r.key
		config.Threads = max(1, pool.Workers(t.Threads)/lanes)
		config.Time = progress.allowance(i)
		config.Progress = func(p svi.Progress) { progress.post(i, p) }
		r.train(ctx, sets[i], fmt.Sprintf("%s %d", name, i+1), config)
		progress.leave(i)
	})
	t.done += share
	for _, r := range runs {
		if r.err != nil && !errors.Is(r.err, svi.ErrDiverged) {
			return r.err
		}
	}
	return nil
}

// An encoding is one way to see the table in training.
type encoding struct {
	view    *ensemble.View
	crossed *encoder.Encoder // takes the place of the view's, unless it is nil
	width   int
}

// encodeRuns returns each run's rows. Runs that see the table in the same way
// share one encoding of it, with those of the stage before too.
func (t *trainer) encodeRuns(ctx context.Context, runs []*run) ([]*svi.Set[float32], error) {
	wanted := make([]encoding, len(runs))
	distinct := map[encoding]bool{}
	for i, r := range runs {
		wanted[i] = encoding{r.view, r.fold.forTraining, r.width}
		distinct[wanted[i]] = true
	}
	if t.encoded == nil {
		t.encoded = map[encoding]*svi.Set[float32]{}
	}
	maps.DeleteFunc(t.encoded, func(e encoding, _ *svi.Set[float32]) bool { return !distinct[e] })

	sets := make([]*svi.Set[float32], len(runs))
	for i, e := range wanted {
		var err error
		train := runs[i].fold.train
		if t.encoded[e] == nil {
			view := *e.view
			view.Inputs = cmp.Or(e.crossed, view.Inputs)
			_, _, targets := train.Dims()
			encode := view.Encoding(e.width, targets)
			encode.Threads = t.Threads
			encode.MostBytes = t.Room / 2 / float64(len(distinct))
			if t.encoded[e], err = svidata.Encode(ctx, train.Whole(), encode); err != nil {
				return nil, err
			}
		}
		if sets[i], err = svidata.View(ctx, t.encoded[e], train); err != nil {
			return nil, err
		}
	}
	return sets, nil
}

// finish reports that the work after the last stage is done.
func (t *trainer) finish() {
	t.last.Fraction = 1
	t.last.Elapsed = time.Since(t.start)
	if t.Progress != nil {
		t.Progress(t.last)
	}
}

func (r *run) train(ctx context.Context, set *svi.Set[float32], name string, config svi.Config) {
	if r.model == nil {
		r.model = r.start(r.key)
	}
	options := rff.Options{
		Samples: r.Samples, SampleW: r.SampleW, Threads: config.Threads,
		OmegaKL: r.OmegaKL, WKL: r.WKL, Ramp: r.Ramp, Sparsity: r.Sparsity, Steady: r.Steady, Offsets: r.view.Offsets,
	}
	result, err := svi.Train(ctx, set, svi.Problem[float32]{
		Objective: rff.NewObjective(simd.Kernels[float32](), r.model, options),
		Params:    r.model.Params, Groups: r.groups(r.model.Layout),
		Name: name, Settings: r.identity(),
	}, config)
	r.steps = result.Steps
	r.err = err
}

// usable reports whether the run has left a network to predict with.
func (r *run) usable() bool { return r.steps > 0 && !errors.Is(r.err, svi.ErrDiverged) }
