package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"
)

const (
	bufferSize = 256 << 10
	lookahead  = 8 << 10 // bytes that stay buffered after each record, unless the file ends sooner
)

var (
	errNeedMore = errors.New("the record goes on past the buffer")
	errLongLine = fmt.Errorf("the line is longer than the limit of %d MiB, or a quotation mark is never closed", maxLine>>20)
	errTooWide  = fmt.Errorf("more columns than the limit of %d", MaxColumns)
)

// scanner splits text into records. Unlike encoding/csv it takes any line
// ending, runs of blanks and padding around quotes, and it allocates nothing.
type scanner struct {
	cells  []Cell // of the current record
	raw    []byte // the record as written, with its line end
	line   int    // on which it starts
	legacy int    // the first line that was not UTF-8

	src     io.Reader // nil once all of it is in buf
	buf     []byte
	pos     int
	valid   int // buf[:valid] is known to be UTF-8
	passed  int // lines before pos
	sep     delimiter
	stops   [256]bool // bytes that may end a bare field
	padding [256]bool
	columns []columnState // if set, their plain numbers are read while splitting
	scratch []byte        // unescaped fields
}

// newScanner returns a scanner of buf followed by src.
func newScanner(buf []byte, src io.Reader, d delimiter) *scanner {
	s := &scanner{buf: buf, src: src}
	s.setDelimiter(d)
	return s
}

// rest returns the buffered text after the current record.
func (s *scanner) rest() []byte { return s.buf[s.pos:] }

// nearEnd reports whether little is left of the text, in which case rest holds it all.
func (s *scanner) nearEnd() bool { return s.src == nil && len(s.rest()) < lookahead }

// fill reads until at least n bytes are buffered, or all.
func (s *scanner) fill(n int) error {
	if len(s.buf)-s.pos >= n || s.src == nil {
		return nil
	}
	return s.refill(n) // apart, so that the check is inlined
}

func (s *scanner) refill(n int) error {
	rest := s.rest()
	if cap(s.buf) < n {
		s.buf = make([]byte, max(n, bufferSize))
	}
	s.buf = s.buf[:copy(s.buf[:cap(s.buf)], rest)]
	s.pos = 0
	for len(s.buf) < n {
		k, err := s.src.Read(s.buf[len(s.buf):cap(s.buf)])
		s.buf = s.buf[:len(s.buf)+k]
		if errors.Is(err, io.EOF) {
			s.src = nil
			break
		}
		if err != nil {
			return err
		}
	}
	// One check of many lines is much faster than one of each.
	s.valid = bytes.LastIndexByte(s.buf, '\n') + 1
	if !utf8.Valid(s.buf[:s.valid]) {
		s.valid = 0
	}
	return nil
}

// next moves to the next record, or returns io.EOF.
func (s *scanner) next() error { return s.advance(s.split) }

// nextLine moves over one line, whatever it holds, and sets only raw.
func (s *scanner) nextLine() error {
	return s.advance(func(b []byte) (int, int, error) {
		s.cells = s.cells[:0]
		return endOfLine(b, lineLength(b)), 1, nil
	})
}

// advance moves over the record that measure finds, reading more as needed.
func (s *scanner) advance(measure func([]byte) (size, lines int, err error)) error {
	s.line = s.passed + 1
	for need := 2 * lookahead; ; need = min(2*len(s.rest()), maxLine) + 2*lookahead {
		if err := s.fill(need); err != nil {
			return err
		}
		b := s.rest()
		if len(b) == 0 {
			return io.EOF
		}
		size, lines, err := measure(b)
		unfinished := err != nil && errors.Is(err, errNeedMore)
		lacksLookahead := err == nil && s.src != nil && len(b)-size < lookahead
		switch {
		case size > maxLine || unfinished && len(b) > maxLine:
			return errLongLine
		case unfinished || lacksLookahead:
			continue
		case err != nil:
			return err
		}
		s.raw = b[:size]
		s.pos += size
		s.passed += lines
		if s.pos > s.valid && !utf8.Valid(s.raw) {
			s.decodeLegacy()
		}
		return nil
	}
}

// lineLength returns the bytes of b before its first line end.
func lineLength(b []byte) int {
	if end := bytes.IndexAny(b, "\r\n"); end >= 0 {
		return end
	}
	return len(b)
}

// endOfLine returns the index after the line end at b[i].
func endOfLine(b []byte, i int) int {
	j := i
	for j < len(b) && j < i+2 && b[j] == '\r' { // Python on Windows may write CR CR LF
		j++
	}
	if j < len(b) && b[j] == '\n' {
		return j + 1
	}
	return min(i+1, len(b))
}
