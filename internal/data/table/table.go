// Package table reads rows of named cells from the files in which people keep
// tables: delimited text, LIBSVM text, ARFF, IDX and npy arrays, and formats added
// with [Register] and [RegisterWorkbooks], each of them gzipped or not.
//
// A file's format and layout are worked out from its first bytes, never from
// its name. Rows are then read one at a time, in constant memory. The package
// says what each cell holds; what a column means is for the caller to decide.
package table

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
)

// Limits on what a file may hold.
const (
	MaxColumns = 100_000
	maxLine    = 16 << 20 // bytes in one row of a text file
)

// Rows is the part of a reader that depends on the file's format.
type Rows interface {
	// Next returns one cell per column, valid until the next call, or io.EOF.
	// Cells of kind Text are examined further by the Reader.
	Next() ([]Cell, error)
}

// Reader reads the rows of one file.
type Reader struct {
	File   string   // for messages
	Names  []string // distinct and not empty
	Named  bool     // Names come from the file, and not from the columns' positions
	Labels int      // how many of the last columns come from a file of labels
	Coded  bool     // the file is in IDX format, whose labels are always classes
	Cells  []Cell   // the current row

	Nominal []int // the columns that the file declares to be categories

	Sparse bool // the file is LIBSVM text: it does not tell its width, and has any target last

	// Stored, unless it is nil, lists the columns in which the current row may hold
	// anything but the number 0, in increasing order.
	Stored []int

	rows    Rows
	text    *textRows // rows, if it is delimited text
	lines   *scanner  // nil for binary formats
	sheet   bool      // the text was made of a workbook's sheet
	folders *Reader   // of the first columns, if the names of folders hold them
	labels  *Reader
	joined  []Cell
	row     int
	parser  parser
	options *Options
	closers []io.Closer
	scratch []byte
	told    []string // the flags that notices of guesses have named
}

// Next moves to the next row. It returns io.EOF after the last.
func (r *Reader) Next() error {
	r.row++
	cells, err := r.rows.Next()
	switch {
	case err != nil:
	case r.text != nil: // it parses its own cells, to know a row of totals
	case r.Stored == nil:
		r.parser.parse(cells)
	default:
		for _, j := range r.Stored {
			r.parser.parseFrom(j, cells[j:j+1])
		}
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return r.locate(err)
	}
	r.Cells = cells
	if r.folders != nil && err == nil {
		r.joined = append(append(r.joined[:0], r.folders.Cells...), cells...)
		r.Cells = r.joined
	}
	if r.labels != nil {
		return r.joinLabels(err)
	}
	return err
}

// owner returns the reader that column j comes from, and its index there.
func (r *Reader) owner(j int) (*Reader, int) {
	if own := len(r.Names) - r.Labels; j >= own {
		return r.labels, j - own
	}
	if j < r.leading() {
		return r.folders, j
	}
	return r, j - r.leading()
}

// Unit returns the unit of the Quantity in column j.
func (r *Reader) Unit(j int) string {
	r, j = r.owner(j)
	return r.parser.columns[j].unit
}

// Style returns what column j has shown so far of how it writes numbers and dates.
func (r *Reader) Style(j int) Style {
	r, j = r.owner(j)
	return r.parser.columns[j].Style
}

// Close releases the file.
func (r *Reader) Close() error {
	var err error
	for _, c := range slices.Backward(r.closers) {
		err = errors.Join(err, c.Close())
	}
	r.closers = nil
	return err
}

func (r *Reader) notice(format string, args ...any) {
	if r.options.Notice != nil {
		text := fmt.Sprintf(format, args...)
		if !r.OfValues() {
			text = r.File + ": " + text
		}
		r.options.Notice(text)
	}
}

// Scan reads the files in turn. For each it calls start, and then the function
// that start returns once for every row. Files without rows are an error only
// if all are so.
func (s *Source) Scan(ctx context.Context, o Options, start func(*Reader) (func() error, error)) error {
	rows := 0
	for i := range s.files {
		r, err := s.open(ctx, i, &o)
		if err != nil {
			return cmp.Or(s.checkUnchanged(i), err)
		}
		n, err := r.each(ctx, start)
		err = cmp.Or(s.checkUnchanged(i), errors.Join(err, r.Close()))
		if err != nil {
			return err
		}
		rows += n
		if o.Columns == nil {
			o.Columns = r.Names
		}
	}
	if rows == 0 {
		return FileErrorf(s.Name(), "%s has no data rows", s.Name())
	}
	return nil
}

func (r *Reader) each(ctx context.Context, start func(*Reader) (func() error, error)) (rows int, err error) {
	row, err := start(r)
	if err != nil {
		return 0, err
	}
	for ; ; rows++ {
		if rows%256 == 0 && ctx.Err() != nil {
			return rows, ctx.Err()
		}
		err := r.Next()
		if errors.Is(err, io.EOF) {
			return rows, nil
		}
		if err != nil {
			return rows, err
		}
		if err := row(); err != nil {
			return rows, err
		}
	}
}

// start completes a reader whose format is known.
func (r *Reader) start(rows Rows, names []string, named bool) {
	r.rows = rows
	r.Named = named
	var renamed []string
	r.Names, renamed = distinctNames(names)
	if len(renamed) > 0 {
		r.notice("some names occur twice, and the later ones became %s", List(renamed))
	}
	r.parser = newParser(r.Names, r.options)
	r.parser.guessed = func(j int, text []byte, reading, flag string) {
		if !slices.Contains(r.told, flag) {
			r.notice("%s in %s is ambiguous, and was read as %s (%s settles it)", Quote(string(text)), Quote(names[j]), reading, flag)
			r.told = append(r.told, flag)
		}
	}
}
