package schema

import (
	"regexp"
	"slices"

	"github.com/arcgp/arcgp/internal/data/table"
)

// This file gives notice of values that look like codes for none. They might be true,
// so it is for the user to say.

// An extreme is a column's least or greatest value, and where it first occurs.
type extreme struct {
	value float64
	at    table.Position
}

var usualCode = regexp.MustCompile(`^(-?(9{2,}[78]?(\.9+)?|9\.9{2,}|8{3,}|7{3,}|3276[78])|-9(\.9)?|65535)$`)

func isUsualCode(v float64) bool { return usualCode.Match(table.AppendNumber(nil, v)) }

// reportSentinels looks at both ends of a column, given its sample in order.
func (s *survey) reportSentinels(c *Column, values []float64) {
	p := &s.columns[c.Index]
	if p.kinds[table.Number] == 0 || p.role != guessed {
		return
	}
	for _, e := range []extreme{p.least, p.most} {
		if e.value != 0 && !c.absurd(e.value) && standsApart(e.value, values) {
			text := table.AppendNumber(nil, e.value)
			s.notice.printf("%s: %s lies far from the other values of %s, and is used as it stands; if it means no value, give --missing %s",
				e.at, text, table.Quote(s.names[c.Index]), text)
		}
	}
}

// standsApart reports whether v, at one end of the sorted values, is a usual code well
// clear of the rest, or any number that repeats very far from them.
func standsApart(v float64, values []float64) bool {
	const (
		fewest        = 5
		fewestRepeats = 3
		veryFar       = 20 // times the range of the rest
	)
	rest := values
	for len(rest) > 0 && rest[0] == v {
		rest = rest[1:]
	}
	for len(rest) > 0 && rest[len(rest)-1] == v {
		rest = rest[:len(rest)-1]
	}
	repeats := len(values) - len(rest)
	if len(rest) < fewest || rest[0] == rest[len(rest)-1] {
		return false
	}
	usual := isUsualCode(v)
	if usual { // a second code must not hide the first
		rest = withoutCodes(rest)
	}
	low, high := rest[0], rest[len(rest)-1]
	gap := max(low-v, v-high)
	if usual {
		return gap > high-low || v < 0 && low >= 0
	}
	return repeats >= fewestRepeats && gap > veryFar*(high-low)
}

// withoutCodes drops the usual codes from both ends of sorted values, but leaves one value.
func withoutCodes(values []float64) []float64 {
	values = slices.Compact(slices.Clone(values))
	for len(values) > 1 && isUsualCode(values[0]) {
		values = values[1:]
	}
	for len(values) > 1 && isUsualCode(values[len(values)-1]) {
		values = values[:len(values)-1]
	}
	return values
}

// reportOddClasses tells of a word or two among classes that are otherwise numbers.
func (s *survey) reportOddClasses(c *Column) {
	words := slices.DeleteFunc(c.LevelNames(), func(name string) bool {
		_, isNumber := table.Canonical(name)
		return isNumber
	})
	numbers := len(c.Levels) - len(words)
	hasText := s.columns[c.Index].kinds[table.Text] > 0
	if hasText && len(words) > 0 && len(words) <= 2 && numbers >= 2 {
		s.notice.printf("the target %s has %s among its numbers, taken for a class; if it means no value, name it with --missing",
			table.Quote(s.names[c.Index]), table.List(words))
	}
}
