package tabular

import (
	"context"
	"math"

	"github.com/arcgp/arcgp/gp"
	"github.com/arcgp/arcgp/internal/data/schema"
	"github.com/arcgp/arcgp/internal/model"
)

// A FullScore is a target's score, with those that cost more to work out.
type FullScore struct {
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
	if !m.isFitted() {
		return nil, errNoModel
	}
	return m.evaluate(ctx, src, &c, func(*batch, *Block) error { return nil })
}

// EvaluateFull is like Evaluate, and also gives the CRPS or the AUC.
func (m *Model) EvaluateFull(ctx context.Context, src Source, c PredictConfig) ([]FullScore, error) {
	if !m.isFitted() {
		return nil, errNoModel
	}
	var roc model.ROC
	crps := make([]average, len(m.schema.Targets))
	scores, err := m.evaluate(ctx, src, &c, func(b *batch, block *Block) error {
		if block.Distribution != nil {
			return addCRPS(ctx, crps, b, block)
		}
		if len(m.schema.Classes()) == 2 {
			for i := range b.places {
				roc.Add(block.Probabilities.RawRowView(i), int(block.Y.At(i, 0)), b.weight(i))
			}
		}
		return nil
	})
	var full []FullScore
	for t, score := range scores {
		full = append(full, FullScore{Score: score, CRPS: crps[t].sum / crps[t].weight, AUC: roc.AUC()})
	}
	return full, err
}

// evaluate is Evaluate, which also passes each batch to use.
func (m *Model) evaluate(ctx context.Context, src Source, c *PredictConfig, use func(*batch, *Block) error) ([]gp.Score, error) {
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

// addCRPS adds the score of each observed target in a batch to that target's average.
func addCRPS(ctx context.Context, averages []average, b *batch, block *Block) error {
	predictive := (*model.Predictive)(block.Distribution)
	tables, err := predictive.Tabulate(ctx, 1, func(_, row, target int, d model.Distribution) float64 {
		y := block.Y.At(row, target)
		if math.IsNaN(y) {
			return y
		}
		return model.CRPS(d, y)
	})
	if err != nil {
		return err
	}
	for i := range b.places {
		for target, score := range tables[0].RawRowView(i) {
			if !math.IsNaN(score) {
				averages[target].sum += b.weight(i) * score
				averages[target].weight += b.weight(i)
			}
		}
	}
	return nil
}
