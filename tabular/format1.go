package tabular

import (
	"context"
	"fmt"

	"github.com/arcgp/arcgp/internal/data/plan"
	"github.com/arcgp/arcgp/internal/data/svidata"
	"github.com/arcgp/arcgp/internal/data/table"
	"github.com/arcgp/arcgp/svi"
)

// A checkpoint of format 1 has runs but no plan. Those runs were made on the narrow
// encoding, and on the rows that have every target, so a fit that resumes them must be too.

// resumesFormat1 reports whether rank 0's checkpoint is of format 1. It is collective.
func (d *Data) resumesFormat1(c svi.Config) (bool, error) {
	return plan.Format1(svidata.Source(d.rows), c.Checkpoint)
}

// forCheckpoint calls fit with the rows on which c's checkpoint was made. Where those are
// not all, levels and medians came from them alone, so the table is read again. It is collective.
func (d *Data) forCheckpoint(ctx context.Context, c svi.Config, fit func(*Data) (*Model, error)) (*Model, error) {
	if d.reread == nil {
		return fit(d)
	}
	old, err := d.resumesFormat1(c)
	if err != nil {
		return nil, err
	}
	if !old {
		return fit(d)
	}
	complete, err := d.reread(ctx)
	if err != nil {
		return nil, err
	}
	defer complete.Close()
	if d.notice != nil {
		d.notice(fmt.Sprintf("the checkpoint was made on the %s with every target, so training goes on with those", table.Count(complete.Rows(), "row")))
	}
	return fit(complete)
}
