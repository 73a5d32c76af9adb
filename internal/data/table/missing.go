package table

import "slices"

var (
	missingWords = wordSet(`na n/a n.a. nan -nan <na> nat #n/a #na #nv null (null) \n ?`)
	placeholders = wordSet("none nil missing . .. ... … : - -- --- – —")
)

// absence returns Missing, Placeholder or Text, by the usual spellings.
func absence(b []byte) Kind {
	var buf [8]byte
	if len(b) == 0 {
		return Missing
	}
	c := b[0] | 0x20
	if len(b) > len(buf) || (isLetter(c) || isDigit(c)) && c != 'n' && c != 'm' {
		return Text
	}
	word := lower(buf[:0], b)
	switch {
	case missingWords[string(word)]:
		return Missing
	case placeholders[string(word)]:
		return Placeholder
	}
	return Text
}

// missingSet holds the spellings that a user added to the usual ones, or took out.
// The numbers among them match by value, so that -999 finds -999.0 too.
type missingSet struct {
	words     map[string]bool // whether each is missing
	numbers   []float64
	withComma []float64 // numbers only where the decimal mark is a comma
}

func newMissingSet(f *Format) (m missingSet) {
	if len(f.Missing)+len(f.NotMissing) > 0 {
		m.words = map[string]bool{}
	}
	for _, spelling := range f.NotMissing {
		m.words[string(clean([]byte(spelling)))] = false
	}
	for _, spelling := range f.Missing {
		word := clean([]byte(spelling))
		m.words[string(word)] = true
		if v, ok := plainNumber(word, '.'); ok {
			m.numbers = append(m.numbers, v)
		} else if v, ok := plainNumber(word, ','); ok {
			m.withComma = append(m.withComma, v)
		}
	}
	return m
}

// absence returns Missing, Placeholder or Text.
func (m *missingSet) absence(b []byte) Kind {
	missing, listed := m.words[string(b)]
	switch {
	case !listed || len(b) == 0:
		return absence(b)
	case missing:
		return Missing
	}
	return Text
}

func (m *missingSet) hasNumbers() bool { return len(m.numbers)+len(m.withComma) > 0 }

// hasNumber reports whether v is missing in a column with the given decimal mark.
func (m *missingSet) hasNumber(v float64, mark byte) bool {
	return slices.Contains(m.numbers, v) || mark == ',' && slices.Contains(m.withComma, v)
}

// keepAsWord takes a usual spelling out, unless the user has listed it.
func (m *missingSet) keepAsWord(spelling string) {
	if m.words == nil {
		m.words = map[string]bool{}
	}
	if !m.words[spelling] {
		m.words[spelling] = false
	}
}
