package table

import (
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"

	"github.com/arcgp/arcgp/internal/words/fault"
)

// Format overrides what would be detected. Package tabular documents the fields.
type Format struct {
	Delimiter string
	Decimal   string
	Header    string
	Encoding  string
	Dates     string
	Sheet     string
	Skip      int

	Missing, NotMissing []string
}

// Options are the settings for one pass over a Source.
type Options struct {
	Format

	// Columns are all the columns of an earlier file of the same kind, and
	// Mentioned are other names that the caller expects. Both help to find the
	// header.
	Columns, Mentioned []string

	// Styles settle, by column name, what a file itself leaves ambiguous.
	Styles map[string]Style

	// Clocks says that the earlier file had times of day, which LIBSVM text can resemble.
	// Rounded says that it had long codes whose decimals were read as float64.
	Clocks, Rounded bool

	// Notice is told of lines skipped and guesses made.
	Notice func(string)
}

var (
	decimalMarks = map[string]byte{"": 0, ".": '.', "point": '.', ",": ',', "comma": ','}
	dateOrders   = map[string]byte{"": 0, "dmy": 'd', "mdy": 'm'}
	delimiters   = map[string]delimiter{
		"comma": {char: ','}, "semicolon": {char: ';'}, "tab": {char: '\t'}, `\t`: {char: '\t'},
		"space": {gap: 1}, " ": {gap: 1},
	}
)

// Validate reports a field that holds none of its allowed values.
func (f *Format) Validate() error {
	if _, ok := parseDelimiter(f.Delimiter); !ok && f.Delimiter != "" {
		return fault.Errorf("%s %s: give one punctuation mark, tab or space", SetDelimiter, Quote(f.Delimiter))
	}
	if _, ok := decimalMarks[f.Decimal]; !ok {
		return fault.Errorf("%s %s: give point or comma", SetDecimal, Quote(f.Decimal))
	}
	if _, ok := dateOrders[f.Dates]; !ok {
		return fault.Errorf("%s %s: give dmy or mdy", SetDates, Quote(f.Dates))
	}
	if f.Header != "" && f.Header != "yes" && f.Header != "no" {
		return fault.Errorf("%s %s: give yes or no", SetHeader, Quote(f.Header))
	}
	if f.Skip < 0 {
		return fault.Errorf("%s %d: give a number of lines", SetSkip, f.Skip)
	}
	if f.Encoding != "" && f.encoding() == nil {
		return fault.Errorf("%s %s: give a name such as utf-8, utf-16le, windows-1251 or shift_jis", SetEncoding, Quote(f.Encoding))
	}
	return nil
}

// encoding returns nil unless f names one.
func (f *Format) encoding() encoding.Encoding {
	e, err := htmlindex.Get(f.Encoding)
	if err != nil {
		return nil
	}
	return e
}
