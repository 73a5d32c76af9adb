package table

import (
	"context"
	"errors"
	"io"
	"slices"
)

// addLabels puts the columns of the file of labels after those of r.
func (s *Source) addLabels(ctx context.Context, r *Reader, o *Options) error {
	forLabels := *o
	forLabels.Format = Format{Encoding: o.Encoding, Decimal: o.Decimal, Dates: o.Dates, Missing: o.Missing, NotMissing: o.NotMissing}
	labels, err := s.openInput(ctx, s.labels, &forLabels)
	if err != nil {
		return err
	}
	r.labels = labels
	r.closers = append(r.closers, labels)
	names := labels.Names
	if !labels.Named {
		names = slices.Repeat([]string{"label"}, len(names))
	}
	for _, j := range labels.Nominal {
		r.Nominal = append(r.Nominal, len(r.Names)+j)
	}
	r.Names, _ = distinctNames(append(r.Names, names...))
	r.Labels = len(names)
	return nil
}

// joinLabels extends the row with the next row of the labels. end is io.EOF if
// there was no row.
func (r *Reader) joinLabels(end error) error {
	err := r.labels.Next()
	switch {
	case err == nil && end == nil:
		r.joined = append(append(r.joined[:0], r.Cells...), r.labels.Cells...)
		r.Cells = r.joined
	case err == nil:
		return FileErrorf(r.labels.File, "%s has %s, but %s has more labels", r.File, Count(r.row-1, "row"), r.labels.File)
	case errors.Is(err, io.EOF) && end == nil:
		return FileErrorf(r.labels.File, "%s has %s, but %s has more rows", r.labels.File, Count(r.row-1, "label"), r.File)
	}
	return err
}
