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
	candidates := f.candidates(f.baseCandidate(x, y))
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
	s := &selection{fitter: f, folds: folds, steps: b.trialSteps}
	chosen := candidates[:1]
	var stop error
	if b.trialSteps > 0 {
		s.share = trainingShare * b.trialShare(chosen, f.config) / float64(len(candidates)+len(variants))
		chosen, stop = s.choose(ctx, candidates, variants)
	}
	runs := s.best
	if stop == nil {
		runs = f.finalRuns(&b, chosen, folds)
		stop = f.stage(ctx, "training", trainingShare-f.done, runs)
		if stop != nil {
			runs = furthest(runs, s.best)
		}
	}
	m, err := f.assemble(ctx, runs, stop, allDraws)
	if err != nil {
		return nil, err
	}
	draws := max(8, allDraws*len(folds)/len(runs)/2)
	return f.conclude(ctx, m, newValidation(folds, runs, draws), b.work, stop)
}

// finalRuns deals the chosen candidates out over as many folds as can each have a
// mixture. Each fold gets a run of consecutive candidates.
func (f *fitter) finalRuns(b *budget, chosen []candidate, folds []fold) []*run {
	members, steps := b.final(chosen, f.config)
	used := min(len(folds), max(1, members/2))
	perFold := members / used
	runs := make([]*run, members)
	for i := range runs {
		fold, turn := i%used, i/used
		next := fold*perFold + turn
		runs[i] = &run{candidate: chosen[next%len(chosen)], data: folds[fold].train}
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

// conclude calibrates m on the held-out rows and completes its report. It returns stop.
func (f *fitter) conclude(ctx context.Context, m *Model, v validation, work float64, stop error) (*Model, error) {
	ctx = context.WithoutCancel(ctx)
	if v.folds != nil {
		if _, err := v.calibrate(ctx, f.Threads); err != nil {
			return nil, err
		}
		scores, err := v.scores(ctx, f.Threads)
		if err != nil {
			return nil, err
		}
		m.ensemble.Calibration = v.ensembles[0].Calibration
		m.report.HeldOut = scores
		if err := f.baseline(ctx, m, v.folds, work/100); err != nil {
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
func (f *fitter) unchecked(ctx context.Context, r candidate) (*Model, error) {
	r.OmegaKL, r.WKL = 1, 1
	r.Ramp = 0
	r.FreezeNoise, r.FreezeLength = forever, forever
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
	return f.conclude(ctx, m, validation{}, 0, stop)
}
