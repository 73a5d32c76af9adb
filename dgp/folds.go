package dgp

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/dgp/internal/encoder"
	"github.com/arcgp/arcgp/internal/data/plan"
	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/num/microkernel"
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
	n, _, _ := data.Dims()
	const leastRows = 6 // for any to be held out
	const toCompare, toCalibrate = 700, 1400
	if n < leastRows*data.Ranks() {
		return folding{}
	}
	folds := min(max(6, n/toCompare), 12)
	folds = max(folds, n/mostHeldOut)
	each := n / folds
	mostUsed := 6
	if data.Ordered() { // earlier folds have ever fewer rows to train on
		mostUsed = max(2, folds/3)
	}
	return folding{
		Folds:    folds,
		Used:     min(max(2, microkernel.CeilDiv(toCalibrate, each)), mostUsed),
		Compared: min(microkernel.CeilDiv(toCompare, each), 3),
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
