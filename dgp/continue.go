package dgp

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/arcgp/arcgp/dgp/internal/ensemble"
	"github.com/arcgp/arcgp/dgp/internal/rff"
	"github.com/arcgp/arcgp/gp"
	"github.com/arcgp/arcgp/internal/data/plan"
	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/data/svidata"
	"github.com/arcgp/arcgp/internal/model"
	"github.com/arcgp/arcgp/svi"
)

// Continue returns the model trained further on new rows, with the scaling and
// the shape that it has. The model itself does not change.
//
// The old rows are not at hand, so training on the new ones alone could forget
// them. A fifth of the new rows is held out. It chooses how far to move from the
// old parameters toward the new, and calibrates the result. A choice on a
// handful of rows is mostly chance, so under 500 new rows it is limited.
//
// If ctx ends, Continue returns ctx's error together with the model so far, which
// is nil if no step has been taken. If it ends too late to cut anything short,
// there is no error.
func (m *Model) Continue(ctx context.Context, data *svi.Data, c svi.Config) (*Model, error) {
	if err := m.check(); err != nil {
		return nil, err
	}
	t := &trainer{Config: c, start: time.Now()}
	source := svidata.Source(data)
	v1, err := plan.Format1(source, c.Checkpoint)
	if err != nil {
		return nil, err
	}
	var decisions *plan.Plan
	if v1 {
		source = source.Densified()
	} else if decisions, err = plan.Open(ctx, source, c, "further"); err != nil {
		return nil, err
	}
	if err := t.setLimits(source, 0, decisions); err != nil {
		return nil, err
	}
	summary, err := m.admit(ctx, source, c)
	if err != nil {
		return nil, err
	}
	n, _, _ := source.Dims()
	view := m.ensemble.Widened(summary)
	folds := []*fold{{train: source}}
	if n >= leastToSplit {
		fifth := folding{Folds: max(5, n/mostHeldOut), Used: 1}
		if folds, err = t.split(ctx, source, fifth, m.ensemble.Members[0].Outputs()); err != nil {
			return nil, err
		}
	}
	runs := make([]*run, len(m.trainings))
	for i, member := range m.ensemble.Members {
		further := candidate{Spec: member.Spec, training: m.trainings[i].further(m.report.Rows, n), view: view}
		further.overrideTraining(c)
		further.width = view.Inputs.Width(summary.MostNonZeros)
		runs[i] = &run{candidate: further, fold: folds[0], model: rff.Convert[float32](member.Model)}
	}
	stop := t.stage(ctx, "training further", trainingShare, runs)
	next, err := t.review(ctx, runs, stop)
	if err != nil {
		return nil, err
	}
	// Whether or not its run got anywhere, each member stays, and keeps its draws.
	next.trainings = m.trainings
	next.report.Rows = m.report.Rows
	after := t.newOvertime(source)
	share := float64(n) / float64(n+m.report.Rows)
	chosen := false
	if n >= leastToSplit {
		limit := min(1, max(share, float64(n)/enoughToTrust))
		chosen, err = after.run(ctx, forCalibration, func(ctx context.Context) (err error) {
			next.ensemble, next.report.HeldOut, err = m.chooseBlend(ctx, view, runs, folds, limit, t.Threads)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	if !chosen {
		next.ensemble = m.blend(view, runs, share)
		next.report.HeldOut = nil
	}
	if err := after.describe(ctx, next); err != nil {
		return nil, err
	}
	next.report.Notices = slices.Concat(next.report.Notices, after.notices(), svidata.Notices(c.Checkpoint))
	t.finish()
	return next, cmp.Or(stop, after.stop)
}

const (
	leastToSplit  = 50  // new rows, of which a fifth can choose anything
	enoughToTrust = 500 // new rows, of which a fifth can choose without limit
)

// admit checks that the model can train on data, and returns its summary.
func (m *Model) admit(ctx context.Context, data *rows.Source, c svi.Config) (*rows.Summary, error) {
	if err := cmp.Or(c.Validate(), data.Err()); err != nil {
		return nil, err
	}
	_, inputs, targets := data.Dims()
	if inputs != m.report.Inputs || targets != m.report.Targets {
		return nil, fmt.Errorf("the new rows have %d inputs and %d targets, but the model has %d and %d", inputs, targets, m.report.Inputs, m.report.Targets)
	}
	summary, err := data.Summary(ctx)
	if err != nil {
		return nil, err
	}
	if err := checkData(ctx, data, m.ensemble.Likelihood(), Auto); err != nil {
		return nil, err
	}
	if m.report.Classes > 0 {
		_, err = model.CountClasses(ctx, data, m.report.Classes)
	}
	return summary, err
}

// further returns the training for some new rows after some old ones.
func (t training) further(old, added int) training {
	ratio := float64(added) / float64(old)
	t.Samples = min(max(t.Samples, 1), mostSamples) // a model file may hold anything
	t.Batch = max(t.Batch, 1)
	steps := max(float64(t.Steps)*math.Sqrt(ratio), 300)
	mostSteps := max(float64(t.Steps), 10_000)
	t.Steps = int(min(steps, mostSteps))
	t.Rate *= min(max(ratio, 0.1), 1)
	t.schedule = svi.Cosine
	t.Ramp = 0
	t.OmegaKL, t.WKL = t.OmegaKL*ratio/(1+ratio), t.WKL*ratio/(1+ratio) // the new rows' share of the prior
	for _, frozen := range []*int{&t.FreezeOmega, &t.FreezeNoise, &t.FreezeLength, &t.FreezeVariance} {
		if *frozen < forever {
			*frozen = 0
		}
	}
	return t
}

// blend returns the ensemble whose members are the given share of the way from
// m's to the runs'.
func (m *Model) blend(view *ensemble.View, runs []*run, share float64) *ensemble.Ensemble {
	members := slices.Clone(m.ensemble.Members)
	for i, r := range runs {
		if r.usable() {
			members[i].Model = rff.Convert[float32](members[i].Model)
			for j, old := range members[i].Params {
				members[i].Params[j] += float32(share) * (r.model.Params[j] - old)
			}
		}
	}
	e := ensemble.New(view, members)
	e.Calibration = slices.Clone(m.ensemble.Calibration)
	e.Reach, e.Gaps = m.ensemble.Reach, m.ensemble.Gaps
	return e
}

// chooseBlend returns the blend that, calibrated, does best on the held-out
// rows, and its scores there. Neither the blend nor the calibration goes more
// than the share limit of the way from m's.
func (m *Model) chooseBlend(ctx context.Context, view *ensemble.View, runs []*run, folds []*fold, limit float64, threads int) (*ensemble.Ensemble, []gp.Score, error) {
	var best validation
	least := math.Inf(1)
	for _, share := range []float64{0.1, 0.3, 0.55, 0.8, 1} {
		blend := m.blend(view, runs, min(share, limit))
		v := validation{folds: folds, ensembles: []*ensemble.Ensemble{blend}}
		l, err := v.calibrate(ctx, ensemble.Search{Halvings: ensemble.Fine.Halvings}, threads)
		if err != nil {
			return nil, nil, err
		}
		if l.density < least || best.folds == nil {
			best, least = v, l.density
		}
		if share >= limit {
			break
		}
	}
	chosen := best.ensembles[0]
	for j, old := range m.ensemble.Calibration {
		c := &chosen.Calibration[j]
		scale := old.Scale + limit*(c.Scale-old.Scale)
		tails := old.Tails + limit*(c.Tails-old.Tails)
		if limit < 1 { // too few rows to refit the rest
			*c = old
		}
		c.Scale, c.Tails = scale, tails
		c.Horizon, c.Gaps = old.Horizon, old.Gaps // of which these rows may say nothing
	}
	scores, err := best.scores(ctx, threads)
	return chosen, scores, err
}
