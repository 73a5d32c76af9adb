package table

import (
	"bytes"
	"math"
	"regexp"
	"slices"
	"strings"
)

// This file tells data from what people write among and below it. A row wrongly
// skipped is worse than one wrongly refused, so each test asks for much.

// isAside reports whether the current record is something other than data.
func (t *textRows) isAside() bool {
	j := slices.IndexFunc(t.cells, isVisible)
	switch {
	case j < 0 && t.layout.width == 1 && t.raw[0] == '"':
		return false // how one missing value is written
	case j < 0:
		t.blanks++
	case isDecoration(t.raw):
	case t.isHeader():
		t.skip("repeated header")
	case t.isBareComment():
		t.skip("comment")
	case t.isLabelledTotals(j):
		t.skip("row of totals")
	case t.nearEnd() && t.rows > 0 && t.isNote(t.cells, t.blanks > 0) && t.atEnd():
		t.skip("note below the table")
		t.blanks++
	default:
		return false
	}
	return true
}

// isVisible reports whether a cell shows anything. A letter spares the slower test.
func isVisible(c Cell) bool {
	return len(c.Text) > 0 && (isLetter(c.Text[0]) || len(clean(c.Text)) > 0)
}

// isLabelledTotals reports whether the record, whose first visible cell is j, sums up the
// rows above. Unless its label stands in the place of a number, no data may follow.
func (t *textRows) isLabelledTotals(j int) bool {
	if t.layout.kind(j).typed() && !isNumeric(t.cells[j].Text) {
		return t.isSummary(t.cells)
	}
	return t.nearEnd() && t.isSummary(t.cells) && t.atEnd()
}

// isHeader reports whether the record repeats the header, as in joined files.
func (t *textRows) isHeader() bool {
	header := t.layout.header
	cells := trimmed(t.cells)
	if !t.layout.numericNames && slices.ContainsFunc(cells, func(c Cell) bool { return c.Kind == Number }) {
		return false
	}
	if len(header) == len(cells)+1 && len(header[0].Text) == 0 {
		header = header[1:]
	}
	// A row of data may equal a few numeric names, or a single name among words.
	fewNumbers := t.layout.numericNames && len(header) < 4
	oneWord := len(header) == 1 && !t.layout.kind(0).typed()
	if len(cells) != len(header) || fewNumbers || oneWord {
		return false
	}
	for j := len(cells) - 1; j > 0; j-- {
		if !bytes.EqualFold(clean(cells[j].Text), header[j].Text) {
			return false
		}
	}
	return bytes.EqualFold(bytes.Trim(uncomment(clean(cells[0].Text)), `"`), header[0].Text)
}

// isBareComment reports whether a record that starts with # and no space is a
// comment, or a row put out of use, rather than a value such as #ff0000.
func (t *textRows) isBareComment() bool {
	first := t.cells[0].Text
	if len(first) == 0 || first[0] != '#' || t.raw[0] == '"' || isSheetError(first) {
		return false
	}
	l := t.layout
	if l.kind(0).typed() {
		return true
	}
	return len(t.cells) < l.width && len(l.words[0]) > 0 && !l.hasHashes()
}

// hasHashes reports whether values of the first column start with #.
func (l *layout) hasHashes() bool {
	for word := range l.words[0] {
		if word[0] == '#' {
			return true
		}
	}
	return false
}

var sheetError = regexp.MustCompile(`^#(N/A|NA|NV|#{2,}|[A-ZÀ-Ý¡¿/0_]+[!?])$`)

// isSheetError reports whether b is what a spreadsheet shows for a failed formula.
func isSheetError(b []byte) bool { return len(b) > 1 && b[0] == '#' && sheetError.Match(b) }

var (
	totalWords   = wordSet("total totals subtotal grandtotal sum summe gesamt totale totaal somme suma итого 合計 合计")
	summaryWords = wordSet("mean average avg median min max minimum maximum count sd std stdev stddev")
)

