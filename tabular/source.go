package tabular

import (
	"cmp"
	"errors"
	"io"

	"github.com/arcgp/arcgp/internal/data/table"
)

// A Source says where a table is. It may be delimited text, LIBSVM text, ARFF, or
// an IDX or npy array, gzipped or not. The content tells which. For Parquet, import
// [github.com/arcgp/arcgp/tabular/parquet], and for Excel workbooks
// [github.com/arcgp/arcgp/tabular/xlsx].
type Source struct {
	_ [0]func()

	// Paths are files that are read as one table. "-" is standard input.
	Paths []string

	// Reader, instead of Paths, holds the table. Messages call it Name.
	Reader io.Reader
	Name   string

	// Columns and Values, instead of either, are the table's names and its rows. A value
	// is as for [Model.PredictRow]. Messages call this table Name too.
	Columns []string
	Values  [][]any

	// Labels is the path of a file with the targets, classes or numbers: one row
	// for each row of the table, as IDX data has.
	Labels string

	Format Format
}

// File returns the Source for files that are read as one table.
func File(paths ...string) Source { return Source{Paths: paths} }

// Format overrides what would be detected about a text file.
type Format struct {
	_ [0]func()

	Delimiter string // one punctuation mark, "tab", or "space" for runs of blanks
	Decimal   string // the decimal mark: "point" or "comma"
	Header    string // whether the table has a row of names: "yes" or "no"
	Encoding  string // a WHATWG label, such as "windows-1251" or "shift_jis"
	Dates     string // how to read 01/02/2024: "dmy" or "mdy"
	Sheet     string // the name of a workbook's sheet; by default the first
	Skip      int    // lines to skip at the top

	// Missing lists further spellings of a missing value, such as "-999".
	// NotMissing lists usual ones that are words here, as "NA" may be a region.
	// A model remembers both, and later lists add to those.
	Missing, NotMissing []string
}

// Validate reports a field that holds none of its allowed values.
func (f Format) Validate() error {
	t := f.table()
	return t.Validate()
}

func (f Format) table() table.Format {
	return table.Format{
		Delimiter: f.Delimiter, Decimal: f.Decimal, Header: f.Header,
		Encoding: f.Encoding, Dates: f.Dates, Sheet: f.Sheet, Skip: f.Skip, Missing: f.Missing, NotMissing: f.NotMissing,
	}
}

func (s *Source) open() (*table.Source, error) {
	if err := s.Format.Validate(); err != nil {
		return nil, err
	}
	if s.Columns != nil || s.Values != nil {
		if len(s.Columns) == 0 || len(s.Paths) > 0 || s.Reader != nil || s.Labels != "" {
			return nil, errors.New("a Source of Values needs Columns, and takes no Paths, Reader or Labels")
		}
		return table.NewValues(cmp.Or(s.Name, "input"), s.Columns, s.Values), nil
	}
	if s.Reader == nil {
		return table.NewSource(s.Paths, s.Labels)
	}
	if len(s.Paths) > 0 {
		return nil, errors.New("a Source has either Paths or a Reader")
	}
	return table.NewStream(cmp.Or(s.Name, "input"), s.Reader, s.Labels), nil
}
