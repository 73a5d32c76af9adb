package tabular

import (
	"cmp"
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/gp"
	"github.com/arcgp/arcgp/internal/data/table"
)

// RowsConfig holds the settings of [Model.PredictRows]. Both need numeric targets.
type RowsConfig struct {
	_ [0]func()

	// Quantiles are probabilities between 0 and 1. Each Estimate gets those quantiles
	// of a new observation, in the same order.
	Quantiles []float64

	// Above, unless it is nil, asks for the probability that the target exceeds it.
	Above *float64
}

// PredictRows is [Model.PredictRow] for many rows, which it predicts together and so
// faster. Each has the answer that it would have alone, to within rounding. The first
// faulty row ends the call, with an [InputError] that counts it from 1.
func (m *Model) PredictRows(ctx context.Context, values []map[string]any, c RowsConfig) ([]Row, error) {
	e, err := m.rowEncoder()
	if err != nil {
		return nil, err
	}
	defer m.encoders.Put(e)
	if err := m.checkStatistics(c.Quantiles, c.Above); err != nil {
		return nil, err
	}
	answers := make([]Row, len(values))
	size := min(batchRows, max(1, batchBytes/8/m.schema.Width()))
	if m.sparse() {
		size = batchRows
	}
	for first := 0; first < len(values); first += size {
		end := min(first+size, len(values))
		p, err := m.predictBatch(ctx, e, answers[first:end], values[first:end], first)
		if err != nil {
			return nil, err
		}
		if err := c.addStatistics(ctx, answers[first:end], p.Distribution); err != nil {
			return nil, err
		}
	}
	return answers, nil
}

// predictBatch answers some rows, which follow so many others.
func (m *Model) predictBatch(ctx context.Context, e *rowEncoder, answers []Row, values []map[string]any, before int) (*gp.Prediction, error) {
	e.x.reset()
	for i := range values {
		if err := e.add(&answers[i], values[i]); err != nil {
			return nil, table.InRow(before+i+1, err)
		}
	}
	p, err := m.predict(ctx, e.x)
	if err != nil {
		return nil, cmp.Or(m.firstFault(ctx, values, before), err)
	}
	targets := len(m.schema.Targets)
	estimates := make([]Estimate, len(values)*targets)
	for i := range answers {
		m.fill(&answers[i], estimates[i*targets:][:0:targets], p, i)
	}
	return p, nil
}

// firstFault predicts rows one at a time, to find the one that spoiled their batch.
func (m *Model) firstFault(ctx context.Context, values []map[string]any, before int) error {
	for i := range values {
		_, err := m.PredictRow(ctx, values[i])
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			return table.InRow(before+i+1, err)
		}
	}
	return nil
}

// addStatistics gives the estimates of answers what c asks for, from their distribution.
func (c RowsConfig) addStatistics(ctx context.Context, answers []Row, d *gp.Distribution) error {
	each := func(values *mat.Dense, set func(*Estimate, float64)) {
		for i, row := range answers {
			for t := range row.Estimates {
				set(&row.Estimates[t], values.At(i, t))
			}
		}
	}
	if len(c.Quantiles) > 0 {
		quantiles, err := d.Quantiles(ctx, c.Quantiles...)
		if err != nil {
			return err
		}
		for _, values := range quantiles {
			each(values, func(e *Estimate, v float64) { e.Quantiles = append(e.Quantiles, v) })
		}
	}
	if c.Above != nil {
		above, err := d.Above(ctx, *c.Above)
		if err != nil {
			return err
		}
		each(above, func(e *Estimate, v float64) { e.Above = v })
	}
	return nil
}
