package gp

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/data/scale"
	"github.com/arcgp/arcgp/internal/model"
	"github.com/arcgp/arcgp/internal/model/lik"
)

// standardise chooses the units of the inputs and of each target, and returns the table
// from which each target is learned.
func (m *Model) standardise(ctx context.Context, data *rows.Source, c Config) ([]*rows.Source, error) {
	summary, err := data.Summary(ctx)
	if err != nil {
		return nil, err
	}
	sampled := pilotRows
	if !m.format1 { // the units must not depend on a budget, which may change at a resume
		sampled = min(sampled, max(rows.SampleValues/2/m.inputs, 16))
	}
	x, allY, err := data.Sample(ctx, sampled, c.Training.Seed)
	if err != nil {
		return nil, err
	}
	m.scaleInputs(summary.X, x)
	tables := make([]*rows.Source, m.report.Targets)
	var targets rows.Columns
	for target := range tables {
		tables[target], err = data.Having(ctx, target)
		y := allY
		if err == nil && tables[target] != data {
			_, y, err = tables[target].Sample(ctx, sampled, c.Training.Seed)
		}
		if err != nil {
			return nil, err
		}
		n, _, _ := tables[target].Dims()
		s := m.scaleTarget(target, n, columnOf(summary.Y, target), sortedColumn(y, target))
		targets.Mean = append(targets.Mean, s.centre)
		targets.SD = append(targets.SD, s.unit)
		targets.Min = append(targets.Min, s.lo)
		targets.Max = append(targets.Max, s.hi)
	}
	m.y = model.Scale(targets)
	return tables, nil
}

// A spread is where the values of a column lie.
type spread struct{ centre, unit, lo, hi float64 }

func columnOf(c rows.Columns, j int) spread { return spread{c.Mean[j], c.SD[j], c.Min[j], c.Max[j]} }

func sortedColumn(a *mat.Dense, j int) []float64 {
	column := mat.Col(nil, j, a)
	slices.Sort(column)
	return column
}

// tamed returns s with the moments that it has without its wild values, and whether
// there are any. Those lie many interquartile ranges out in the sorted sample, and make
// up most of the standard deviation.
func (s spread) tamed(sample []float64) (_ spread, wild bool) {
	const fewest, reach = 8, 8
	n := len(sample)
	lower, upper := sample[n/4], sample[n-1-n/4]
	margin := reach * (upper - lower)
	isWild := func(v float64) bool { return v < lower-margin || v > upper+margin }
	if n < fewest || margin == 0 || !isWild(s.lo) && !isWild(s.hi) {
		return s, false
	}
	mean, sd := stat.PopMeanStdDev(slices.DeleteFunc(slices.Clone(sample), isWild), nil)
	if !(sd > 0 && s.unit > 2*sd) {
		return s, false
	}
	return spread{mean, sd, s.lo, s.hi}, true
}

// farthest returns the value that lies furthest from the centre.
func (s spread) farthest() float64 {
	if s.centre-s.lo > s.hi-s.centre {
		return s.lo
	}
	return s.hi
}

// scaleInputs sets the inputs' units. Wild values have no say in them, or all the
// other rows would seem to be at one place.
func (m *Model) scaleInputs(x rows.Columns, sample *mat.Dense) {
	const listed = 3
	centre, unit := slices.Clone(x.Mean), slices.Clone(x.SD)
	var found []string
	for j := range centre {
		s, wild := columnOf(x, j).tamed(sortedColumn(sample, j))
		if wild && !m.format1 {
			centre[j], unit[j] = s.centre, s.unit
			found = append(found, fmt.Sprintf("%s reaches %.4g", m.label(j), s.farthest()))
		}
	}
	m.x = scale.New(centre, unit, x.Min, x.Max)
	if len(found) > listed {
		found = append(found[:listed], fmt.Sprintf("and %d more", len(found)-listed))
	}
	if found != nil {
		m.report.Notices = append(m.report.Notices,
			"some inputs have values far from the rest, which may be mistakes: input "+strings.Join(found, ", "))
	}
}

// wildAdvice ends a notice about targets that Gaussian noise does not explain.
const wildAdvice = "leave out the rows that are mistakes or failures, or use the student-t likelihood"

// scaleTarget returns the units of a target that so many rows have, given a sorted sample of it.
func (m *Model) scaleTarget(target, count int, s spread, sample []float64) spread {
	notice := func(format string, args ...any) {
		m.report.Notices = append(m.report.Notices, m.prefix(target)+fmt.Sprintf(format, args...))
	}
	n := len(sample)
	switch {
	case m.counts(): // these are the units of the log of its mean
		offset := lik.Offset(s.centre)
		s = spread{centre: offset, unit: 1, lo: offset - 1, hi: offset + 1}
	case !m.measured():
	case s.lo == s.hi && !m.format1:
		// Only the value itself hints at a scale, and each row makes a change less likely.
		s.centre = s.lo
		s.unit = math.Abs(s.lo) / float64(count)
		if s.lo == 0 {
			s.unit = 1 / float64(count)
		}
		s.lo, s.hi = max(s.lo-s.unit, -math.MaxFloat64), min(s.hi+s.unit, math.MaxFloat64)
		notice("every target is %g, so the width of the intervals is a guess", s.centre)
	case m.likelihood.HeavyTailed: // gross outliers would set the moments
		// The middle two thirds of a normal distribution are about 2 sd wide.
		if half := sample[n-1-n/6]/2 - sample[n/6]/2; half > 0 {
			s.centre, s.unit = sample[n/2], half
		}
	case m.likelihood.Conjugate:
		if core, wild := s.tamed(sample); wild {
			notice("a few targets, as far out as %.4g, dwarf the rest and sway the whole fit; %s", core.farthest(), wildAdvice)
		}
	}
	return s
}

// logSquare returns the log of the unit of a variance.
func logSquare(unit float64) float64 { return 2 * math.Log(unit) }
