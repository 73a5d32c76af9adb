package schema

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/arcgp/arcgp/internal/data/table"
)

// survey is what one pass learns about a table. Its size has a bound, whatever
// the number of rows.
type survey struct {
	request *Request
	notice  notifier
	names   []string
	named   bool
	labels  int  // how many of the last columns come from a file of labels
	coded   bool // the table is in IDX format, whose labels are classes
	targets []int
	columns []profile

	annotations Annotations
	weightless  bool // some row has a weight of 0

	rows       int // with a target
	sampleSize int
	random     *rand.Rand
	sampled    [][]int // for each row of the sample, the columns that were visited
	room       room

	// Of the categories that have more levels than a narrow schema gives them:
	narrowed    map[int]Column // by index, without levels if it leaves them out
	fullNotices []string
}

// takeSurvey passes over the table. The numbers in the columns asWords are
// counted as a category's would be.
func takeSurvey(ctx context.Context, src *table.Source, o table.Options, req *Request, asWords []int) (*survey, error) {
	s := &survey{request: req, notice: o.Notice, random: rand.New(rand.NewPCG(1, 2)), narrowed: map[int]Column{}}
	s.room.left = min(cmp.Or(req.Memory, maxRoom), maxRoom)
	keepStyles := func() {}
	err := src.Scan(ctx, o, func(r *table.Reader) (func() error, error) {
		keepStyles()
		if s.names == nil {
			s.start(r)
			if err := s.assignRoles(r, asWords); err != nil {
				return nil, table.InFile(r.File, err)
			}
		}
		at, err := s.locate(r)
		if err != nil {
			return nil, err
		}
		keepStyles = func() { s.keepStyles(r, at) }
		visits := s.visits(r, at)
		return func() error {
			s.add(r, at, visits.of(r))
			return nil
		}, nil
	})
	if err != nil {
		return nil, err
	}
	keepStyles()
	for j := range s.columns {
		p := &s.columns[j]
		p.addZeros(s.rows)
		p.sample = p.sample[:min(s.rows, s.sampleSize)]
	}
	return s, nil
}

// start makes room for the columns of the first file.
func (s *survey) start(r *table.Reader) {
	n := len(r.Names)
	s.names = r.Names
	s.named = r.Named
	s.labels = r.Labels
	s.coded = r.Coded
	s.columns = make([]profile, n)
	// A wide table gets less room for each column.
	s.sampleSize = min(max(1<<21/n, 32), 4096)
	s.sampled = make([][]int, s.sampleSize)
	samples := make([]float64, n*s.sampleSize)
	for j := range s.columns {
		s.columns[j].sample = samples[j*s.sampleSize:][:s.sampleSize]
		s.columns[j].words.limit = narrowTally(n)
		s.columns[j].units.limit = 16
		s.columns[j].least.value = math.Inf(1)
		s.columns[j].most.value = math.Inf(-1)
	}
}

// visits returns the columns to look at in the rows of r.
func (s *survey) visits(r *table.Reader, at []int) *visits {
	v := newVisits(r)
	for j, i := range at {
		if p := &s.columns[j]; p.role != ignored {
			v.add(j, i, p.countAll)
		}
	}
	return v
}

// unnamed reports whether the header leaves column j without a name.
func (s *survey) unnamed(j int) bool { return s.named && s.names[j] == table.PositionalName(j) }

// locate returns where each column of the first file is in r.
func (s *survey) locate(r *table.Reader) ([]int, error) {
	if !s.named || !r.Named {
		if len(r.Names) != len(s.names) {
			return nil, table.FileErrorf(r.File, "%s has %s, but the first file has %d", r.File, table.Count(len(r.Names), "column"), len(s.names))
		}
		return table.Match(s.names, s.names), nil // each in its own place
	}
	at := table.Match(s.names, r.Names)
	for j, i := range at {
		if i < 0 && s.columns[j].role != ignored {
			return nil, table.MissingErrorf(r.File, s.names[j], "%s lacks the column %s of the first file%s",
				r.File, table.Quote(s.names[j]), table.Suggest(s.names[j], unmatched(r.Names, at)))
		}
	}
	if extra := unmatched(r.Names, at); len(extra) > 0 {
		s.notice.printf("%s: left out %s, which the first file lacks", r.File, table.List(extra))
	}
	return at, nil
}

func (s *survey) keepStyles(r *table.Reader, at []int) {
	for j, i := range at {
		if i >= 0 {
			p := &s.columns[j]
			p.style.Decimal = cmp.Or(p.style.Decimal, r.Style(i).Decimal)
			p.style.Order = cmp.Or(p.style.Order, r.Style(i).Order)
		}
	}
}

// add takes in the current row, unless it has no target or weighs nothing. It holds 0 in all but
// the given columns.
func (s *survey) add(r *table.Reader, at, columns []int) {
	lacking := 0
	for _, j := range s.targets {
		if r.Cells[at[j]].Kind == table.Missing {
			lacking++
		}
	}
	if lacking == len(s.targets) || lacking > 0 && s.request.AllTargets {
		return
	}
	if w := s.annotations.Weight; w != nil && at[w.Index] >= 0 {
		if cell := r.Cells[at[w.Index]]; cell.Kind == table.Number && cell.Value == 0 {
			s.weightless = true
			return
		}
	}
	// Reservoir sampling, with one draw for the whole row.
	slot := s.rows
	s.rows++
	if slot >= s.sampleSize {
		slot = s.random.IntN(s.rows)
	}
	if slot < s.sampleSize {
		s.vacate(slot, r, columns)
	}
	for _, j := range columns {
		p := &s.columns[j]
		if p.rows != s.rows-1 {
			p.addZeros(s.rows - 1)
		}
		p.rows++
		cell := &r.Cells[at[j]]
		v := cell.Value
		p.kinds[cell.Kind]++
		if cell.Kind != table.Number || p.countAll {
			v = p.addOther(r, at[j], s.request.Task, &s.room)
		}
		if v == 0 {
			p.zeros++
		}
		if v < p.least.value {
			p.least = extreme{v, r.Position()}
		}
		if v > p.most.value {
			p.most = extreme{v, r.Position()}
		}
		if !p.fractional && !math.IsNaN(v) {
			p.addWhole(v, s.rows == 1)
		}
		if slot < s.sampleSize {
			p.sample[slot] = v
		}
	}
}

// vacate makes a row of the sample ready for the given columns of r's row.
func (s *survey) vacate(slot int, r *table.Reader, columns []int) {
	if r.Stored != nil {
		for _, j := range s.sampled[slot] {
			s.columns[j].sample[slot] = 0
		}
		columns = slices.Clone(columns)
	}
	s.sampled[slot] = columns
}
