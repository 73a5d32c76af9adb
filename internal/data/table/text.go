package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
)

// textRows reads the data rows of delimited text, and passes over the comments,
// totals and notes among them.
type textRows struct {
	*scanner
	layout *layout
	reader *Reader

	top     int // the lines before the first record
	rows    int
	sums    []float64 // of each column so far, to know a row of totals
	blanks  int       // since the last row
	skipped []skipped
}

// skipped counts the lines that were passed over for one reason.
type skipped struct {
	what         string
	n, firstLine int
}

// nextRecord moves to the next record that is not surely a comment.
func (t *textRows) nextRecord() error {
	for {
		if err := t.fill(2 * lookahead); err != nil {
			return err
		}
		if !isComment(t.rest(), t.passed < t.top) {
			return t.next()
		}
		if err := t.nextLine(); err != nil {
			return err
		}
		if t.rows > 0 {
			t.skip("comment")
		}
	}
}

func (t *textRows) Next() ([]Cell, error) {
	for {
		if err := t.nextRecord(); err != nil {
			if errors.Is(err, io.EOF) {
				t.report()
			}
			return nil, err
		}
		// Most rows are whole and start with a number; only the others need a second look.
		width := t.layout.width
		first := t.cells[0].Text
		startsWithNumber := isNumeric(first) && (isDigit(first[0]) || first[0] == '-')
		usual := len(t.cells) == width && startsWithNumber && !t.layout.numericNames
		if !usual || t.nearEnd() {
			if t.isAside() {
				continue
			}
			if err := t.checkWidth(); err != nil {
				return nil, err
			}
		}
		cells := t.cells[:width]
		t.reader.parser.parse(cells)
		if t.nearEnd() && t.areTotals(cells) {
			t.skip("row of totals")
			continue
		}
		for j := range cells {
			t.sums[j] += cells[j].Value
		}
		for ; t.blanks > 0 && t.rows > 0; t.blanks-- {
			t.skipAt(t.line-t.blanks, "empty row")
		}
		t.rows++
		t.blanks = 0
		return cells, nil
	}
}

func (t *textRows) checkWidth() error {
	width := t.layout.width
	n := len(t.cells)
	if n > width {
		// A comment may follow the values.
		extra := trimmed(t.cells[width:])
		if len(extra) == 0 || t.sep.gap > 0 && bytes.HasPrefix(extra[0].Text, []byte("#")) {
			return nil
		}
		return &fieldError{width, fmt.Sprintf("%d fields where the table has %d; a value that holds the delimiter needs quotation marks", n, width)}
	}
	if n < width {
		return &fieldError{n, fmt.Sprintf("only %d of %d fields; the file may have been cut off", n, width)}
	}
	return nil
}

// skip notes that the current record was passed over.
func (t *textRows) skip(what string) { t.skipAt(t.line, what) }

func (t *textRows) skipAt(line int, what string) {
	i := slices.IndexFunc(t.skipped, func(s skipped) bool { return s.what == what })
	if i < 0 {
		i = len(t.skipped)
		t.skipped = append(t.skipped, skipped{what: what, firstLine: line})
	}
	t.skipped[i].n++
}

func (t *textRows) report() {
	for _, s := range t.skipped {
		more := ""
		if s.n > 1 {
			more = fmt.Sprintf(", and %d more", s.n-1)
		}
		t.reader.notice("skipped the %s on line %d%s", s.what, s.firstLine, more)
	}
	if t.legacy > 0 {
		t.reader.notice("line %d is not UTF-8, and was read as Windows-1252 (--encoding names another)", t.legacy)
	}
	t.skipped = nil
	t.legacy = 0
}