// isSummary reports whether the first word among cells labels them as the totals
// or other statistics of the rows above.
func (t *textRows) isSummary(cells []Cell) bool {
	j := slices.IndexFunc(cells, func(c Cell) bool { return len(c.Text) > 0 && !isNumeric(c.Text) })
	if j < 0 {
		return false
	}
	var buf [16]byte
	label := bytes.TrimSuffix(cells[j].Text, []byte(":"))
	if len(label) > len(buf) || t.rows == 0 || t.layout.width == 1 {
		return false
	}
	word := slices.DeleteFunc(lower(buf[:0], label), func(c byte) bool { return c == ' ' })
	total := totalWords[string(word)]
	foreignTotal := !isPlainASCII(label) && totalWords[strings.ToLower(string(label))]
	if !total && !foreignTotal && !summaryWords[string(word)] {
		return false
	}
	others := 0
	for k, c := range cells {
		if k != j && t.layout.kind(k) == Text {
			if len(c.Text) > 0 && absence(c.Text) != Placeholder {
				return false
			}
			others++
		}
	}
	leads := filled(cells[:j]) == 0
	if t.layout.kind(j) != Text {
		return leads // or else it is a word in the place of a number
	}
	// Among words, "mean" may be one more, and so may a "total" seen before.
	if t.layout.words[j][string(cells[j].Text)] > 1 {
		return false
	}
	return total || others > 0 && leads
}

var (
	footer    = regexp.MustCompile(`^(?i)(\(?\d+ (rows?|records?)\b|\[\d+ rows x|(sources?|notes?)\s*:|(generated|exported|created) (on|by|at|from)\b|end of |©|\*+ ?\pL)`)
	wholeWord = regexp.MustCompile(`\pL{3} \S|\pL{3}:`)
)

// isNote reports whether a record could be prose below the table. A row that
// was cut off must not pass.
func (t *textRows) isNote(cells []Cell, afterBlank bool) bool {
	l := t.layout
	n := filled(cells)
	var parts [][]byte
	for _, c := range trimmed(cells) {
		parts = append(parts, c.Text)
	}
	line := bytes.TrimSpace(bytes.Join(parts, []byte(" ")))
	first := classify(cells[:1])[0]
	sparse := l.width > 1 && (len(cells) != l.usual || n == 1 || 2*n <= l.width)
	if footer.Match(line) {
		if sparse {
			return true
		}
		values := l.shapeOf(record{cells: classify(cells)}).values
		return l.kind(0).typed() && (l.width == 1 || values == 0)
	}
	familiar := l.words[0][string(first.Text)] > 1
	if first.Kind != Text || !sparse || familiar {
		return false
	}
	standsApart := afterBlank && (n == 1 || l.kind(0).typed())
	return standsApart || l.kind(0) == Number && wholeWord.Match(line)
}

// atEnd reports whether no data follows the current record.
func (t *textRows) atEnd() bool {
	if !t.nearEnd() {
		return false
	}
	const mostNotes = 30
	records, err := splitSample(t.rest(), 0, t.sep, mostNotes+1)
	blank := t.blanks > 0
	for _, r := range records {
		blank = blank || r.afterBlank
		if !t.isSummary(r.cells) && !t.isNote(r.cells, blank) {
			return false
		}
	}
	return err == nil && len(records) <= mostNotes
}

// areTotals reports whether the last row holds the sums of the rows above it,
// whatever its label.
func (t *textRows) areTotals(cells []Cell) bool {
	const fewestRows = 5
	if t.rows < fewestRows {
		return false
	}
	sums := 0
	for j, c := range cells {
		slack := 1e-4*math.Abs(c.Value) + 1e-9
		if t.sums[j] == math.Trunc(t.sums[j]) {
			slack = 0 // 1, 2, 4 and so on nearly add up to the next
		}
		switch {
		case !c.Kind.typed():
		case !(math.Abs(c.Value-t.sums[j]) <= slack):
			return false
		case math.Abs(c.Value) > 1: // rare flags add up to 0 or 1 by chance
			sums++
		}
	}
	loneSum := sums == 1 && len(cells) > 1 && filled(cells) == 1
	return (sums >= 2 || loneSum) && t.atEnd()
}
