package table

import (
	"fmt"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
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
		return fmt.Errorf("--delimiter %s: give one punctuation mark, tab or space", Quote(f.Delimiter))
	}
	if _, ok := decimalMarks[f.Decimal]; !ok {
		return fmt.Errorf("--decimal %s: give point or comma", Quote(f.Decimal))
	}
	if _, ok := dateOrders[f.Dates]; !ok {
		return fmt.Errorf("--dates %s: give dmy or mdy", Quote(f.Dates))
	}
	if f.Header != "" && f.Header != "yes" && f.Header != "no" {
		return fmt.Errorf("--header %s: give yes or no", Quote(f.Header))
	}
	if f.Skip < 0 {
		return fmt.Errorf("--skip %d: give a number of lines", f.Skip)
	}
	if f.Encoding != "" && f.encoding() == nil {
		return fmt.Errorf("--encoding %s: give a name such as utf-8, utf-16le, windows-1251 or shift_jis", Quote(f.Encoding))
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
