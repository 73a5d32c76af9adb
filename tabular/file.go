package tabular

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/arcgp/arcgp/dgp"
	"github.com/arcgp/arcgp/gp"
	"github.com/arcgp/arcgp/internal/data/schema"
	"github.com/arcgp/arcgp/internal/data/table"
	"github.com/arcgp/arcgp/internal/modelfile"
	"github.com/arcgp/arcgp/internal/words/fault"
)

// schemaEntry is the entry that a Model adds to its method's archive.
const schemaEntry = "table"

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
