package schema

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/arcgp/arcgp/internal/data/table"
	"github.com/arcgp/arcgp/internal/words/fault"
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

	Weight, Order, NoiseSD string
	Group, Log             []string

	// AllTargets leaves out the rows that lack any target, as [Encoder.NeedAllTargets] does.
	AllTargets bool

	// Memory bounds the bytes for counting the levels of large categories. 0 allows
	// as many as the limits on levels need.
	Memory int64
}

// An Inference is what a pass over a table finds.
type Inference struct {
	Schema *Schema

	// Narrowing is nil if Schema is narrow already. Otherwise Notices are those
	// that hold for Schema alone, and are yet to be given.
	Narrowing *Narrowing
	Notices   []string

	Rows     int // no fewer than are usable
	NonZeros int // about as many as their inputs have, and rarely fewer
}

// notifier takes notices for the user. A nil one drops them.
type notifier func(string)

func (n notifier) printf(format string, args ...any) {
	if n != nil {
		n(fmt.Sprintf(format, args...))
	}
}

// Options returns the settings for reading the table that r is about.
func (r *Request) Options(f table.Format) table.Options {
	var names []string
	for _, spec := range slices.Concat(r.Targets, r.Ignore, r.Categories, r.Numbers, r.Group, r.Log, []string{r.Weight, r.Order, r.NoiseSD}) {
		if spec != "" {
			names = append(names, strings.Split(spec, ",")...)
		}
	}
	return table.Options{Format: f, Mentioned: names}
}

// Infer passes over a table and finds its schema. A cell that does not suit its
// column is left for the Encoder to report.
func Infer(ctx context.Context, src *table.Source, f table.Format, req Request) (*Inference, error) {
	o := req.Options(f)
	o.Notice = req.Notice
	s, err := takeSurvey(ctx, src, o, &req, nil)
	if err != nil {
		return nil, err
	}
	// Codes such as 1, 2 and 3+ need another pass, to count the numbers as words.
	var mixed []int
	for j := range s.columns {
		p := &s.columns[j]
		uncounted := !p.countAll && !p.target && p.role == guessed
		if uncounted && p.typed() > 0 && p.kind(s.names[j]) == Category {
			mixed = append(mixed, j)
		}
	}
	if len(mixed) > 0 {
		s, err = takeSurvey(ctx, src, req.Options(f), &req, mixed)
		if err != nil {
			return nil, err
		}
		s.notice = req.Notice // the pass itself had nothing new to say
		for _, j := range mixed {
			s.columns[j].mixed = true
		}
	}
	schema, err := s.schema()
	if err == nil {
		schema.AllDigits = schema.hasLongCodes()
		schema.Missing = slices.Clone(f.Missing)
		schema.NotMissing = slices.Clone(f.NotMissing)
		err = schema.Prepare()
	}
	if err != nil {
		return nil, table.InFile(src.Name(), err)
	}
	return &Inference{Schema: schema, Narrowing: s.narrowing(schema), Notices: s.fullNotices, Rows: s.rows, NonZeros: s.nonZeros(schema)}, nil
}

// nonZeros estimates the number of inputs that are not zero, over all rows.
func (s *survey) nonZeros(schema *Schema) (n int) {
	for i := range schema.Inputs {
		c := &schema.Inputs[i]
		p := &s.columns[c.Index]
		missing := p.kinds[table.Missing]
		switch {
		case c.Kind != Category:
			n += s.rows - p.zeros
			if c.Flag {
				n += missing + p.kinds[table.Placeholder]
			}
		case c.code(c.level(nil), false) == averageLevel:
			n += s.rows + missing*(c.Width()-1)
		default:
			n += s.rows
		}
	}
	return n
}

func (s *survey) schema() (*Schema, error) {
	if len(s.targets) == 0 {
		return nil, fault.Errorf("no column is left as the target (%s names one)", table.SetTargets)
	}
	if s.rows == 0 && s.weightless {
		return nil, errors.New("every row with a target has a weight of 0")
	}
	if s.rows == 0 {
		return nil, fault.Errorf("no row has a value for the target %s (%s names another)", s.list(s.targets), table.SetTargets)
	}
	schema := &Schema{Names: s.names, Named: s.named, Labels: s.labels}
	candidates := 0
	for _, p := range s.columns {
		if !p.target && p.role != ignored {
			candidates++
		}
	}
	leftOut := map[string][]int{}
	for j := range s.columns {
		p := &s.columns[j]
		if p.target || p.role == ignored {
			continue
		}
		c, reason := s.input(j, candidates == 1)
		if reason == "" {
			schema.Inputs = append(schema.Inputs, c)
		} else {
			leftOut[reason] = append(leftOut[reason], j)
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(leftOut)) {
		s.notice.printf("left out %s: %s", s.list(leftOut[reason]), reason)
	}
	switch {
	case len(s.names) == 1:
		return nil, fault.Errorf("there is only one column, and training needs inputs and a target (%s says what separates them)", table.SetDelimiter)
	case len(schema.Inputs) == 0:
		return nil, errors.New("no column is left as an input")
	}
	for _, j := range s.targets {
		c, err := s.target(j)
		if err != nil {
			return nil, table.Position{}.Blame(s.names[j], fmt.Errorf("the target %s %w", table.Quote(s.names[j]), err))
		}
		schema.Targets = append(schema.Targets, c)
	}
	return schema, s.annotate(schema)
}

// list names columns for a message.
func (s *survey) list(columns []int) string {
	names := make([]string, len(columns))
	for i, j := range columns {
		names[i] = s.names[j]
	}
	j := columns[0]
	if len(columns) == 1 && names[0] == table.PositionalName(j) {
		return names[0]
	}
	return table.List(names)
}
