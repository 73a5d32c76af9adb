package table

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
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

var separatorLine = regexp.MustCompile(`^"?(?i:sep)=([^\r\n])"?[,;\t]*[\r\n]`)

// openText prepares r to read text that s has not yet started on.
func (r *Reader) openText(s *scanner, sample []byte) error {
	o := r.options
	known := newNameSet(o.Columns, o.Mentioned)
	d, given := parseDelimiter(o.Delimiter)
	if m := separatorLine.FindSubmatch(sample); m != nil {
		if !given {
			d, given = parseDelimiter(string(m[1]))
		}
		if err := s.nextLine(); err != nil {
			return err
		}
		sample = sample[min(len(s.raw), len(sample)):]
	}
	if !given {
		d = detectDelimiter(sample, known)
	}
	s.setDelimiter(d)

	// A fault further down is reported when the rows reach it.
	records, fault := splitSample(sample, s.passed, d, sampleRecords)
	if len(records) == 0 {
		if fault == nil && len(sample) < len(s.rest()) {
			return errLongPreamble
		}
		return cmp.Or(fault, errNoTable)
	}
	l, err := findLayout(records, d, known, o.Header)
	if err != nil {
		return cmp.Or(fault, err)
	}
	if first := records[0]; l.width == 1 && first.quoted && !given && wrappedRow.Match(first.cells[0].Text) && known.among(first.cells) == 0 {
		return &lineError{first.line, errors.New("the whole line is in one pair of quotation marks, as when a spreadsheet has not split it into columns")}
	}
	names := make([]string, l.width)
	for j, c := range l.header {
		names[j] = string(c.Text)
	}
	r.text = &textRows{scanner: s, layout: l, reader: r, top: records[0].line - 1, sums: make([]float64, l.width)}
	r.start(r.text, names, l.header != nil)
	r.parser.learn(records[l.first:], d)
	s.columns = r.parser.columns
	r.reportLayout(l)

	if l.first > 0 {
		for last := records[l.first-1].line; s.line < last; {
			if err := r.text.nextRecord(); err != nil {
				return err
			}
		}
	}
	l.records, l.above, l.below, r.text.skipped = nil, nil, nil, nil
	return nil
}

var (
	errNoTable      = errors.New("the file is empty, or holds only blank lines and comments")
	errLongPreamble = fmt.Errorf("no table starts in the first %d KiB; --skip passes over the lines above it", sampleBytes>>10)

	wrappedRow = regexp.MustCompile(`\pL.*[,;\t]\S`)
)

func (r *Reader) reportLayout(l *layout) {
	describe := func(records []record) string {
		first := records[0]
		text := first.cells[slices.IndexFunc(first.cells, func(c Cell) bool { return len(c.Text) > 0 })].Text
		if len(records) == 1 {
			return fmt.Sprintf("line %d (%s)", first.line, Quote(string(text)))
		}
		return fmt.Sprintf("lines %d to %d (%s)", first.line, records[len(records)-1].line, Quote(string(text)))
	}
	if len(l.above) > 0 {
		r.notice("skipped %s, above the table (--skip and --header say where it starts)", describe(l.above))
	}
	if len(l.below) > 0 {
		r.notice("skipped %s, taken for units or a second header", describe(l.below))
	}
	switch {
	case r.options.Header != "":
	case l.header == nil:
		r.notice("no header found, so line %d is data (--header yes makes it the names)", l.records[l.first].line)
	case l.numericNames && 2*l.shapeOf(record{cells: l.header}).typed > l.width:
		r.notice("took the numbers on the first line for column names (--header no makes them data)")
	}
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
		width, first := t.layout.width, t.cells[0].Text
		usual := len(t.cells) == width && isNumeric(first) && (isDigit(first[0]) || first[0] == '-') && !t.layout.numericNames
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
			t.skip("empty row")
		}
		t.rows++
		t.blanks = 0
		return cells, nil
	}
}

func (t *textRows) checkWidth() error {
	width, n := t.layout.width, len(t.cells)
	if n > width {
		// A comment may follow the values.
		extra := trimmed(t.cells[width:])
		if len(extra) == 0 || t.sep.gap > 0 && extra[0].Text[0] == '#' {
			return nil
		}
		return &fieldError{width, fmt.Sprintf("%d fields where the table has %d; a value that holds the delimiter needs quotation marks", n, width)}
	}
	if n < width {
		return &fieldError{n, fmt.Sprintf("only %d of %d fields; the file may have been cut off", n, width)}
	}
	return nil
}

func (t *textRows) skip(what string) {
	i := slices.IndexFunc(t.skipped, func(s skipped) bool { return s.what == what })
	if i < 0 {
		i = len(t.skipped)
		t.skipped = append(t.skipped, skipped{what: what, firstLine: t.line - t.blanks*count(what == "empty row")})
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
	t.skipped, t.legacy = nil, 0
}
