package dgp

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/arcgp/arcgp/dgp/internal/ensemble"
	"github.com/arcgp/arcgp/gp"
	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/model"
	"github.com/arcgp/arcgp/internal/num/pool"
)

// A validation is ensembles, each with the fold that its members did not train on.
type validation struct {
	folds     []*fold
	ensembles []*ensemble.Ensemble
}

// newValidation mixes the usable runs of each fold, with about draws draws for a fold.
func newValidation(runs []*run, draws int) (v validation) {
	runs = slices.DeleteFunc(slices.Clone(runs), func(r *run) bool { return !r.usable() || r.fold.heldOut.Len() == 0 })
	for _, r := range runs {
		if !slices.Contains(v.folds, r.fold) {
			v.folds = append(v.folds, r.fold)
		}
	}
	for _, f := range v.folds {
		own := slices.DeleteFunc(slices.Clone(runs), func(r *run) bool { return r.fold != f })
		view := *runs[0].view
		view.Inputs = cmp.Or(f.forHeldOut, view.Inputs)
		v.ensembles = append(v.ensembles, mix(f.history.extend(&view), own, draws))
	}
	return v
}

// A loss is the parts of a held-out loss, as package ensemble gives them.
type loss struct{ density, penalty, accuracy float64 }

// A judge is a way to compare mixtures.
type judge struct {
	draws  int // for each fold
	search ensemble.Search
	total  func(loss) float64
}

// calibrate gives the ensembles the calibration that suits all the held-out rows
// best, and returns their loss under it. If ctx ends during the search, that is the best so far.
func (v validation) calibrate(ctx context.Context, s ensemble.Search, threads int) (l loss, err error) {
	trials := make([]ensemble.Trial, len(v.folds))
	for i, f := range v.folds {
		trials[i], err = v.ensembles[i].Try(ctx, f.heldOut, threads)
		if err != nil {
			return l, err
		}
	}
	var calibration []ensemble.Calibration
	calibration, l.density, l.penalty = ensemble.Calibrate(ctx, trials, s)
	for _, e := range v.ensembles {
		e.Calibration = calibration
	}
	l.accuracy = ensemble.ErrorLoss(trials, calibration)
	return l, nil
}

// scores returns each target's score over all the held-out rows.
func (v validation) scores(ctx context.Context, threads int) ([]gp.Score, error) {
	var tally model.Tally
	for i, f := range v.folds {
		x, y := rows.Inputs(f.heldOut), targetsOf(f.heldOut)
		p, err := v.ensembles[i].Predict(ctx, x, y, threads)
		if err != nil {
			return nil, err
		}
		tally.Add(p, y, f.heldOut.Weight)
	}
	return model.Tallied[gp.Score](&tally), nil
}

// failed is the held-out loss of runs of which one has diverged.
const failed = math.MaxFloat32

// heldOutLosses returns the loss of each mixture of runs on the rows that they held
// out. All ranks of data get the same answer.
func (t *trainer) heldOutLosses(ctx context.Context, data *rows.Source, mixtures [][]*run, j judge) ([]float64, error) {
	ctx = context.WithoutCancel(ctx) // this is brief, and ranks must not part ways
	losses := make([]float64, len(mixtures))
	errs := make([]error, len(mixtures))
	pool.For(t.judgingThreads(mixtures), len(mixtures), func(i, _ int) {
		if slices.ContainsFunc(mixtures[i], func(r *run) bool { return !r.usable() }) {
			losses[i] = failed
			return
		}
		parts, err := newValidation(mixtures[i], j.draws).calibrate(ctx, j.search, 1)
		losses[i] = j.total(parts)
		errs[i] = err
	})
	if err := data.Agree(cmp.Or(errs...)); err != nil {
		return nil, err
	}
	return losses, data.Broadcast(losses, 0)
}
