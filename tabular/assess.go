package tabular

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/gp"
	"github.com/arcgp/arcgp/internal/data/schema"
	"github.com/arcgp/arcgp/internal/model"
)

// An Assessment is a target's score, with those that cost more to work out.
type Assessment struct {
	_ [0]func()

	gp.Score

	// CRPS is the mean continuous ranked probability score, in the target's units.
	// Lower is better. It is NaN for classes.
	CRPS float64

	// AUC is the area under the ROC curve, from a fine histogram of the log odds. It is
	// NaN unless the model has two classes, and the rows have both.
	AUC float64
}

// Evaluate scores the model on the rows of src that have targets. It returns a
// score for each of Schema().Targets, which is zero if no row has that one.
func (m *Model) Evaluate(ctx context.Context, src Source, c PredictConfig) ([]gp.Score, error) {
	return m.evaluate(ctx, src, &c, func(*batch, *Block) error { return nil })
}

// Assess is like Evaluate, with further scores.
func (m *Model) Assess(ctx context.Context, src Source, c PredictConfig) ([]Assessment, error) {
	if !m.isFitted() {
		return nil, errNoModel
	}
	var roc model.ROC
	crps := make([]average, len(m.schema.Targets))
	scores, err := m.evaluate(ctx, src, &c, func(b *batch, block *Block) error {
		if len(m.schema.Classes()) == 2 {
			for i := range b.places {
				roc.Add(block.Probabilities.RawRowView(i), int(block.Y.At(i, 0)), b.weight(i))
			}
		}
		if block.Distribution == nil {
			return nil
		}
		values, err := block.Distribution.CRPS(ctx, block.Y)
		if err == nil {
			addColumns(crps, values, b)
		}
		return err
	})
	var all []Assessment
	for t, score := range scores {
		all = append(all, Assessment{Score: score, CRPS: crps[t].sum / crps[t].weight, AUC: roc.AUC()})
	}
	return all, err
}

// evaluate is Evaluate, which also passes each batch to use.
func (m *Model) evaluate(ctx context.Context, src Source, c *PredictConfig, use func(*batch, *Block) error) ([]gp.Score, error) {
	if !m.isFitted() {
		return nil, errNoModel
	}
	var tally model.Tally
	err := m.run(ctx, src, schema.Scoring, c, func(b *batch, block *Block) error {
		p := block.Prediction
		scored := model.Prediction{Mean: p.Mean, Lower95: p.Lower95, Upper95: p.Upper95, Probabilities: p.Probabilities, LogDensity: p.LogDensity}
		tally.Add(&scored, block.Y, b.weights)
		return use(b, block)
	})
	if err != nil {
		return nil, err
	}
	return model.Tallied[gp.Score](&tally), nil
}

type average struct{ sum, weight float64 }

// addColumns adds each column of values, but for NaN, to its average.
func addColumns(averages []average, values *mat.Dense, b *batch) {
	for i := range b.places {
		for j, v := range values.RawRowView(i) {
			if !math.IsNaN(v) {
				averages[j].sum += b.weight(i) * v
				averages[j].weight += b.weight(i)
			}
		}
	}
}
