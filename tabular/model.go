package tabular

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/dgp"
	"github.com/arcgp/arcgp/gp"
	"github.com/arcgp/arcgp/internal/data/schema"
)

// A Model is a fitted model of any method, with the names and encodings of its
// columns. It never changes, and is safe for concurrent use.
type Model struct {
	schema   *schema.Schema
	model    method
	trained  *domain
	encoders *sync.Pool // of *rowEncoder
}

func (m *Model) isFitted() bool { return m != nil && m.model != nil }

// method is what the models of every method have in common.
type method interface {
	Predict(ctx context.Context, x mat.Matrix) (*gp.Prediction, error)
	Evaluate(ctx context.Context, x, y mat.Matrix) (*gp.Prediction, error)
	Report() gp.Report
	Save(io.Writer) error
}

// newModel joins a schema and a model, if they agree.
func newModel(s *schema.Schema, extents []extent, m method) (*Model, error) {
	r := m.Report()
	if r.Inputs != s.Width() || r.Targets != len(s.Targets) || r.Classes != len(s.Classes()) {
		return nil, fmt.Errorf("the model has %d inputs, %d targets and %d classes, but its columns give %d, %d and %d",
			r.Inputs, r.Targets, r.Classes, s.Width(), len(s.Targets), len(s.Classes()))
	}
	return &Model{schema: s, model: m, trained: &domain{extents}, encoders: new(sync.Pool)}, nil
}

// manyInputs is the width from which a deep GP is asked about sparse rows. The model
// alone decides, so that the other rows cannot affect a row's prediction.
const manyInputs = 64

// sparse reports whether the model's inputs are best passed by their non-zeros.
func (m *Model) sparse() bool {
	_, deep := m.model.(*dgp.Model)
	return deep && m.schema.Width() >= manyInputs
}

// withKnownNoise returns the model to ask about q, which adds those rows' known noise.
func (m *Model) withKnownNoise(q *queries) method {
	if oneLayer, ok := m.model.(*gp.Model); ok && m.schema.NoiseSD != nil {
		return oneLayer.WithNoiseSD(q.noiseSD)
	}
	return m.model
}

// Schema returns the columns that the model uses.
func (m *Model) Schema() Schema {
	if !m.isFitted() {
		return Schema{}
	}
	return describe(m.schema)
}

// Report says what the model is and how its fit went. It counts encoded inputs,
// of which a column may have several.
func (m *Model) Report() gp.Report {
	if !m.isFitted() {
		return gp.Report{}
	}
	return m.model.Report()
}

// Relevance is how much one column matters to a model.
type Relevance struct {
	_ [0]func()

	Name  string
	Share float64 // those of all inputs sum to 1
}

// Relevance ranks the input columns, the most relevant first. It sums the shares
// of [gp.Report] over each column's encoded inputs, and is nil if they are.
func (m *Model) Relevance() []Relevance {
	shares := m.Report().Relevance
	if shares == nil || len(shares) != m.schema.Width() {
		return nil
	}
	ranked := make([]Relevance, len(m.schema.Inputs))
	for i := range ranked {
		c := &m.schema.Inputs[i]
		ranked[i] = Relevance{Name: m.schema.Name(c), Share: floats.Sum(shares[:c.Width()])}
		shares = shares[c.Width():]
	}
	slices.SortStableFunc(ranked, func(a, b Relevance) int { return cmp.Compare(b.Share, a.Share) })
	return ranked
}
