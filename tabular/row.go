package tabular

import (
	"context"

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

	// These answer the fields of a [RowsConfig] that have the same names.
	Quantiles []float64
	Above     float64
}

// PredictRow predicts from values keyed by column name. Every input must have a
// key, and other keys are ignored. A value is a number, a bool, a [time.Time],
// a [time.Duration], a string as it would stand in a file, a pointer to one of
// those, or a [database/sql/driver.Valuer]. nil and NaN are missing values.
//
// An [InputError] is the fault of the values. No [Format] applies, so pass numbers
// and times as such wherever their text could be ambiguous.
func (m *Model) PredictRow(ctx context.Context, values map[string]any) (*Row, error) {
	e, err := m.rowEncoder()
	if err != nil {
		return nil, err
	}
	defer m.encoders.Put(e)
	e.x.reset()
	answer := &struct { // in one allocation
		Row
		first [1]Estimate
	}{}
	row := &answer.Row
	if err := e.add(row, values); err != nil {
		return nil, err
	}
	p, err := m.predict(ctx, e.x)
	if err != nil {
		return nil, err
	}
	m.fill(row, answer.first[:0], p, 0)
	return row, nil
}

// A rowEncoder holds what one call needs to encode rows. A Model keeps them for reuse.
type rowEncoder struct {
	values *schema.ValueEncoder
	x      *queries
}

func (m *Model) rowEncoder() (*rowEncoder, error) {
	if !m.isFitted() {
		return nil, errNoModel
	}
	if e, ok := m.encoders.Get().(*rowEncoder); ok {
		return e, nil
	}
	encoder, err := m.schema.NewValueEncoder()
	return &rowEncoder{encoder, newQueries(shape{rows: 1, inputs: m.schema.Width()}, m.sparse())}, err
}

// add encodes one more row, and sets its notices.
func (e *rowEncoder) add(row *Row, values map[string]any) error {
	x, notices, err := e.values.Encode(values)
	if err == nil {
		e.x.add(x)
		row.Notices = notices
	}
	return err
}

// predict asks the model about rows of the right shape, so that only their values can be
// at fault.
func (m *Model) predict(ctx context.Context, x *queries) (*gp.Prediction, error) {
	p, err := m.withKnownNoise(x).Predict(ctx, x.matrix())
	if err == nil && firstNotFinite(matrices(p)...) >= 0 {
		err = errTooFar
	}
	if err != nil {
		return nil, table.Position{}.Blame("", err)
	}
	return p, nil
}

// fill sets row from row i of p, and appends its estimates to room.
func (m *Model) fill(row *Row, room []Estimate, p *gp.Prediction, i int) {
	s := m.schema
	row.Outside = p.Outside[i]
	classes := s.Targets[0].Levels
	if len(classes) == 0 {
		for t := range s.Targets {
			e := estimate(p, i, t)
			e.Target = s.Name(&s.Targets[t])
			room = append(room, e)
		}
		row.Estimates = room
		return
	}
	probabilities := p.Probabilities.RawRowView(i)
	row.Label = classes[floats.MaxIdx(probabilities)].Name
	row.Probabilities = make(map[string]float64, len(classes))
	for k, class := range classes {
		row.Probabilities[class.Name] = probabilities[k]
	}
}

func estimate(p *gp.Prediction, i, t int) Estimate {
	return Estimate{
		Mean: p.Mean.At(i, t), SD: p.SD.At(i, t), LatentSD: p.LatentSD.At(i, t),
		Lower95: p.Lower95.At(i, t), Upper95: p.Upper95.At(i, t),
	}
}
