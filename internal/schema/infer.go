package schema

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/arcgp/arcgp/internal/table"
)

// Task says what the target is.
type Task int

// The tasks.
const (
	Guess Task = iota
	Regression
	Classification
)

// Request holds what the user has said about the columns. Package tabular
// documents the fields.
type Request struct {
	Targets, Ignore, Categories, Numbers []string
	Task                                 Task
	Notice                               func(string)
}

func (r *Request) notice(format string, args ...any) {
	if r.Notice != nil {
		r.Notice(fmt.Sprintf(format, args...))
	}
}

// Options returns the settings for reading the table that r is about.
func (r *Request) Options(f table.Format) table.Options {
	var names []string
	for _, spec := range slices.Concat(r.Targets, r.Ignore, r.Categories, r.Numbers) {
		names = append(names, strings.Split(spec, ",")...)
	}
	return table.Options{Format: f, Mentioned: names}
}

// fewValues is the most whole numbers that can pass for codes or classes.
const fewValues = 20

var errNoLabels = errors.New("an IDX file holds no targets; name the file of labels with --labels")

// Infer passes over a table and returns its schema, and at least its number of
// usable rows. A cell that does not suit its column is left for the Encoder to
// report.
func Infer(ctx context.Context, src *table.Source, f table.Format, req Request) (*Schema, int, error) {
	o := req.Options(f)
	o.Notice = req.Notice
	s, err := takeSurvey(ctx, src, o, &req, nil)
	if err != nil {
		return nil, 0, err
	}
	// Codes such as 1, 2 and 3+ need another pass, to count the numbers as words.
	var mixed []int
	for j := range s.columns {
		if p := &s.columns[j]; !p.countAll && !p.target && p.role == guessed && p.typed() > 0 && p.kind(s.names[j]) == Category {
			mixed = append(mixed, j)
		}
	}
	if len(mixed) > 0 {
		quiet := req
		quiet.Notice = nil
		if s, err = takeSurvey(ctx, src, req.Options(f), &quiet, mixed); err != nil {
			return nil, 0, err
		}
		s.request = &req
		for _, j := range mixed {
			s.columns[j].mixed = true
		}
	}
	schema, err := s.schema()
	if err == nil {
		schema.Missing = slices.Clone(f.Missing)
		err = schema.Prepare()
	}
	if err != nil {
		return nil, 0, fmt.Errorf("%s: %w", src.Name(), err)
	}
	return schema, s.rows, nil
}

