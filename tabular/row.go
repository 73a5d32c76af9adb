package tabular

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/arcgp/arcgp/gp"
	"github.com/arcgp/arcgp/internal/data/schema"
	"github.com/arcgp/arcgp/internal/data/table"
)

// A Row is the prediction for one row of inputs.
type Row struct {
	_ [0]func()

	// Estimates has an element for each target, and is nil for classes.
	Estimates []Estimate

	// Label is the likeliest class, and Probabilities is keyed by class.
	Label         string
	Probabilities map[string]float64

	// Outside is set if an input lies far outside its training range.
	Outside bool

	// Notices tell of values imputed and of categories never seen.
	Notices []string
}

// An Estimate describes the predictive distribution of one target, in its units.
type Estimate struct {
	_ [0]func()

	Target           string
	Mean, SD         float64 // of a new observation, noise included
	Lower95, Upper95 float64 // its 2.5% and 97.5% quantiles
	LatentSD         float64 // of the function, without noise
}

// PredictRow predicts from values keyed by column name. Every input must have a
// key, and other keys are ignored. A value is a number, a bool, a [time.Time],
// a [time.Duration], a string as it would stand in a file, a pointer to one of
// those, or a [database/sql/driver.Valuer]. nil and NaN are missing values.
//
// Unless ctx has ended, an error is the fault of the values. No [Format] applies,
// so pass numbers and times as such wherever their text could be ambiguous.
func (m *Model) PredictRow(ctx context.Context, values map[string]any) (*Row, error) {
	row := &Row{}
	s := m.schema
	notice := func(text string) { row.Notices = append(row.Notices, text) }
	r, err := table.FromValues(values, s.Options(table.Format{}, notice))
	if err != nil {
		return nil, err
	}
	e := s.NewEncoder(schema.Predicting, notice)
	if err := e.Bind(r); err != nil {
		return nil, err
	}
	encoded, _, err := e.Encode(nil)
	if err != nil {
		return nil, err
	}
	x := newQueries(shape{rows: 1, inputs: s.Width(), nonZeros: len(encoded.Index)}, m.sparse())
	x.add(encoded)
	e.Report()
	p, err := m.answering(x).Predict(ctx, x.matrix())
	if err != nil {
		return nil, err
	}
	if firstNotFinite(matrices(p)...) >= 0 {
		return nil, errTooFar
	}

	row.Outside = p.Outside[0]
	classes := s.Classes()
	if classes == nil {
		for t := range s.Targets {
			row.Estimates = append(row.Estimates, estimate(p, 0, t))
			row.Estimates[t].Target = s.Name(&s.Targets[t])
		}
		return row, nil
	}
	row.Label = classes[floats.MaxIdx(p.Probabilities.RawRowView(0))]
	row.Probabilities = map[string]float64{}
	for k, class := range classes {
		row.Probabilities[class] = p.Probabilities.At(0, k)
	}
	return row, nil
}

func estimate(p *gp.Prediction, i, t int) Estimate {
	return Estimate{
		Mean: p.Mean.At(i, t), SD: math.Sqrt(p.Variance.At(i, t)), LatentSD: math.Sqrt(p.LatentVariance.At(i, t)),
		Lower95: p.Lower95.At(i, t), Upper95: p.Upper95.At(i, t),
	}
}
