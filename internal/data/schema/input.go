package schema

import (
	"regexp"
	"slices"
	"strings"

	"github.com/arcgp/arcgp/internal/data/table"
)

// input describes column j as an input, or says why it is left out.
func (s *survey) input(j int, only bool) (c Column, reason string) {
	p := &s.columns[j]
	name := s.names[j]
	c = Column{Index: j, Kind: p.kind(name), Style: p.style}
	missing := p.kinds[table.Missing]
	if c.Kind != Category {
		missing += p.kinds[table.Placeholder]
	}
	// Where values are often missing, that may itself be telling.
	often := missing >= 10 && 20*missing >= s.rows
	switch {
	case missing == s.rows:
		return c, "no values"
	case c.Kind == Category:
		return c, s.category(&c, missing, often)
	case c.Kind == Number && p.role == guessed && !only && s.isIndex(j):
		return c, "taken for a row number or an ID (--numbers keeps it)"
	}
	values := p.values()
	c.Unit, _ = p.unit(name)
	c.Flag = often
	c.Plausible = p.plausible(values)
	if len(values) > 0 {
		c.Fill = values[len(values)/2]
	}
	return c, ""
}

// category sets the levels of an input, or says why it is left out.
func (s *survey) category(c *Column, missing int, often bool) (reason string) {
	p := &s.columns[c.Index]
	name := table.Quote(s.names[c.Index])
	words, merged := p.words.commonest()
	if often {
		words = slices.Insert(words, 0, counted{"", missing})
	}
	present := s.rows - missing
	rows := s.rows
	if !often {
		rows = present
	}
	all := len(words)
	c.Others = all > maxLevels || p.words.lossy
	if c.Others {
		words = words[:min(all, maxLevels)]
	}
	repeated := 0
	for _, w := range words {
		if w.n > 1 && w.word != "" {
			repeated += w.n
		}
	}
	few := 5
	if c.Others {
		few = 50
	}
	switch {
	case len(words) == 0 || p.role == guessed && (present > 2 || often) && few*repeated < present:
		return "values that hardly repeat, as in an ID or free text (--categories keeps it)"
	case len(words) == 1 && !c.Others:
		return "the same word in every row"
	case c.Others && p.role == guessed:
		words = slices.DeleteFunc(words, func(w counted) bool { return w.n == 1 })
	}
	c.Levels = levelsOf(words, rows)
	if c.Others {
		s.notice.printf("%s has many values: the %d commonest are told apart, and the rest count as one", name, len(words))
	}
	if p.mixed {
		s.notice.printf("%s mixes numbers and words, and is taken for categories (if a word means no value, name it with --missing)", name)
	}
	s.reportMerged(c.Index, merged)
	return ""
}

func (s *survey) reportMerged(j int, merged []string) {
	if len(merged) > 0 {
		s.notice.printf("in %s, counted %s with a commoner spelling that differs only in case or spacing", table.Quote(s.names[j]), table.List(merged))
	}
}

var (
	indexName = regexp.MustCompile(`^(?i)(unnamed: ?\d+(\.\d+)?|\.\.\.1|#|№|index|idx|level_0|__index_level_\d+__|row[ _.]?(names?|num|number|no|nr)?|(s\.? ?)?no\.?|nr\.?|uid|key)$`)
	idName    = regexp.MustCompile(`(?i:(^|[ _.-])id$|^id[ _.-]|^(row|user|order|customer|patient|record|sample)id$)|\p{Ll}I[Dd]$`)
	countName = regexp.MustCompile(`(?i)(^|[ _.-])(no|nr|num|number|serial|record|sample|case|obs|observation|entry|line|row|subject|participant|code|key)\.?$`)
	axisName  = regexp.MustCompile(`(?i)^[txyz]\d*$|(^|[ _.(-])(time|sec|minute|hour|day|week|month|quarter|year|age|period|step|epoch|iter|cycle|trial|frame|dose|size|depth|distance|length|level)`)
)

// isIndex reports whether a column of numbers only identifies its rows. Times
// and grids count up too, so the name matters.
func (s *survey) isIndex(j int) bool {
	p := &s.columns[j]
	name := s.names[j]
	if p.fractional || 10*p.kinds[table.Number] < 9*s.rows || p.kinds[table.Text] > 0 {
		return false
	}
	if j == 0 && (s.unnamed(j) || strings.HasPrefix(name, "Unnamed:")) {
		return true
	}
	if s.unnamed(j) || indexName.MatchString(name) || idName.MatchString(name) {
		return 10*p.distinct() >= 9*len(p.sample)
	}
	counts := s.rows >= 10 && 10*p.counting >= 9*(s.rows-1) && p.last-p.first >= float64(s.rows-1)
	if !counts || name != "X" && axisName.MatchString(name) { // R calls its row numbers X
		return false
	}
	return j == 0 && (p.first == 0 || p.first == 1) || countName.MatchString(name)
}
