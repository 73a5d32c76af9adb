package svi

import "github.com/arcgp/arcgp/internal/data/rows"

// Annotations say what is known of a table beside its values. Every model that is
// fitted to the table heeds them, or returns an error that names the one it cannot.
// Group and Order say how to hold rows out, so they matter only to a model that does.
type Annotations struct {
	_ [0]func()

	// Each of these is nil, or has an element for every row.

	// Weight makes a row count as that many rows. A row of weight 0 is left out.
	Weight []float64

	// Rows that have the same Group are held out together.
	Group []int

	// Order says that the model will be asked about later rows, so the latest
	// are held out. An input that has the same values counts as time.
	Order []float64

	// NoiseSD is the standard deviation of each row's known noise, in the targets'
	// units. It adds to the noise that is learned.
	NoiseSD []float64

	// LogInputs and LogTargets list columns, counted from 0, to model on a log scale.
	// Their values must be positive. Results stay in the columns' own units.
	LogInputs, LogTargets []int
}

// Annotate returns d with the annotations, whose slices must not change while it is
// in use. Call it once, and before [Data.Share]. A fault in them is reported by the
// first call that trains on the result.
func (d *Data) Annotate(a Annotations) *Data {
	var groups []uint64
	for _, group := range a.Group {
		groups = append(groups, rows.GroupOf(uint64(group)))
	}
	s := d.source().Annotate(rows.Annotations{Weight: a.Weight, Group: groups, Order: a.Order, NoiseSD: a.NoiseSD})
	return newData(s.MarkOrder().WithLogs(rows.Logs{Inputs: a.LogInputs, Targets: a.LogTargets}))
}
