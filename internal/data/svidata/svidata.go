// Package svidata is the one door between the public types of package svi and the
// data layer behind them. Outside svi itself, nothing else converts them.
package svidata

import (
	"context"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/data/checkpoint"
	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/svi"
)

// Source returns the table behind d, which may be nil.
func Source(d *svi.Data) *rows.Source { return (*rows.Source)(d) }

// Data returns s as the public packages take it.
func Data(s *rows.Source) *svi.Data { return (*svi.Data)(s) }

// Encode checks source and prepares it for training, like [svi.Encode] but with an
// encoding that may read sparse rows. It is collective.
func Encode[T blas.Float](ctx context.Context, source *rows.Source, e rows.Encoding[T]) (*svi.Set[T], error) {
	set, err := rows.Encode(ctx, source, e)
	return (*svi.Set[T])(set), err
}

// View returns the set for part, a fold or a subset of the table that whole
// encodes. It shares whole's encoded rows. It is collective.
func View[T blas.Float](ctx context.Context, whole *svi.Set[T], part *rows.Source) (*svi.Set[T], error) {
	view, err := encoded(whole).View(ctx, part)
	return (*svi.Set[T])(view), err
}

// Concurrency returns how many runs should train on set at once.
func Concurrency[T blas.Float](set *svi.Set[T]) int { return encoded(set).Concurrency() }

func encoded[T blas.Float](set *svi.Set[T]) *rows.Encoded[T] { return (*rows.Encoded[T])(set) }

// Plan reads the JSON document that SetPlan stored in c, if there is one. Among
// several ranks only that of rank 0 counts. c may be nil.
func Plan(c *svi.Checkpoint, into any) (found bool, err error) { return file(c).Plan(into) }

// SetPlan stores the plan of a fit in c, as JSON. It reaches the disk with the next
// run that saves. c may be nil.
func SetPlan(c *svi.Checkpoint, plan any) error { return file(c).SetPlan(plan) }

// Unplanned reports whether c has runs but no plan, as files of format 1 do. c may
// be nil.
func Unplanned(c *svi.Checkpoint) bool { return file(c).Unplanned() }

// Records returns what c holds of each run, but for its arrays. c may be nil.
func Records(c *svi.Checkpoint) []checkpoint.Record { return file(c).Records() }

// Notices returns what a fit's report should say of c, which may be nil.
func Notices(c *svi.Checkpoint) []string {
	if err := c.Err(); err != nil {
		return []string{"a checkpoint could not be saved, and training went on without it: " + err.Error()}
	}
	return nil
}

func file(c *svi.Checkpoint) *checkpoint.File { return (*checkpoint.File)(c) }
