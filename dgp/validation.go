package dgp

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/dgp/internal/encoder"
	"github.com/arcgp/arcgp/dgp/internal/ensemble"
	"github.com/arcgp/arcgp/gp"
	"github.com/arcgp/arcgp/internal/data/plan"
	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/model"
	"github.com/arcgp/arcgp/internal/num/pool"
	"github.com/arcgp/arcgp/internal/num/rng"
)

// mostHeldOut bounds the rows of a fold.
const mostHeldOut = 3000

// A fold is some rows to hold out, and the others to train on.
type fold struct {
	train   *rows.Source
	heldOut rows.Block[float64] // without rows if all are trained on

	// Effects are fitted to the fold's own training rows, so that the held-out
	// ones play no part. These read them, and are nil if there are none.
	forTraining, forHeldOut *encoder.Encoder

	history *history // nil if no input is a time
}

// A folding says how the rows are held out.
type folding struct {
	Folds    int `json:"folds"`    // into which they are dealt
	Used     int `json:"used"`     // of those, that members hold out; 0 for none
	Compared int `json:"compared"` // of those, on which candidates are compared
}

// newFolding holds out enough rows to compare candidates, and more to calibrate.
func newFolding(data *rows.Source) folding {
	rows, _, _ := data.Dims()
	const leastRows = 6 // for any to be held out
	const toCompare, toCalibrate = 700, 1400
	if rows < leastRows*data.Ranks() {
		return folding{}
	}
	folds := max(min(max(6, rows/toCompare), 12), rows/mostHeldOut)
	each := rows / folds
	mostUsed := 6
	if data.Ordered() { // earlier folds have ever fewer rows to train on
		mostUsed = max(2, folds/3)
	}
	return folding{
		Folds:    folds,
		Used:     min(max(2, 1+(toCalibrate-1)/each), mostUsed),
		Compared: min(1+(toCompare-1)/each, 3),
	}
}

// split returns the folds that are used, for a model with so many outputs.
func (t *trainer) split(ctx context.Context, data *rows.Source, f folding, outputs int) ([]*fold, error) {
	if f.Used < 0 || f.Used > f.Folds || f.Folds == 1 {
		return nil, plan.ErrDamaged
	}
	if f.Used == 0 {
		return nil, nil
	}
	parts, err := data.Folds(ctx, f.Folds, f.Used, rng.Key(t.Seed, forFolds))
	if err != nil {
		return nil, err
	}
	const leastHeldOut = 40
	most := int(min(max(t.HeldOutValues/float64(outputs*len(parts)), leastHeldOut), mostHeldOut))
	all := make([]*fold, len(parts))
	for i, part := range parts {
		heldOut, err := t.sample(ctx, part.HeldOut, most)
		if err != nil {
			return nil, err
		}
		all[i] = &fold{train: part.Train, heldOut: heldOut}
	}
	return all, nil
}

func targetsOf(b rows.Block[float64]) *mat.Dense { return mat.NewDense(b.Y.Rows, b.Y.Cols, b.Y.Data) }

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
	pool.For(t.Threads, len(mixtures), func(i, _ int) {
		if slices.ContainsFunc(mixtures[i], func(r *run) bool { return !r.usable() }) {
			losses[i] = failed
			return
		}
		parts, err := newValidation(mixtures[i], j.draws).calibrate(ctx, j.search, 1)
		losses[i], errs[i] = j.total(parts), err
	})
	if err := data.Agree(cmp.Or(errs...)); err != nil {
		return nil, err
	}
	return losses, data.Broadcast(losses, 0)
}

// ascending returns the indices of the losses, the least first.
func ascending(losses []float64) []int {
	order := make([]int, len(losses))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(losses[i], losses[j]) })
	return order
}
