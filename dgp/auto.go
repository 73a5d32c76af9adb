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

	trainingShare = 0.93 // of a time budget; the rest calibrates and reports
)

// auto trains the preset Auto. Every member leaves out one fold of the rows.
// The folds choose among the candidates, and calibrate the members' mixture.
func (f *fitter) auto(ctx context.Context) (*Model, error) {
	data, err := f.data.Singles(ctx)
	if err != nil {
		return nil, err
	}
	f.data = data
	f.whole.train = data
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
	compared := min(folding.Compared, len(folds))
	for i := range candidates {
		if err := f.data.Agree(f.affordable(&candidates[i], memberLimit)); err != nil {
			return nil, err
		}
		compared = min(compared, f.raceFolds(&candidates[i], memberLimit))
	}
	if len(folds) == 0 {
		return f.unchecked(ctx, candidates[0])
	}
	noises := f.noiseVariants(candidates[0], y)
	r := &race{
		fitter: f, candidates: candidates, noises: slices.Concat(candidates[:1], noises),
		folds: folds, compared: max(compared, 1), memberLimit: memberLimit,
	}
	if r.effort, err = f.newEffort(slices.Concat(candidates, noises), r.compared); err != nil {
		return nil, err
	}
	runs, stop := r.run(ctx)
	if runs == nil {
		return nil, stop
	}
	members := runs
	if f.data.Ordered() && stop == nil { // the latest rows matter most
		members, stop = r.retrainOnAllRows(ctx, runs)
	}
	return f.conclude(ctx, members, runs, stop)
}

// unchecked trains on rows too few to hold any out. It keeps to the variational
// bound, and takes half of a target's variance for noise.
func (f *fitter) unchecked(ctx context.Context, c candidate) (*Model, error) {
	c.OmegaKL, c.WKL = 1, 1
	c.Ramp = 0
	c.FreezeNoise, c.FreezeLength = forever, forever
	c.Steps = cmp.Or(c.Steps, 1500)
	runs := f.onAllRows(c, cmp.Or(f.config.Ensemble, 4))
	stop := f.stage(ctx, "training", trainingShare, runs)
	m, stop := f.conclude(ctx, runs, nil, stop)
	if m == nil {
		return nil, stop
	}
	for j := range m.ensemble.Targets {
		m.ensemble.Calibration[j] = ensemble.Calibration{Scale: 1.3, Horizon: 1, Gaps: 1} // from the frozen e⁻²
	}
	m.report.Notices = append(m.report.Notices, fmt.Sprintf("%d rows are too few to hold any out, so the uncertainty is unchecked", f.rows))
	return m, stop
}
