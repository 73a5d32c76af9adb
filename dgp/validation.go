package dgp

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/dgp/internal/ensemble"
	"github.com/arcgp/arcgp/gp"
	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/model"
	"github.com/arcgp/arcgp/internal/num/rng"
)

// mostHeldOut bounds the rows of a fold.
const mostHeldOut = 3000

// A fold is some rows to hold out, and the others to train on.
type fold struct {
	train *rows.Source
	x, y  *mat.Dense
}

// split deals data into folds, and returns the first few.
func (t *trainer) split(ctx context.Context, data *rows.Source, folds, used int) ([]fold, error) {
	all := make([]fold, used)
	for i := range all {
		train, heldOut := data.Split(folds, i, rng.Key(t.Seed, forFolds))
		x, y, err := t.sample(ctx, heldOut, mostHeldOut)
		if err != nil {
			return nil, err
		}
		all[i] = fold{train, x, y}
	}
	return all, nil
}

// A validation is ensembles, each with the fold that its members did not train on.
type validation struct {
	folds     []fold
	ensembles []*ensemble.Ensemble
}

// newValidation mixes the usable runs of each fold, giving each run about draws draws.
func newValidation(folds []fold, runs []*run, draws int) (v validation) {
	for _, f := range folds {
		var members []ensemble.Member
		for _, r := range runs {
			if r.data == f.train && r.usable() {
				members = append(members, r.member(draws))
			}
		}
		if members != nil {
			v.folds = append(v.folds, f)
			v.ensembles = append(v.ensembles, ensemble.New(runs[0].view, members))
		}
	}
	return v
}

// calibrate gives the ensembles the calibration that suits all the held-out rows
// best, and returns the loss of ensemble.Calibrate.
func (v validation) calibrate(ctx context.Context, threads int) (loss float64, err error) {
	if v.folds == nil {
		return math.Inf(1), nil
	}
	trials := make([]ensemble.Trial, len(v.folds))
	for i, f := range v.folds {
		trials[i], err = v.ensembles[i].Try(ctx, f.x, f.y, threads)
		if err != nil {
			return 0, err
		}
	}
	calibration, loss := ensemble.Calibrate(trials)
	for _, member := range v.ensembles {
		member.Calibration = calibration
	}
	return loss, nil
}

// scores returns each target's score over all the held-out rows.
func (v validation) scores(ctx context.Context, threads int) (pooled []gp.Score, err error) {
	for i, f := range v.folds {
		p, err := v.ensembles[i].Predict(ctx, f.x, f.y, threads)
		if err != nil {
			return nil, err
		}
		pooled = model.PoolScores(pooled, model.Scores[gp.Score](p, f.y))
	}
	return pooled, nil
}
