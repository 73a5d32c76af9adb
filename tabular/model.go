package tabular

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/dgp"
	"github.com/arcgp/arcgp/gp"
	"github.com/arcgp/arcgp/internal/data/schema"
	"github.com/arcgp/arcgp/internal/data/table"
	"github.com/arcgp/arcgp/internal/modelfile"
	"github.com/arcgp/arcgp/internal/words/fault"
)

// A Model is a fitted model of any method, with the names and encodings of its
// columns. It never changes, and is safe for concurrent use.
type Model struct {
	schema  *schema.Schema
	model   method
	trained *domain
	askers  *sync.Pool
}

func (m *Model) isFitted() bool { return m != nil && m.model != nil }

// method is what the models of every method have in common.
type method interface {
	Predict(ctx context.Context, x mat.Matrix) (*gp.Prediction, error)
	Evaluate(ctx context.Context, x, y mat.Matrix) (*gp.Prediction, error)
	Report() gp.Report
	Save(io.Writer) error
}

// schemaEntry is the entry that a Model adds to its method's archive.
const schemaEntry = "table"

// newModel joins a schema and a model, if they agree.
func newModel(s *schema.Schema, extents []extent, m method) (*Model, error) {
	r := m.Report()
	if r.Inputs != s.Width() || r.Targets != len(s.Targets) || r.Classes != len(s.Classes()) {
		return nil, fmt.Errorf("the model has %d inputs, %d targets and %d classes, but its columns give %d, %d and %d",
			r.Inputs, r.Targets, r.Classes, s.Width(), len(s.Targets), len(s.Classes()))
	}
	return &Model{s, m, &domain{extents}, new(sync.Pool)}, nil
}

// manyInputs is the width from which a deep GP is asked about sparse rows. The model
// alone decides, so that the other rows cannot affect a row's prediction.
const manyInputs = 64

// sparse reports whether the model's inputs are best passed by their non-zeros.
func (m *Model) sparse() bool {
	_, deep := m.model.(*dgp.Model)
	return deep && m.schema.Width() >= manyInputs
}

// answering returns the model to ask about q, which knows those rows' noise.
func (m *Model) answering(q *queries) method {
	if oneLayer, ok := m.model.(*gp.Model); ok && m.schema.NoiseSD != nil {
		return oneLayer.WithNoiseSD(q.noiseSD)
	}
	return m.model
}

// Save writes the model in the format of the project's docs/model-format.md.
// The Load function of the method's own package reads it too.
func (m *Model) Save(w io.Writer) error {
	if !m.isFitted() {
		return errNoModel
	}
	var own bytes.Buffer
	if err := m.model.Save(&own); err != nil {
		return err
	}
	a, err := modelfile.Read(&own)
	if err != nil {
		return err
	}
	a.Require(m.schema.Version())
	if err := a.PutJSON(schemaEntry, m.schema); err != nil {
		return err
	}
	putExtents(a, m.trained.extents)
	return a.Write(w)
}

// Load reads a model that Save or the arcgp command wrote, of any method.
func Load(r io.Reader) (*Model, error) {
	var file bytes.Buffer
	a, err := modelfile.Read(io.TeeReader(r, &file))
	if err != nil {
		return nil, err
	}
	m, err := loadMethod(a.Kind(), &file)
	if err != nil {
		return nil, err
	}
	if !a.Has(schemaEntry) {
		return nil, errors.New("the model has no column names: it was saved by package dgp or gp, which can load it")
	}
	s := new(schema.Schema)
	if err := a.JSON(schemaEntry, s); err != nil {
		return nil, err
	}
	if err := s.Prepare(); err != nil {
		return nil, fault.Mark(fault.ErrDamaged, fmt.Errorf("the model's columns are damaged: %w", err))
	}
	extents, err := getExtents(a, len(s.Inputs))
	if err != nil {
		return nil, err
	}
	loaded, err := newModel(s, extents, m)
	return loaded, fault.Mark(fault.ErrDamaged, err)
}

func loadMethod(kind string, r io.Reader) (method, error) {
	switch kind {
	case "dgp":
		return dgp.Load(r)
	case "dgp-ep":
		return dgp.LoadEP(r)
	case "gp":
		return gp.Load(r)
	}
	err := fmt.Errorf("the file holds a %s, which is not a model that this version knows", table.Quote(kind))
	if kind == "checkpoint" {
		return nil, fault.Mark(fault.ErrDamaged, err)
	}
	return nil, fault.Mark(fault.ErrNewer, err)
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
