package dgp

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/arcgp/arcgp/dgp/internal/encoder"
	"github.com/arcgp/arcgp/dgp/internal/ensemble"
	"github.com/arcgp/arcgp/internal/data/plan"
	"github.com/arcgp/arcgp/internal/model"
)

const (
	sampleRows = 20_000 // from which the columns' shapes are judged
	leastDraws = 4      // of a member

	trainingShare = 0.93 // of a time budget; the rest calibrates and reports
)

// drawsFor returns the draws with which the members predict, all together: as
// many as a row's work allows.
func drawsFor(members []*run) int {
	const (
		rowWork     = 1.4e5 // multiply-adds
		mixtureWork = 500   // for each draw, beside the networks'
		least, most = 32, 128
	)
	var work float64
	for _, m := range members {
		work += mixtureWork
		below := 0
		for _, width := range append(slices.Clone(m.Hidden), m.Outputs()) {
			if below > 0 {
				work += float64(m.Features * m.Kernel.Map.Parts() * (below + 2*width))
			}
			below = width
		}
	}
	return int(min(max(rowWork*float64(len(members))/work, least), most))
}

// auto trains the preset Auto. Every member leaves out one fold of the rows.
// The folds choose among the candidates, and calibrate the members' mixture.
func (f *fitter) auto(ctx context.Context) (*Model, error) {
	data, err := f.data.Singles(ctx)
	if err != nil {
		return nil, err
	}
	f.data, f.whole.train = data, data
	sample, err := f.sample(ctx, f.data, sampleRows)
	if err != nil {
		return nil, err
	}
	y := targetsOf(sample)
	inputs := encoder.Choose(f.table(), model.Scale(f.summary.X), sample)
	folding, err := plan.Decide(f.plan, "folds", newFolding(f.data))
	if err != nil {
		return nil, err
	}
	folds, err := f.split(ctx, f.data, folding, f.problem.Outputs())
	if err != nil {
		return nil, err
	}
	if inputs, err = f.fitEffects(ctx, inputs, folds, y); err != nil {
		return nil, err
	}
	if err := f.addHistories(ctx, inputs, append(slices.Clone(folds), f.whole)); err != nil {
		return nil, err
	}
	candidates, err := f.candidates(inputs, y)
	if err != nil {
		return nil, err
	}
	memberLimit, err := f.shrink(candidates)
	if err != nil {
		return nil, err
	}
	lanes := min(folding.Compared, len(folds))
	for i := range candidates {
		if err := f.data.Agree(f.affordable(&candidates[i], memberLimit)); err != nil {
			return nil, err
		}
		lanes = min(lanes, f.raceLanes(&candidates[i], memberLimit))
	}
	if len(folds) == 0 {
		return f.unchecked(ctx, candidates[0])
	}
	noises := f.noiseVariants(candidates[0], y)
	r := &race{
		fitter: f, candidates: candidates, noises: slices.Concat(candidates[:1], noises),
		folds: folds, lanes: max(lanes, 1), memberLimit: memberLimit,
	}
	if r.effort, err = f.newEffort(slices.Concat(candidates, noises), r.lanes); err != nil {
		return nil, err
	}
	runs, stop := r.run(ctx)
	if runs == nil {
		return nil, stop
	}
	members := runs
	if f.data.Ordered() && stop == nil { // the latest rows matter most
		members = nil
		for _, check := range runs {
			members = append(members, newRun(check.candidate, f.whole, check.Steps))
		}
		stop = f.stage(ctx, "training on all rows", trainingShare-f.done, members)
		if stop != nil || r.outOfTime() {
			members = furthest(members, runs)
		}
	}
	return f.conclude(ctx, members, runs, stop)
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

// unchecked trains on rows too few to hold any out. It keeps to the variational
// bound, and takes half of a target's variance for noise.
func (f *fitter) unchecked(ctx context.Context, r candidate) (*Model, error) {
	r.OmegaKL, r.WKL = 1, 1
	r.Ramp = 0
	r.FreezeNoise, r.FreezeLength = forever, forever
	r.Steps = cmp.Or(r.Steps, 1500)
	runs := f.onAllRows(r, cmp.Or(f.config.Ensemble, 4))
	m, stop := f.conclude(ctx, runs, nil, f.stage(ctx, "training", trainingShare, runs))
	if m == nil {
		return nil, stop
	}
	for j := range m.ensemble.Targets {
		m.ensemble.Calibration[j] = ensemble.Calibration{Scale: 1.3, Horizon: 1, Gaps: 1} // from the frozen e⁻²
	}
	m.report.Notices = append(m.report.Notices, fmt.Sprintf("%d rows are too few to hold any out, so the uncertainty is unchecked", f.rows))
	return m, stop
}
