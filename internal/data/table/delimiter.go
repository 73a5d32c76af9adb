package table

import (
	"bytes"
	"errors"
	"strings"
)

// delimiter is what stands between fields: a character, a run of at least gap
// blanks, or, if both are zero, nothing, in a file of one column.
type delimiter struct {
	char byte
	gap  int
}

func (d delimiter) isBlank() bool { return d.gap > 0 || d.char == ' ' }

func (d delimiter) isAbsentFrom(text []byte) bool {
	if d.gap > 0 {
		return !bytes.ContainsAny(text, " \t")
	}
	return d.char != 0 && bytes.IndexByte(text, d.char) < 0
}

func parseDelimiter(s string) (delimiter, bool) {
	if d, ok := delimiters[s]; ok {
		return d, true
	}
	if len(s) != 1 || s[0] == 0 || s[0] >= 0x80 || isDigit(s[0]) || isLetter(s[0]) || strings.ContainsAny(s, "\"\r\n") {
		return delimiter{}, false
	}
	return delimiter{char: s[0]}, true
}

// candidates are the delimiters that can be detected. The earlier wins a tie.
var candidates = []delimiter{{char: '\t'}, {char: ';'}, {char: ','}, {char: '|'}, {gap: 1}, {gap: 2}, {char: ' '}, {}}

// detectDelimiter returns the delimiter under which the sample looks most like a table.
func detectDelimiter(sample []byte, known nameSet) (best delimiter) {
	const enough = 200
	top := 0.0
	for _, d := range candidates {
		if d.isAbsentFrom(sample) {
			continue
		}
		records, err := splitSample(sample, 0, d, enough)
		if errors.Is(err, errTooWide) {
			return d
		}
		if score := tableLikeness(records, d, known); score > top {
			best, top = d, score
		}
	}
	return best
}

// tableLikeness rewards records of one width, cells that are numbers or dates,
// and a row of names of the same width above them.
func tableLikeness(records []record, d delimiter, known nameSet) float64 {
	width := usualWidth(records)
	single := d == delimiter{}
	if width < 2 && !single {
		return 0
	}
	score := 0.0
	bonus := 1.0
	top := true
	ragged := false
	namesSplit := false
	for _, r := range records {
		lacksRowNames := top && len(r.cells)+1 == width && r.cells[0].Kind == Text
		ragged = ragged || len(r.cells) != width && !r.quoted
		if len(r.cells) != width && len(trimmed(r.cells)) != width && !lacksRowNames {
			continue
		}
		var words, typed, joined int
		for _, c := range r.cells {
			words += count(c.Kind == Text || single && c.Kind == Quantity) // "5 F" may be two cells
			typed += count(c.Kind.typed())
			joined += count(c.Kind == Text && bytes.ContainsAny(c.Text, ",;|\t"))
		}
		share := 1 - float64(words)/float64(filled(r.cells))
		switch {
		case single:
			score += 0.5 + 2.5*share
		case d.isBlank() && joined > 0:
			score += 0.4 + share
		default:
			score += 1 + 2*share
		}
		if top && typed == 0 && words > 0 && len(r.cells) >= width {
			expected := known.among(r.cells)
			bonus = max(bonus, 1.5+4*float64(expected)/float64(filled(r.cells)))
			namesSplit = joined > 0 && expected == 0 && !r.quoted
		}
		top = top && typed == 0
	}
	switch {
	case single && namesSplit: // "1,2" under "a,b,c" is a short row, and no decimal
		return 0
	case d.isBlank() && top && ragged: // phrases, and no table
		return 0
	}
	return score * bonus
}
