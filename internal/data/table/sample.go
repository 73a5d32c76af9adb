package table

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
)

// The layout of a text file is worked out from a sample: at most sampleRecords
// records from its first sampleBytes, or from its first sampleLines lines if
// those are longer.
const (
	sampleBytes   = 128 << 10
	sampleLines   = 12
	sampleRecords = 1000
	sampleCells   = 1 << 19 // which leaves a wide table fewer records
)

// record is a line of the sample that is neither blank nor decoration. Its
// cells have the kinds that they would have under some style.
type record struct {
	cells      []Cell
	line       int
	quoted     bool    // it starts with a quotation mark
	afterBlank bool    // a blank line comes before it
	comment    *record // the comment that comes before it, without its mark
}

// takeSample returns the whole lines at the start of what s has yet to read.
func takeSample(s *scanner) ([]byte, error) {
	for size := sampleBytes; ; size *= 4 {
		if err := s.fill(size); err != nil {
			return nil, err
		}
		b := s.rest()
		if s.src == nil && len(b) <= size {
			return b, nil
		}
		b = b[:bytes.LastIndexAny(b[:size], "\r\n")+1]
		lines := max(bytes.Count(b, []byte("\n")), bytes.Count(b, []byte("\r")))
		switch {
		case lines >= sampleLines || lines > 0 && size > maxLine:
			return b, nil
		case size > maxLine:
			s.line = s.passed + 1
			return nil, errLongLine
		}
	}
}

// splitSample returns the first records of the sample, whose first line is number
// passed+1. It passes over a few faulty lines, and returns the first fault.
func splitSample(sample []byte, passed int, d delimiter, most int) (records []record, firstErr error) {
	const mostFaults = 10
	faults := 0
	s := newScanner(sample, nil, d)
	s.passed = passed
	var next record
	for cells := 0; len(records) < most && cells < sampleCells && len(s.rest()) > 0; {
		if isComment(s.rest(), len(records) == 0) {
			if err := s.nextLine(); err != nil {
				return records, err
			}
			next.comment = &record{line: s.line, cells: []Cell{{Text: s.raw}}}
			continue
		}
		if err := s.next(); err != nil {
			faults++
			if faults == 1 {
				firstErr = &lineError{s.line, err}
			}
			if faults == mostFaults || errors.Is(err, errTooWide) || s.nextLine() != nil {
				break
			}
			continue
		}
		switch {
		case filled(s.cells) == 0:
			next.afterBlank = true
		case !isDecoration(s.raw):
			next.cells = classify(s.cells)
			if filled(next.cells) == 0 {
				continue // nothing that can be seen
			}
			next.line = s.line
			next.quoted = s.raw[0] == '"'
			records = append(records, next)
			cells += len(next.cells)
			next = record{}
		}
	}
	return records, firstErr
}

// classify returns a copy of cells, with kinds and values that assume no style.
func classify(cells []Cell) []Cell {
	cells = slices.Clone(cells)
	for j := range cells {
		c := &cells[j]
		c.Text = bytes.Clone(clean(c.Text))
		if v, ok := plainNumber(c.Text, '.'); ok {
			c.Value, c.Kind = v, Number
		} else if m, ok := readDate(c.Text); ok {
			c.Value, c.Kind = m.dayFirst, Date
		} else if n, ok := readNumber(c.Text); ok && n.unit != nil {
			c.Kind = Quantity
		} else if ok || isInfinite(c.Text) {
			c.Value, c.Kind = n.comma, Number
		} else {
			c.Kind = absence(c.Text)
		}
	}
	return cells
}

// isComment reports whether b starts with a line that is surely a comment. A
// bare # will not do, since #N/A, #1001 and #ff0000 are values. Other marks than
// # count only at the top of a file.
func isComment(b []byte, top bool) bool {
	if len(b) < 2 {
		return false
	}
	setOff := b[1] == ' ' || isLineEnd(b[1])
	switch b[0] {
	case '#':
		return setOff || bytes.HasPrefix(b, []byte("## "))
	case '%':
		return top && setOff
	case '/':
		return top && bytes.HasPrefix(b, []byte("// "))
	}
	return false
}

var decoration = regexp.MustCompile("^\\s*(```\\w*|[-=+|:\\s]*(---|===)[-=+|:\\s]*|(-+[,;] ?)*-{4,}([,;] ?-+)*|\\|[-:| ]*--[-:| ]*)\\s*$")

// isDecoration reports whether a line is a Markdown fence, or a rule such as
// Markdown and SQL clients draw.
func isDecoration(line []byte) bool {
	for _, c := range line {
		if c == '`' {
			break
		}
		if isDigit(c) || isLetter(c) {
			return false
		}
	}
	return decoration.Match(line)
}
