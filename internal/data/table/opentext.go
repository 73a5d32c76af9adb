package table

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"

	"golang.org/x/text/transform"

	"github.com/arcgp/arcgp/internal/words/fault"
)

// startText returns a scanner of the content as UTF-8, past any lines that are
// to be skipped, and a sample of what it will read.
func (r *Reader) startText(c *content) (*scanner, []byte, error) {
	var text io.Reader = c
	e := r.options.encoding()
	if e == nil || hasByteOrderMark(c.head) {
		e = wideEncoding(c.head)
	}
	if e != nil {
		text = transform.NewReader(c, e.NewDecoder())
	}
	s := newScanner(nil, text, delimiter{})
	r.lines = s
	const byteOrderMark = "\ufeff"
	if err := s.fill(2 * len(byteOrderMark)); err != nil {
		return nil, nil, err
	}
	s.pos = len(s.buf) - len(bytes.TrimLeft(s.buf, byteOrderMark))
	for range r.options.Skip {
		err := s.nextLine()
		if errors.Is(err, io.EOF) {
			return nil, nil, fmt.Errorf("the file ends within the %s to be skipped", Count(r.options.Skip, "line"))
		}
		if err != nil {
			return nil, nil, err
		}
	}
	sample, err := takeSample(s)
	return s, sample, err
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
	records, splitErr := splitSample(sample, s.passed, d, sampleRecords)
	if len(records) == 0 {
		if splitErr == nil && len(sample) < len(s.rest()) {
			return errLongPreamble
		}
		return cmp.Or(splitErr, errNoTable)
	}
	l, err := findLayout(records, d, known, o.Header)
	if err != nil {
		return cmp.Or(splitErr, err)
	}
	top := records[0]
	oneQuotedCell := l.width == 1 && top.quoted
	if oneQuotedCell && !given && wrappedRow.Match(top.cells[0].Text) && known.among(top.cells) == 0 {
		return &lineError{top.line, errors.New("the whole line is in one pair of quotation marks, as when a spreadsheet has not split it into columns")}
	}
	names := make([]string, l.width)
	for j, c := range l.header {
		names[j] = string(c.Text)
	}
	r.text = &textRows{scanner: s, layout: l, reader: r, top: records[0].line - 1, sums: make([]float64, l.width)}
	r.start(r.text, names, l.header != nil)
	r.parser.learn(records[l.first:], d)
	if d.char != '-' && d.char != '+' { // a number would run on over these
		s.columns = r.parser.columns
	}
	r.reportLayout(l)

	if l.first > 0 {
		for last := records[l.first-1].line; s.line < last; {
			if err := r.text.nextRecord(); err != nil {
				return err
			}
		}
	}
	l.records = nil
	l.above = nil
	l.below = nil
	r.text.skipped = nil
	return nil
}

var (
	errNoTable      = errors.New("the file is empty, or holds only blank lines and comments")
	errLongPreamble = fault.Errorf("no table starts in the first %d KiB; %s passes over the lines above it", sampleBytes>>10, SetSkip)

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
