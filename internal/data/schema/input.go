package schema

import (
	"regexp"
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
		reason = s.category(&c, missing, often)
		return c, reason
	case c.Kind == Number && p.role == guessed && !only && s.isIndex(j):
		return c, "taken for a row number or an ID (--numbers keeps it)"
	}
	values := p.values()
	c.Unit, _ = p.unit(name)
	c.Flag = often
	c.Plausible = p.plausible(values)
	s.reportSentinels(&c, values)
	if len(values) > 0 {
		c.Fill = values[len(values)/2]
	}
	return c, ""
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
	distinct := 10*p.distinct() >= 9*len(p.sample)
	counts := s.rows >= 10 && 10*p.counting >= 9*(s.rows-1) && p.last-p.first >= float64(s.rows-1)
	if !distinct && !counts {
		return false // as most columns do, before the slow look at their names
	}
	if s.unnamed(j) || indexName.MatchString(name) || idName.MatchString(name) {
		return distinct
	}
	if !counts || name != "X" && axisName.MatchString(name) { // R calls its row numbers X
		return false
	}
	return j == 0 && (p.first == 0 || p.first == 1) || countName.MatchString(name)
}
