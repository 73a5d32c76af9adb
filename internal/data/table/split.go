package table

import "bytes"

func (s *scanner) setDelimiter(d delimiter) {
	s.sep = d
	s.stops = [256]bool{'\n': true, '\r': true, ' ': d.gap > 0, '\t': d.gap > 0}
	s.padding = [256]bool{0: true, ' ': true, '\t': true, 0x1a: true} // DOS ends a file with 0x1a
	if d.char != 0 {
		s.stops[d.char] = true
		s.padding[d.char] = false
	}
}

// split sets the cells from the record that starts b.
func (s *scanner) split(b []byte) (size, lines int, err error) {
	var taken, i int
	if s.sep.gap < 2 && cap(s.cells) >= len(s.columns) {
		taken, i = shortNumbers(s.cells, s.columns, b, &s.stops)
	}
	s.cells = s.cells[:taken]
	s.scratch = s.scratch[:0]
	if taken > 0 && isLineEnd(b[i-1]) {
		return endOfLine(b, i-1), 1, nil
	}
	for len(s.cells) < MaxColumns {
		for i < len(b) && s.padding[b[i]] {
			i++
		}
		if s.sep.gap > 0 && len(s.cells) > 0 && (i == len(b) || isLineEnd(b[i])) {
			return endOfLine(b, i), lines + 1, nil
		}
		// Reading a number finds its end too, which saves going over it twice.
		var v float64
		var n, breaks int
		var field []byte
		j := len(s.cells)
		switch {
		case j >= len(s.columns) || i == len(b) || b[i] > '9':
		case b[i] == '"':
			v, n = numberPrefix(b[i+1:], s.columns[j].Decimal)
			if n > 0 && i+n+1 < len(b) && b[i+n+1] == '"' {
				field = b[i+1 : i+n+1]
				n += 2
			} else {
				n = 0
			}
		case !s.stops[s.columns[j].Decimal]:
			v, n = numberPrefix(b[i:], s.columns[j].Decimal)
			field = b[i : i+n]
		}
		kind := Number
		if n == 0 || i+n == len(b) || !s.stops[b[i+n]] || s.isLoneSpace(b, i+n) {
			field, n, breaks, err = s.field(b[i:])
			if err != nil {
				return 0, 0, err
			}
			v, kind = 0, Text
		}
		s.cells = append(s.cells, Cell{})
		c := &s.cells[len(s.cells)-1]
		c.Text, c.Value, c.Kind = field, v, kind
		i += n
		lines += breaks
		if i == len(b) || isLineEnd(b[i]) {
			return endOfLine(b, i), lines + 1, nil
		}
		i++
	}
	return 0, 0, errTooWide
}

// field returns the text of the field that starts b, the bytes up to the next
// delimiter, and the line breaks among those.
func (s *scanner) field(b []byte) (field []byte, size, breaks int, err error) {
	if len(b) > 0 && b[0] == '"' {
		field, size, breaks, err = s.quoted(b)
		if field != nil || err != nil {
			return field, size, breaks, err
		}
	}
	for size < len(b) && (!s.stops[b[size]] || s.isLoneSpace(b, size)) {
		size++
	}
	for field = b[:size]; len(field) > 0 && s.padding[field[len(field)-1]]; {
		field = field[:len(field)-1]
	}
	return field, size, 0, nil
}

// isLoneSpace reports whether b[i] is a space that is too short to be the delimiter.
func (s *scanner) isLoneSpace(b []byte, i int) bool {
	return s.sep.gap > 1 && b[i] == ' ' && i+1 < len(b) && !s.stops[b[i+1]]
}

// quoted reads the field that starts b with a quotation mark, up to the next
// delimiter. It returns a nil field if the mark is just part of the text, as in
// "Big" Joe.
func (s *scanner) quoted(b []byte) (field []byte, size, breaks int, err error) {
	escaped := false
	doubled := false // the field has shown that it follows RFC 4180
	for i := 1; i < len(b); i++ {
		c := b[i]
		if c == '\n' || c == '\r' && (i+1 == len(b) || b[i+1] != '\n') {
			breaks++
		}
		if c != '"' {
			continue
		}
		end := i + 1
		for end < len(b) && s.padding[b[end]] && !s.stops[b[end]] {
			end++
		}
		// R and MySQL write \" where others write "". In "a\"" the second mark closes,
		// unless the field can go on as RFC 4180 has it.
		slashed := b[i-1] == '\\'
		if slashed && end < len(b) && b[end] == '"' {
			couldClose := end+1 == len(b) || s.stops[b[end+1]]
			slashed = couldClose && !doubled && !s.closesOnLine(b[end+1:])
		}
		switch {
		case end == len(b) || s.stops[b[end]] && !s.isLoneSpace(b, end) && (!slashed || b[end] != ' '):
			field = b[1:i]
			if escaped {
				field = s.unescape(field)
			}
			return trimSpace(field), end, breaks, nil
		case slashed:
			escaped = true
		case b[i+1] == '"':
			escaped = true
			doubled = doubled || b[i-1] != '\\'
			i++
		case breaks == 0:
			return nil, 0, 0, nil
		default:
			return nil, 0, 0, s.unclosed()
		}
	}
	if s.src != nil {
		return nil, 0, 0, errNeedMore
	}
	return nil, 0, 0, s.unclosed()
}

// closesOnLine reports whether b, on its first line, ends a field quoted as in RFC 4180.
func (s *scanner) closesOnLine(b []byte) bool {
	for i := 0; i < len(b) && !isLineEnd(b[i]); i++ {
		if b[i] != '"' {
			continue
		}
		i++
		if i == len(b) || b[i] != '"' {
			return i == len(b) || s.stops[b[i]]
		}
	}
	return false
}

func (s *scanner) unclosed() error {
	return &fieldError{len(s.cells), "a quotation mark opens here and is never closed"}
}

func (s *scanner) unescape(b []byte) []byte {
	start := len(s.scratch)
	for i := 0; i < len(b); i++ {
		if i+1 < len(b) && b[i+1] == '"' && (b[i] == '"' || b[i] == '\\' && (i+2 == len(b) || b[i+2] != '"')) {
			i++
		}
		s.scratch = append(s.scratch, b[i])
	}
	return s.scratch[start:]
}

// trimSpace is bytes.TrimSpace, but never returns nil.
func trimSpace(b []byte) []byte {
	if t := bytes.TrimSpace(b); t != nil {
		return t
	}
	return b[:0]
}
