package dgp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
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
			r.err, r.skipped = ctx.Err(), true
			return
		}
		config := t.Config
		config.Batch, config.Steps = r.Batch, r.Steps
		config.LearningRate, config.Schedule = r.Rate, r.schedule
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
	r.steps, r.err = result.Steps, err
}

// usable reports whether the run has left a network to predict with.
func (r *run) usable() bool { return r.steps > 0 && !errors.Is(r.err, svi.ErrDiverged) }

// member returns the run's network with about the given number of draws.
func (r *run) member(draws int) ensemble.Member {
	return ensemble.NewMember(r.model, draws, rng.Key(r.key, forDraws))
}

// fewSteps is too few for any network to have learned much.
const fewSteps = 100

var errNoStep = errors.New("no step was taken")

// review returns a model with the report of a stage that ended with the error
// stop, and no members yet. It fails unless some run is usable, and stop is nil
// or ctx's.
func (t *trainer) review(ctx context.Context, runs []*run, stop error) (*Model, error) {
	if stop != nil && !errors.Is(stop, context.Canceled) && !errors.Is(stop, ctx.Err()) {
		return nil, stop
	}
	m := &Model{threads: t.Threads}
	runs = slices.DeleteFunc(slices.Clone(runs), func(r *run) bool { return r.skipped })
	lost := len(runs)
	for _, r := range runs {
		if r.usable() {
			m.report.Steps = max(m.report.Steps, r.steps)
			lost--
		}
	}
	switch {
	case len(runs) == 0:
		return nil, cmp.Or(stop, errNoStep)
	case lost == len(runs):
		return nil, cmp.Or(stop, runs[0].err, errNoStep)
	case stop != nil:
		m.report.Notices = []string{"training was stopped early"}
	case lost > 0:
		m.report.Notices = []string{fmt.Sprintf("%d of %d members diverged and were left out", lost, len(runs))}
	case t.Time > 0 && m.report.Steps < min(fewSteps, cmp.Or(t.Steps, fewSteps)):
		m.report.Notices = []string{fmt.Sprintf("the time budget of %v ran out at step %d, too soon to have learned much", t.Time, m.report.Steps)}
	}
	return m, nil
}

// assemble is like review, and mixes the usable runs, with about draws draws in all.
func (t *trainer) assemble(ctx context.Context, runs []*run, stop error, draws int) (*Model, error) {
	m, err := t.review(ctx, runs, stop)
	if err != nil {
		return nil, err
	}
	for _, r := range runs {
		if r.usable() {
			taken := r.training
			taken.Steps = r.steps
			m.trainings = append(m.trainings, taken)
		}
	}
	m.ensemble = mix(runs[0].view, runs, draws)
	return m, nil
}

// mix returns the ensemble of the usable runs, with about draws draws in all.
func mix(view *ensemble.View, runs []*run, draws int) *ensemble.Ensemble {
	var members []ensemble.Member
	for _, r := range runs {
		if r.usable() {
			members = append(members, r.member(max(leastDraws, draws/len(runs))))
		}
	}
	return ensemble.New(view, members)
}
