package model

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/arcgp/arcgp/asm"
	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/model/lik"
	"github.com/arcgp/arcgp/internal/modelfile"
	"github.com/arcgp/arcgp/internal/words/fault"
)

// Load reads an archive of the given kind, and has read fill in a new model from it.
func Load[M any](r io.Reader, kind string, read func(*M, *modelfile.Archive) error) (*M, error) {
	if _, err := asm.ISA(); err != nil {
		return nil, err
	}
	a, err := modelfile.Read(r)
	if err != nil {
		return nil, err
	}
	if a.Kind() != kind {
		return nil, fmt.Errorf("the file holds a model of kind %q, not %q", a.Kind(), kind)
	}
	m := new(M)
	if err := cmp.Or(read(m, a), checkLists(a)); err != nil {
		if !errors.As(err, new(*fault.BudgetError)) {
			err = fault.Mark(fault.ErrDamaged, err)
		}
		return nil, fmt.Errorf("cannot load the model: %w", err)
	}
	return m, nil
}

// checkLists checks that each list in a's report, if it is there, has an element
// for each input or for each target.
func checkLists(a *modelfile.Archive) error {
	var r struct {
		Inputs    int   `json:"inputs"`
		Targets   int   `json:"targets"`
		Relevance []any `json:"relevance"`
		HeldOut   []any `json:"held_out"`
		Baseline  []any `json:"baseline"`
	}
	if err := a.JSON("report", &r); err != nil {
		return err
	}
	fits := func(list []any, n int) bool { return list == nil || len(list) == n }
	if !fits(r.Relevance, r.Inputs) || !fits(r.HeldOut, r.Targets) || !fits(r.Baseline, r.Targets) {
		return fmt.Errorf("its report is inconsistent: %d inputs with %d relevances, and %d targets with %d held-out and %d baseline scores",
			r.Inputs, len(r.Relevance), r.Targets, len(r.HeldOut), len(r.Baseline))
	}
	return nil
}

// PutLogs records the columns that a model takes the logarithms of, if there are any.
func PutLogs(a *modelfile.Archive, logs rows.Logs) error {
	if !logs.Any() {
		return nil
	}
	a.Require(2)
	return a.PutJSON("logs", logs)
}

// GetLogs reads and validates what PutLogs stored for a [Predictor] of the given shape.
func GetLogs(a *modelfile.Archive, inputs, targets int, family *lik.Family) (logs rows.Logs, err error) {
	if !a.Has("logs") {
		return logs, nil
	}
	if err := a.JSON("logs", &logs); err != nil {
		return logs, err
	}
	return logs, cmp.Or(logs.Check(inputs, targets), CheckLogTargets(logs, family))
}
