package schema

import (
	"fmt"
	"slices"
	"strings"

	"github.com/arcgp/arcgp/internal/data/table"
)

const hardlyRepeat = "values that hardly repeat, as in an ID or free text (--categories keeps it)"

// category sets the levels of an input, or says why it is left out.
func (s *survey) category(c *Column, missing int, often bool) (reason string) {
	p := &s.columns[c.Index]
	name := table.Quote(s.names[c.Index])
	words, merged := p.words.commonest()
	if len(words) > 0 && p.role == guessed && table.UnknownZone(words[0].word) != "" {
		s.notice.printf("%s is read as words: %s", name, table.UnknownZone(words[0].word))
	}
	reason = s.narrowCategory(c, slices.Clone(words), missing, often)
	narrow := *c
	if p.census != nil {
		words, merged = p.census.repeats.commonest()
	}
	switch {
	case c.Others && s.widen(c, words, missing, often):
		s.narrowed[c.Index] = narrow
	case reason != "":
		return reason
	case c.Others:
		s.notice.printf("%s", s.narrowNotice(c))
	}
	if p.mixed {
		s.notice.printf("%s mixes numbers and words, and is taken for categories (if a word means no value, name it with --missing)", name)
	}
	s.reportMerged(c.Index, merged)
	s.reportFullStops(c)
	return ""
}

// widen gives a narrow category a level for every word that repeats, unless that
// adds none. One that was left out is taken in if a fifth of its values repeat.
func (s *survey) widen(c *Column, words []counted, missing int, often bool) bool {
	p := &s.columns[c.Index]
	if p.census == nil || p.census.exact() { // otherwise all have repeated, and counts are low
		words = slices.DeleteFunc(words, func(w counted) bool { return w.n == 1 })
	}
	repeated := 0
	for _, w := range words {
		repeated += w.n
	}
	present := s.rows - missing
	total := present
	if often {
		words = append(words, counted{"", missing})
		total = s.rows
	}
	if len(words) <= len(c.Levels) || c.Levels == nil && 5*repeated < present {
		return false
	}
	c.Levels = levelsOf(words, total)
	c.Others = repeated < present

	name := table.Quote(s.names[c.Index])
	switch {
	case p.census != nil && !p.census.exact():
		s.fullNotices = append(s.fullNotices, fmt.Sprintf(
			"%s has more values than can be counted: %d common ones are told apart, and the rest count as unseen", name, len(words)))
	case c.Others:
		s.fullNotices = append(s.fullNotices, fmt.Sprintf(
			"%s has many values: the %d that repeat are told apart, and the rest count as unseen", name, len(words)))
	}
	return true
}

// reportFullStops tells of a level that is another with a full stop after it.
func (s *survey) reportFullStops(c *Column) {
	if c.large() {
		return
	}
	names := c.LevelNames()
	for _, name := range names {
		if bare, cut := strings.CutSuffix(name, "."); cut && bare != "" && slices.Contains(names, bare) {
			s.notice.printf("in %s, %s and %s are told apart; correct the file if they are one", table.Quote(s.names[c.Index]), table.Quote(bare), table.Quote(name))
			return
		}
	}
}

func (s *survey) reportMerged(j int, merged []string) {
	if len(merged) > 0 {
		s.notice.printf("in %s, counted %s with a commoner spelling that differs only in case or spacing", table.Quote(s.names[j]), table.List(merged))
	}
}
