package schema

import (
	"errors"
	"maps"

	"github.com/arcgp/arcgp/internal/data/table"
	"github.com/arcgp/arcgp/internal/words/fault"
)

// target describes column j as a target. Its errors follow the column's name.
func (s *survey) target(j int) (Column, error) {
	p := &s.columns[j]
	name := s.names[j]
	task := s.request.Task
	c := Column{Index: j, Kind: p.kind(name), Style: p.style}
	if p.kinds[table.Missing] == s.rows {
		return c, errors.New("has no value in any row")
	}
	if c.Kind == Number && p.kinds[table.Text] == 0 {
		maps.DeleteFunc(p.words.counts, func(word string, _ *int) bool {
			_, isNumber := table.Canonical(word)
			return !isNumber && p.kinds[table.Quantity] == 0
		})
	}
	words, merged := p.words.commonest()
	onlyNumbers := c.Kind == Number && p.kinds[table.Text]+p.kinds[table.Ambiguous] == 0
	couldBeCodes := onlyNumbers && !p.fractional && !p.words.lossy && len(s.targets) == 1
	switch {
	case task == Regression || task == Guess && p.role == forcedNumber:
		if c.Kind == Category {
			c.Kind = Number // the Encoder points to the first word
		}
	case task == Classification && c.Kind != Category && p.kinds[table.Text] > 0 && p.kinds[table.Text] < 3:
		c.Kind = Number // likewise
	case task == Classification || couldBeCodes && s.coded:
		c.Kind = Category
	case couldBeCodes && len(words) >= 2 && len(words) <= fewValues && s.rows >= 2*len(words):
		c.Kind = Category
		s.notice.printf("the target %s holds %d whole numbers, taken for classes (--task regression overrides this, and --likelihood poisson models counts)", table.Quote(name), len(words))
	}
	if c.Kind != Category {
		c.Unit, _ = p.unit(name)
		values := p.values()
		c.Plausible = p.plausible(values)
		s.reportSentinels(&c, values)
		if c.Kind != Number {
			s.notice.printf("the target %s is a %s, which is predicted in seconds (--target names another)", table.Quote(name), c.Kind)
		}
		return c, nil
	}
	switch {
	case len(s.targets) > 1:
		return c, errors.New("holds classes, but several targets must all be numbers")
	case len(words) > maxClasses || p.words.lossy:
		return c, fault.Errorf("has more classes than the limit of %d (%s names another column, and %s regression reads numbers)",
			maxClasses, table.SetTargets, table.SetTask)
	case len(words) < 2:
		return c, errors.New("has only one class")
	case task == Guess && len(words) > fewValues && 10*len(words) > 9*s.rows:
		return c, fault.Errorf("is text that hardly repeats (%s names another column, and %s classification insists)", table.SetTargets, table.SetTask)
	}
	c.Levels = levelsOf(words, s.rows)
	s.reportMerged(j, merged)
	s.reportSentinels(&c, p.values())
	s.reportOddClasses(&c)
	rarest := words[len(words)-1]
	if rarest.n == 1 && words[0].n >= 10 {
		s.notice.printf("the class %s has only one row; if it is a slip, correct it or name it with --missing", table.Quote(rarest.word))
	}
	return c, nil
}
