package dgp

import (
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/arcgp/arcgp/asm"
	"github.com/arcgp/arcgp/gp"
	"github.com/arcgp/arcgp/internal/modelfile"
)

// load reads an archive of the given kind, and hands it to read.
func load(r io.Reader, kind string, read func(*modelfile.Archive) error) error {
	if _, err := asm.ISA(); err != nil {
		return err
	}
	a, err := modelfile.Read(r)
	if err != nil {
		return err
	}
	if a.Kind() != kind {
		return fmt.Errorf("the file holds a model of kind %q, not %q", a.Kind(), kind)
	}
	if err := read(a); err != nil {
		return fmt.Errorf("cannot load the model: %w", err)
	}
	return nil
}

// cloneReport returns a report that shares no memory with r.
func cloneReport(r gp.Report) gp.Report {
	r.Settings, r.Relevance, r.Notices = maps.Clone(r.Settings), slices.Clone(r.Relevance), slices.Clone(r.Notices)
	for _, score := range []**gp.Score{&r.HeldOut, &r.Baseline} {
		if *score != nil {
			*score = new(**score)
		}
	}
	return r
}
