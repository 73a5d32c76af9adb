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
}

// A folding says how the rows are held out.
type folding struct {
	Folds    int `json:"folds"`    // into which they are dealt
	Used     int `json:"used"`     // of those, that members hold out; 0 for none
	Compared int `json:"compared"` // of those, on which candidates are compared
}

// newFolding holds out enough rows to compare candidates, and more to calibrate.
func newFolding(rows, ranks int) folding {
	const leastRows = 6 // for any to be held out
	const toCompare, toCalibrate = 700, 1400
	if rows < leastRows*ranks {
		return folding{}
	}
	folds := max(min(max(6, rows/toCompare), 12), rows/mostHeldOut)
	each := rows / folds
	return folding{
		Folds:    folds,
		Used:     min(max(2, 1+(toCalibrate-1)/each), 6),
		Compared: min(1+(toCompare-1)/each, 3),
	}
}

// split returns the folds that are used.
func (t *trainer) split(ctx context.Context, data *rows.Source, f folding) ([]*fold, error) {
	if f.Used < 0 || f.Used > f.Folds || f.Folds == 1 {
		return nil, errDamagedPlan
	}
	all := make([]*fold, f.Used)
	for i := range all {
		train, rest := data.Split(f.Folds, i, rng.Key(t.Seed, forFolds))
		heldOut, err := t.sample(ctx, rest, mostHeldOut)
		if err != nil {
			return nil, err
		}
		all[i] = &fold{train: train, heldOut: heldOut}
	}
	return all, nil
}

// rows returns the held-out inputs and targets.
func (f *fold) rows() (x mat.Matrix, y *mat.Dense) {
	return rows.Inputs(f.heldOut), targetsOf(f.heldOut)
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
		var members []ensemble.Member
		for _, r := range runs {
			if r.fold == f {
				members = append(members, r.member(max(leastDraws, draws*len(v.folds)/len(runs))))
			}
		}
		view := *runs[0].view
		view.Inputs = cmp.Or(f.forHeldOut, view.Inputs)
		v.ensembles = append(v.ensembles, ensemble.New(&view, members))
	}
	return v
}

// calibrate gives the ensembles the calibration that suits all the held-out rows
// best. It returns the loss of ensemble.Calibrate, and the charge for the RMSE.
func (v validation) calibrate(ctx context.Context, halvings, threads int) (density, accuracy float64, err error) {
	trials := make([]ensemble.Trial, len(v.folds))
	for i, f := range v.folds {
		x, y := f.rows()
		trials[i], err = v.ensembles[i].Try(ctx, x, y, threads)
		if err != nil {
			return 0, 0, err
		}
	}
	calibration, density := ensemble.Calibrate(trials, halvings)
	for _, e := range v.ensembles {
		e.Calibration = calibration
	}
	return density, ensemble.ErrorLoss(trials, calibration), nil
}

// scores returns each target's score over all the held-out rows.
func (v validation) scores(ctx context.Context, threads int) (pooled []gp.Score, err error) {
	for i, f := range v.folds {
		x, y := f.rows()
		p, err := v.ensembles[i].Predict(ctx, x, y, threads)
		if err != nil {
			return nil, err
		}
		pooled = model.PoolScores(pooled, model.Scores[gp.Score](p, y))
	}
	return pooled, nil
}

// failed is the held-out loss of runs of which one has diverged.
const failed = math.MaxFloat32

// heldOutLosses returns the loss of each mixture of runs on the rows that they held
// out: the calibrated negative log density, and a charge for the RMSE. All ranks
// of data get the same answer.
func (t *trainer) heldOutLosses(ctx context.Context, data *rows.Source, mixtures [][]*run, draws, halvings int) ([]float64, error) {
	ctx = context.WithoutCancel(ctx) // this is brief, and ranks must not part ways
	losses := make([]float64, len(mixtures))
	errs := make([]error, len(mixtures))
	pool.For(t.Threads, len(mixtures), func(i, _ int) {
		if slices.ContainsFunc(mixtures[i], func(r *run) bool { return !r.usable() }) {
			losses[i] = failed
			return
		}
		density, accuracy, err := newValidation(mixtures[i], draws).calibrate(ctx, halvings, 1)
		losses[i], errs[i] = density+accuracy, err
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