func (s *survey) schema() (*Schema, error) {
	if len(s.targets) == 0 {
		return nil, errors.New("no column is left as the target (--target names one)")
	}
	if s.rows == 0 {
		return nil, fmt.Errorf("no row has a value for the target %s (--target names another)", s.list(s.targets))
	}
	schema := &Schema{Names: s.names, Named: s.named}
	candidates := 0
	for _, p := range s.columns {
		if !p.target && p.role != ignored {
			candidates++
		}
	}
	leftOut := map[string][]int{}
	for j := range s.columns {
		if p := &s.columns[j]; p.target || p.role == ignored {
			continue
		}
		if c, reason := s.input(j, candidates == 1); reason == "" {
			schema.Inputs = append(schema.Inputs, c)
		} else {
			leftOut[reason] = append(leftOut[reason], j)
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(leftOut)) {
		s.request.notice("left out %s: %s", s.list(leftOut[reason]), reason)
	}
	switch {
	case len(s.names) == 1:
		return nil, errors.New("there is only one column, and training needs inputs and a target (--delimiter says what separates them)")
	case len(schema.Inputs) == 0:
		return nil, errors.New("no column is left as an input")
	}
	for _, j := range s.targets {
		c, err := s.target(j)
		if err != nil {
			return nil, fmt.Errorf("the target %s %w", table.Quote(s.names[j]), err)
		}
		schema.Targets = append(schema.Targets, c)
	}
	return schema, nil
}

// list names columns for a message.
func (s *survey) list(columns []int) string {
	names := make([]string, len(columns))
	for i, j := range columns {
		names[i] = s.names[j]
	}
	if j := columns[0]; len(columns) == 1 && names[0] == table.PositionalName(j) {
		return names[0]
	}
	return table.List(names)
}

// typed counts the numbers, dates and times.
func (p *profile) typed() int {
	k := &p.kinds
	return k[table.Number] + k[table.Quantity] + k[table.Date] + k[table.Clock] + k[table.Ambiguous]
}

// unit returns the unit that most of the column's numbers carry, or the only
// currency or other unit that suits it. n counts the cells that have it.
func (p *profile) unit(name string) (unit string, n int) {
	for u, count := range p.units.counts {
		if *count > n || *count == n && u < unit {
			unit, n = u, *count
		}
	}
	if n > p.kinds[table.Number] && 2*n >= p.kinds[table.Quantity] || suits(unit, name) {
		return unit, n
	}
	return "", 0
}

// suits reports whether a unit can stand beside the bare numbers of the named
// column without changing their meaning.
func suits(unit, name string) bool {
	if table.IsCurrency(unit) {
		return true
	}
	words := strings.FieldsFunc(name, func(c rune) bool { return strings.ContainsRune(" _()[],", c) })
	if len(words) < 2 {
		return false
	}
	last := words[len(words)-1]
	return last == unit || len(unit) > 1 && strings.EqualFold(last, unit) || unit == "%" && (last == "pct" || last == "percent")
}

// kind decides what a column holds. A few words among numbers are mistakes,
// which do not make it a category.
func (p *profile) kind(name string) Kind {
	k := &p.kinds
	_, withUnit := p.unit(name)
	kind, fitting := Number, k[table.Number]+withUnit
	if k[table.Date] > fitting {
		kind, fitting = Date, k[table.Date]
	}
	if k[table.Clock] > fitting {
		kind, fitting = Clock, k[table.Clock]
	}
	fitting += k[table.Ambiguous]
	present := p.typed() + k[table.Text]
	others := present - fitting
	switch {
	case p.role == forcedCategory || p.mixed:
		return Category
	case p.role == forcedNumber || others == 0 && present > 0:
		return kind
	case fitting == 0:
		return Category
	}
	values := p.distinct()
	words := len(p.words.counts) + len(p.units.counts)
	if p.countAll {
		words -= values
	}
	if fitting < others {
		if words <= 3 && values > fewValues { // measurements, and a word for none
			return kind
		}
		return Category
	}
	codes := kind == Number && !p.fractional && others >= 3
	if codes && (values <= fewValues && 20*others >= present || words > 10 && 10*others >= present) {
		return Category
	}
	return kind
}

// input describes column j as an input, or says why it is left out.
func (s *survey) input(j int, only bool) (c Column, reason string) {
	p, name := &s.columns[j], s.names[j]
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
	c.Flag, c.Plausible = often, p.plausible(values)
	if len(values) > 0 {
		c.Fill = values[len(values)/2]
	}
	return c, ""
}

// plausible returns bounds so far outside the bulk of the sorted values that a
// value beyond them, such as an instrument's 9.99e37, would leave the rest
// indistinguishable once scaled. It returns nil if there is no telling.
func (p *profile) plausible(values []float64) *[2]float64 {
	const fewest, far = 10, 1e5
	n := len(values)
	if n < fewest || p.role == forcedNumber {
		return nil
	}
	trim := 1 + n/100
	low, high := values[trim], values[n-1-trim]
	margin := far * max(high-low, 1)
	if low == high {
		margin = 1e30 * max(math.Abs(low), 1) // a sparse column shows no scale
	}
	return &[2]float64{max(low-margin, -math.MaxFloat64), min(high+margin, math.MaxFloat64)}
}

// category sets the levels of an input, or says why it is left out.
func (s *survey) category(c *Column, missing int, often bool) (reason string) {
	p, name := &s.columns[c.Index], table.Quote(s.names[c.Index])
	words, merged := p.words.commonest()
	if often {
		words = slices.Insert(words, 0, counted{"", missing})
	}
	present, rows := s.rows-missing, s.rows
	if !often {
		rows = present
	}
	all := len(words)
	if c.Others = all > MaxLevels || p.words.lossy; c.Others {
		words = words[:min(all, MaxLevels)]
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
		s.request.notice("%s has many values: the %d commonest are told apart, and the rest count as one", name, len(words))
	}
	if p.mixed {
		s.request.notice("%s mixes numbers and words, and is taken for categories (if a word means no value, name it with --missing)", name)
	}
	s.reportMerged(c.Index, merged)
	return ""
}

func (s *survey) reportMerged(j int, merged []string) {
	if len(merged) > 0 {
		s.request.notice("in %s, counted %s with a commoner spelling that differs only in case or spacing", table.Quote(s.names[j]), table.List(merged))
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
	p, name := &s.columns[j], s.names[j]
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

// target describes column j as a target. Its errors follow the column's name.
func (s *survey) target(j int) (Column, error) {
	p, name, task := &s.columns[j], s.names[j], s.request.Task
	c := Column{Index: j, Kind: p.kind(name), Style: p.style}
	if c.Kind == Number && p.kinds[table.Text] == 0 {
		maps.DeleteFunc(p.words.counts, func(word string, _ *int) bool {
			_, isNumber := table.Canonical(word)
			return !isNumber && p.kinds[table.Quantity] == 0
		})
	}
	words, merged := p.words.commonest()
	whole := c.Kind == Number && !p.fractional && p.kinds[table.Text]+p.kinds[table.Ambiguous] == 0 && !p.words.lossy && len(s.targets) == 1
	switch {
	case task == Regression || task == Guess && p.role == forcedNumber:
		if c.Kind == Category {
			c.Kind = Number // the Encoder points to the first word
		}
	case task == Classification && c.Kind != Category && p.kinds[table.Text] > 0 && p.kinds[table.Text] < 3:
		c.Kind = Number // likewise
	case task == Classification || whole && s.coded:
		c.Kind = Category
	case whole && len(words) >= 2 && len(words) <= fewValues && s.rows >= 2*len(words):
		c.Kind = Category
		s.request.notice("the target %s holds %d whole numbers, taken for classes (--task regression overrides this)", table.Quote(name), len(words))
	}
	if c.Kind != Category {
		c.Unit, _ = p.unit(name)
		c.Plausible = p.plausible(p.values())
		if c.Kind != Number {
			s.request.notice("the target %s is a %s, which is predicted in seconds (--target names another)", table.Quote(name), c.Kind)
		}
		return c, nil
	}
	switch {
	case len(s.targets) > 1:
		return c, errors.New("holds classes, but several targets must all be numbers")
	case len(words) > MaxClasses || p.words.lossy:
		return c, fmt.Errorf("has more classes than the limit of %d (--target names another column, and --task regression reads numbers)", MaxClasses)
	case len(words) < 2:
		return c, errors.New("has only one class")
	case task == Guess && len(words) > fewValues && 10*len(words) > 9*s.rows:
		return c, errors.New("is text that hardly repeats (--target names another column, and --task classification insists)")
	}
	c.Levels = levelsOf(words, s.rows)
	s.reportMerged(j, merged)
	if rarest := words[len(words)-1]; rarest.n == 1 && words[0].n >= 10 {
		s.request.notice("the class %s has only one row; if it is a slip, correct it or name it with --missing", table.Quote(rarest.word))
	}
	return c, nil
}
