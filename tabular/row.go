package tabular

import (
	"cmp"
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

// PredictRows is [Model.PredictRow] for many rows, which it predicts together and so
// faster. Each has the answer that it would have alone, to within rounding. The first
// faulty row ends the call, with an [InputError] that counts it from 1.
func (m *Model) PredictRows(ctx context.Context, values []map[string]any) ([]Row, error) {
	e, err := m.rowEncoder()
	if err != nil {
		return nil, err
	}
	defer m.encoders.Put(e)
	answers := make([]Row, len(values))
	size := min(batchRows, max(1, batchBytes/8/m.schema.Width()))
	if m.sparse() {
		size = batchRows
	}
	for first := 0; first < len(values); first += size {
		end := min(first+size, len(values))
		if err := m.predictBatch(ctx, e, answers[first:end], values[first:end], first); err != nil {
			return nil, err
		}
	}
	return answers, nil
}

// predictBatch answers some rows, which follow so many others.
func (m *Model) predictBatch(ctx context.Context, e *rowEncoder, answers []Row, values []map[string]any, before int) error {
	e.x.reset()
	for i := range values {
		if err := e.add(&answers[i], values[i]); err != nil {
			return table.InRow(before+i+1, err)
		}
	}
	p, err := m.predict(ctx, e.x)
	if err != nil {
		for i := 0; i < len(values) && ctx.Err() == nil; i++ { // to find the row at fault
			if _, err := m.PredictRow(ctx, values[i]); err != nil && ctx.Err() == nil {
				return table.InRow(before+i+1, err)
			}
		}
		return cmp.Or(ctx.Err(), err)
	}
	targets := len(m.schema.Targets)
	estimates := make([]Estimate, len(values)*targets)
	for i := range answers {
		m.fill(&answers[i], estimates[i*targets:][:0:targets], p, i)
	}
	return nil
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
