package dgp

import (
	"cmp"
	"context"
	"slices"

	"github.com/arcgp/arcgp/dgp/internal/ensemble"
	"github.com/arcgp/arcgp/internal/data/rows"
)

// conclude mixes the members, calibrates the mixture on the rows that the validators
// held out, and completes its report. The validators are the members themselves, or
// their like. It returns stop, the error with which training ended, or else ctx's if
// that cut its own work short.
func (f *fitter) conclude(ctx context.Context, members, validators []*run, stop error) (*Model, error) {
	draws := min(drawsFor(members), f.mostDraws(members))
	m, err := f.assemble(ctx, members, stop, draws)
	if err != nil {
		return nil, err
	}
	f.encoded = nil
	after := f.newOvertime(f.data)
	e := m.ensemble
	e.View = f.whole.history.extend(e.View)
	influences, err := f.influences(ctx, after, e, members)
	if err != nil {
		return nil, err
	}
	v := newValidation(validators, min(draws, mostValidationDraws))
	if v.folds != nil {
		if err := f.validate(ctx, after, m, v); err != nil {
			return nil, err
		}
	}
	if err := after.describe(ctx, m); err != nil {
		return nil, err
	}
	if m.report.Baseline, err = f.baseline(ctx, after, e.Inputs, v.folds); err != nil {
		return nil, err
	}
	m.report.Notices = append(m.report.Notices, after.notices()...)
	f.setReach(e, m.report.Relevance, influences)
	f.finish()
	return m, cmp.Or(stop, after.stop)
}

// mostValidationDraws bounds those with which a fold's members predict its rows.
const mostValidationDraws = 48

// validate calibrates m, and scores it.
func (f *fitter) validate(ctx context.Context, after *overtime, m *Model, v validation) error {
	for _, e := range v.ensembles {
		e.Gaps = m.ensemble.Gaps
	}
	calibrated, err := after.run(ctx, forCalibration, func(ctx context.Context) error {
		_, err := v.calibrate(ctx, ensemble.Fine, f.Threads)
		return err
	})
	if !calibrated {
		m.report.Notices = append(m.report.Notices, "there was no time to calibrate the model, so its uncertainty is unchecked")
		return err
	}
	m.ensemble.Calibration = v.ensembles[0].Calibration
	_, err = after.run(ctx, forReport, func(ctx context.Context) (err error) {
		m.report.HeldOut, err = v.scores(ctx, f.Threads)
		return err
	})
	return err
}

// influences measures what each number's absence would change, and tells e. It
// returns nil where the numbers are too many for that, or the time too short.
func (f *fitter) influences(ctx context.Context, after *overtime, e *ensemble.Ensemble, members []*run) ([]ensemble.Influence, error) {
	const (
		work                = 2e9 // multiply-adds
		leastRows, mostRows = 16, 300
		draws               = 16
	)
	quick := mix(e.View, members, draws)
	numbers := e.Inputs.OwnNumbers()
	n := int(min(f.Report*work/(float64(numbers+1)*quick.RowWork()), mostRows))
	if f.plan == nil || numbers == 0 || 8*n < leastRows {
		return nil, nil
	}
	sample, err := f.sample(context.WithoutCancel(ctx), f.data, max(n, leastRows))
	if err != nil {
		return nil, err
	}
	var influences []ensemble.Influence
	done, err := after.run(ctx, forInfluences, func(ctx context.Context) (err error) {
		influences, err = quick.Influences(ctx, rows.Inputs(sample), f.Threads)
		return err
	})
	if !done {
		return nil, err
	}
	for _, in := range influences {
		e.Gaps = append(e.Gaps, in.Gaps)
	}
	return influences, nil
}

// slightInfluence is the size of influence below which an idle number is taken not
// to matter together with others either.
const slightInfluence = 0.5

// setReach weighs how much each input widens the prediction outside its range. One
// that does not matter does not, and is held within its range, lest the little that
// was learned of it be magnified.
func (f *fitter) setReach(e *ensemble.Ensemble, relevance []float64, influences []ensemble.Influence) {
	e.Reach = slices.Repeat([]float64{1}, e.Inputs.Len())
	for input, share := range relevance {
		e.Reach[input] = min(1, share*float64(e.Inputs.Columns()))
	}
	if influences == nil || len(f.idle) == len(influences) { // the signal is too weak to tell
		return
	}
	view := *e.View
	for _, i := range f.idle {
		number := view.Inputs.Numbers[i]
		if influences[i].Size < slightInfluence && number.Range == nil {
			input := int(number.Input)
			lo, hi := view.Inputs.Bounds(input)
			view.Inputs = view.Inputs.Holding(input, lo, hi)
			e.Reach[input] = 0
		}
	}
	e.View = &view
}
