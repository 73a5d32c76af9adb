package tabular

import (
	"fmt"
	"math"
	"slices"

	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/data/schema"
	"github.com/arcgp/arcgp/internal/data/table"
)

// A watch counts the rows that lie outside the training range, column by column.
type watch struct {
	model   *Model
	columns []int32 // for each encoded input, its watched column or -1
	nonZero []int   // the watched columns whose range leaves out 0
	strays  []strays
	reader  rows.MatrixReader
	trained int // rows

	// Sparse features, such as counts of words, are mostly 0 and each is rare. So they
	// share one range, that of all the numbers whose own includes 0.
	numbers int
	shared  extent

	rows, far int
	first     table.Position
}

// strays are the rows outside one column's range.
type strays struct {
	beyond, far int
	seen        int // the last row that listed the column, counted from 1
}

func (m *Model) newWatch() *watch {
	w := &watch{
		model:   m,
		trained: m.Report().Rows,
		columns: slices.Repeat([]int32{-1}, m.schema.Width()),
		strays:  make([]strays, len(m.trained.extents)),
	}
	for i, e := range m.trained.extents {
		c := &m.schema.Inputs[i]
		if c.Kind == schema.Category {
			continue
		}
		w.columns[c.First()] = int32(i)
		if e.least > 0 || e.most < 0 {
			w.nonZero = append(w.nonZero, i)
			continue
		}
		w.numbers++
		w.shared = extent{min(w.shared.least, e.least), max(w.shared.most, e.most)}
	}
	return w
}

// add takes in a batch, and the marks that the model gave its rows.
func (w *watch) add(b *batch, outside []bool) {
	x := b.x.matrix()
	for i, marked := range outside {
		w.rows++
		far := w.addRow(w.reader.Row(x, i))
		if !far && !marked {
			continue
		}
		w.far++
		if w.far == 1 {
			w.first = b.places[i]
		}
	}
}

func (w *watch) addRow(row rows.Row) (far bool) {
	sparse := w.hasSparseFeatures(row)
	for j, v := range row.Value {
		if row.Index != nil {
			j = int(row.Index[j])
		}
		if i := w.columns[j]; i >= 0 {
			far = w.addValue(int(i), v, sparse) || far
		}
	}
	for _, i := range w.nonZero {
		if w.strays[i].seen != w.rows {
			far = w.addValue(i, 0, false) || far
		}
	}
	return far
}

// hasSparseFeatures reports whether the model has many numbers, and row uses few of them.
func (w *watch) hasSparseFeatures(row rows.Row) bool {
	if w.numbers < manyInputs {
		return false
	}
	used := 0
	for j, v := range row.Value {
		if row.Index != nil {
			j = int(row.Index[j])
		}
		if v != 0 && w.columns[j] >= 0 {
			used++
		}
	}
	return 3*(used-len(w.nonZero)) <= w.numbers
}

// addValue reports whether v lies beyond the range of column i by more than half its
// width, as any departure from a constant does.
func (w *watch) addValue(i int, v float64, sparse bool) (far bool) {
	e, s := w.model.trained.extents[i], &w.strays[i]
	s.seen = w.rows
	if sparse && e.least <= 0 && 0 <= e.most {
		e = w.shared
	}
	if e.least <= v && v <= e.most {
		return false
	}
	s.beyond++
	if w.model.schema.Inputs[i].Log {
		e = extent{math.Log(e.least), math.Log(e.most)}
		v = math.Log(v)
	}
	margin := e.most/2 - e.least/2
	far = v < e.least-margin || v > e.most+margin
	if far {
		s.far++
	}
	return far
}

// report tells of the rows far outside the range, and of columns that many overstep.
func (w *watch) report(notice func(string)) {
	s := w.model.schema
	var far, constant, overstepped, dates []string
	most := 0
	for i, stray := range w.strays {
		c, e := &s.Inputs[i], w.model.trained.extents[i]
		if stray.far > 0 && e.least == e.most {
			constant = append(constant, s.Name(c))
		} else if stray.far > 0 {
			far = append(far, s.Name(c))
		}
		switch {
		case !w.many(stray.beyond - stray.far):
		case s.Order != nil && s.Order.Index == c.Index: // as was to be expected
		case c.Kind == schema.Date:
			dates = append(dates, s.Name(c))
		default:
			overstepped = append(overstepped, s.Name(c))
			most = max(most, stray.beyond)
		}
	}
	if w.far > 0 {
		text := fmt.Sprintf("%d of %s lie far outside the training range, where predictions deserve less trust (first at %s)",
			w.far, table.Count(w.rows, "row"), w.first)
		if far != nil {
			text += "; see " + table.List(far)
		}
		if constant != nil {
			text += "; training had only one value of " + table.List(constant)
		}
		notice(text)
	}
	if dates != nil {
		notice(fmt.Sprintf("many rows have other dates in %s than training had, so the model extrapolates in time", table.List(dates)))
	}
	if overstepped != nil {
		notice(fmt.Sprintf("many rows, up to %d of %d, overstep the training range of %s; check that the files use the same units and conventions",
			most, w.rows, table.List(overstepped)))
	}
}

// many reports whether so many rows outside a range are well beyond chance, by which a
// new row lies outside that of n others 2 times in n+1.
func (w *watch) many(strays int) bool {
	chance := 2 / float64(w.trained+1)
	return strays >= 5 && float64(strays) > (0.1+4*chance)*float64(w.rows)
}
