package dgp

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/arcgp/arcgp/dgp/internal/ensemble"
	"github.com/arcgp/arcgp/internal/model"
)

const (
	leastRows  = 6      // for any to be held out
	sampleRows = 20_000 // from which the columns' shapes are judged
	allDraws   = 128    // of all members together, at prediction
)

// auto trains the preset Auto. Every member leaves out one fold of the rows.
// The folds choose among the candidates, and calibrate the members' mixture.
func (f *fitter) auto(ctx context.Context) (*Model, error) {
	x, y, err := f.sample(ctx, f.data, sampleRows)
	if err != nil {
		return nil, err
	}
	candidates := f.candidates(f.baseRecipe(x, y))
	if err := f.data.Agree(f.affordable(&candidates[0], max(f.config.Ensemble, 1))); err != nil {
		return nil, err
	}
	if f.rows < leastRows*f.data.Ranks() {
		return f.unchecked(ctx, candidates[0])
	}
	variants := f.noiseVariants(candidates[0], y)
	b, err := f.newBudget(slices.Concat(candidates, variants))
	if err != nil {
		return nil, err
	}
	folds, err := f.split(ctx, f.data, b.folds, b.used)
	if err != nil {
		return nil, err
	}
	c := &contest{fitter: f, folds: folds, steps: b.trialSteps}
	picks, stop := candidates[:1], error(nil)
	if b.trialSteps > 0 {
		members, steps := b.final(picks, f.config)
		share := b.trialWork / (b.trialWork + float64(members)*float64(steps)*picks[0].stepWork(f.rows))
		c.share = trainingShare * share / float64(len(candidates)+len(variants))
		picks, stop = c.choose(ctx, candidates, variants)
	}
	runs := c.leader
	if stop == nil {
		runs = f.finalRuns(&b, picks, folds)
		if stop = f.stage(ctx, "training", trainingShare-f.done, runs); stop != nil {
			runs = furthest(runs, c.leader)
		}
	}
	m, err := f.assemble(ctx, runs, stop, allDraws)
	if err != nil {
		return nil, err
	}
	return f.conclude(ctx, m, newExam(folds, runs, max(8, allDraws*len(folds)/len(runs)/2)), b.work, stop)
}

// finalRuns deals the picks out over as many folds as can each have a mixture.
func (f *fitter) finalRuns(b *budget, picks []recipe, folds []fold) []*run {
	members, steps := b.final(picks, f.config)
	used := min(len(folds), max(1, members/2))
	runs := make([]*run, members)
	for i := range runs {
		runs[i] = &run{recipe: picks[(i/used+i%used*(members/used))%len(picks)], data: folds[i%used].train}
		runs[i].Steps = steps
	}
	return runs
}

// furthest returns those of the runs of an interrupted stage that got anywhere,
// or the fallback if it was trained for longer.
func furthest(runs, fallback []*run) []*run {
	most := slices.MaxFunc(runs, func(a, b *run) int { return cmp.Compare(a.steps, b.steps) }).steps
	if fallback != nil && fallback[0].steps > most {
		return fallback
	}
	return slices.DeleteFunc(runs, func(r *run) bool { return 2*r.steps < most })
}

// conclude calibrates m by the exam and completes its report. It returns stop.
func (f *fitter) conclude(ctx context.Context, m *Model, e exam, work float64, stop error) (*Model, error) {
	ctx = context.WithoutCancel(ctx)
	if e.folds != nil {
		if _, err := e.calibrate(ctx, f.Threads); err != nil {
			return nil, err
		}
		scores, err := e.scores(ctx, f.Threads)
		if err != nil {
			return nil, err
		}
		m.ensemble.Calibration, m.report.HeldOut = e.ensembles[0].Calibration, scores
		if err := f.baseline(ctx, m, e.folds, work/100); err != nil {
			return nil, err
		}
	}
	if err := f.describe(ctx, m, f.data); err != nil {
		return nil, err
	}
	// An input that the model ignores should not widen its predictions.
	m.ensemble.Reach = slices.Repeat([]float64{1}, m.report.Inputs)
	for d, share := range m.report.Relevance {
		m.ensemble.Reach[d] = min(1, share*float64(m.report.Inputs))
	}
	f.finish()
	return m, stop
}

// baseline scores a linear model on the folds, in about the given work.
func (f *fitter) baseline(ctx context.Context, m *Model, folds []fold, work float64) error {
	view := f.newView(m.ensemble.Inputs)
	for _, fold := range folds {
		x, y, err := f.sample(ctx, fold.train, sampleRows)
		if err != nil {
			return err
		}
		scores, err := baselineScores(ctx, view, x, y, fold.x, fold.y, work/float64(len(folds)), f.Threads)
		if err != nil {
			return err
		}
		m.report.Baseline = model.PoolScores(m.report.Baseline, scores)
	}
	return nil
}

// unchecked trains on rows too few to hold any out. It keeps to the variational
// bound, and takes half of a target's variance for noise.
func (f *fitter) unchecked(ctx context.Context, r recipe) (*Model, error) {
	r.OmegaKL, r.WKL, r.Ramp, r.FreezeNoise, r.FreezeLength = 1, 1, 0, forever, forever
	runs := f.onAllRows(r, cmp.Or(f.config.Ensemble, 4))
	stop := f.stage(ctx, "training", trainingShare, runs)
	m, err := f.assemble(ctx, runs, stop, allDraws)
	if err != nil {
		return nil, err
	}
	for j := range m.ensemble.Targets {
		m.ensemble.Calibration[j] = ensemble.Calibration{Scale: 1.3} // from the frozen e⁻²
	}
	m.report.Notices = append(m.report.Notices, fmt.Sprintf("%d rows are too few to hold any out, so the uncertainty is unchecked", f.rows))
	return f.conclude(ctx, m, exam{}, 0, stop)
}
