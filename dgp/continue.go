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
// is nil if no step has been taken.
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
	view := *m.ensemble.View
	view.Inputs = view.Inputs.Widened(summary.X.Min, summary.X.Max)
	view.Targets = slices.Clone(view.Targets)
	for j := range view.Targets {
		view.Targets[j].Floor = view.Targets[j].Floor && !(summary.Y.Min[j] < 0)
	}
	if view.Trend != nil {
		trend := *view.Trend
		trend.From, trend.To = view.Inputs.Bounds(trend.Input)
		view.Trend = &trend
	}
	folds := []*fold{{train: source}}
	if n >= leastToSplit {
		if folds, err = t.split(ctx, source, folding{Folds: max(5, n/mostHeldOut), Used: 1}, m.ensemble.Members[0].Outputs()); err != nil {
			return nil, err
		}
	}
	runs := make([]*run, len(m.trainings))
	for i, member := range m.ensemble.Members {
		r := candidate{Spec: member.Spec, training: m.trainings[i].further(m.report.Rows, n), view: &view}
		r.overrideTraining(c)
		r.width = view.Inputs.Width(summary.MostNonZeros)
		runs[i] = &run{candidate: r, fold: folds[0], model: rff.Convert[float32](member.Model)}
	}
	stop := t.stage(ctx, "training further", trainingShare, runs)
	next, err := t.review(ctx, runs, stop)
	if err != nil {
		return nil, err
	}
	// Whether or not its run got anywhere, each member stays, and keeps its draws.
	next.trainings = m.trainings
	next.report.Rows = m.report.Rows
	end := t.newFinale(source)
	share := float64(n) / float64(n+m.report.Rows)
	chosen := false
	if n >= leastToSplit {
		limit := min(1, max(share, float64(n)/enoughToTrust))
		chosen, err = end.run(ctx, forCalibration, func(ctx context.Context) (err error) {
			next.ensemble, next.report.HeldOut, err = m.chooseBlend(ctx, &view, runs, folds, limit, t.Threads)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	if !chosen {
		next.ensemble, next.report.HeldOut = m.blend(&view, runs, share), nil
	}
	if err := end.describe(ctx, next); err != nil {
		return nil, err
	}
	next.report.Notices = slices.Concat(next.report.Notices, end.notices(), svidata.Notices(c.Checkpoint))
	t.finish()
	return next, stop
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
	if _, inputs, targets := data.Dims(); inputs != m.report.Inputs || targets != m.report.Targets {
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
func (r training) further(old, added int) training {
	ratio := float64(added) / float64(old)
	r.Samples, r.Batch = min(max(r.Samples, 1), mostSamples), max(r.Batch, 1)
	r.Steps = int(min(max(float64(r.Steps)*math.Sqrt(ratio), 300), max(float64(r.Steps), 10_000)))
	r.Rate *= min(max(ratio, 0.1), 1)
	r.schedule = svi.Cosine
	r.Ramp = 0
	r.OmegaKL, r.WKL = r.OmegaKL*ratio/(1+ratio), r.WKL*ratio/(1+ratio) // the new rows' share of the prior
	for _, frozen := range []*int{&r.FreezeOmega, &r.FreezeNoise, &r.FreezeLength, &r.FreezeVariance} {
		if *frozen < forever {
			*frozen = 0
		}
	}
	return r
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
		e := validation{folds, []*ensemble.Ensemble{m.blend(view, runs, min(share, limit))}}
		l, err := e.calibrate(ctx, ensemble.Search{Halvings: ensemble.Fine.Halvings}, threads)
		if err != nil {
			return nil, nil, err
		}
		if l.density < least || best.folds == nil {
			best, least = e, l.density
		}
		if share >= limit {
			break
		}
	}
	chosen := best.ensembles[0]
	for j, old := range m.ensemble.Calibration {
		c := &chosen.Calibration[j]
		scale, tails := old.Scale+limit*(c.Scale-old.Scale), old.Tails+limit*(c.Tails-old.Tails)
		if limit < 1 { // too few rows to refit the rest
			*c = old
		}
		c.Scale, c.Tails = scale, tails
		c.Horizon, c.Gaps = old.Horizon, old.Gaps // of which these rows may say nothing
	}
	scores, err := best.scores(ctx, threads)
	return chosen, scores, err
}
