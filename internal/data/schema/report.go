package schema

import (
	"fmt"
	"slices"

	"github.com/arcgp/arcgp/internal/data/table"
)

// rowCounts are what an encoder has met so far.
type rowCounts struct {
	rows, dropped, filledRows int
	absurd, marked            int
	weightless, noiseless     int
	partial                   int // rows that lack some targets

	notCounts, firstAbsurd, firstMarked, firstTicks error
	firstDropped                                    table.Position
}

// inputCounts are what an input held that the schema did not foresee.
type inputCounts struct {
	gaps        int // rows without a value
	filled      int // those of them for which one was made up
	unseen      int
	words       []string // the first few unseen
	first       table.Position
	barePercent bool
	dates       trend
}

// noteUnseen counts a word of r's current row that is none of the levels.
func (c *inputCounts) noteUnseen(word []byte, r *table.Reader) {
	const mostWords = 8
	if c.unseen == 0 {
		c.first = r.Position()
	}
	c.unseen++
	word = shorten(word)
	if len(c.words) < mostWords && !slices.Contains(c.words, string(word)) {
		c.words = append(c.words, string(word))
	}
}

// Rows returns the number of rows encoded.
func (e *Encoder) Rows() int { return e.rows }

// Partial reports whether some row so far has lacked some of its targets.
func (e *Encoder) Partial() bool { return e.partial > 0 }

// NotCounts returns the error, for a model of counts, about the first target so far that
// is none.
func (e *Encoder) NotCounts() error { return e.notCounts }

// AbsentTarget returns the name of a target that none of the rows so far has, if there is one.
func (e *Encoder) AbsentTarget() (name string, found bool) {
	i := slices.Index(e.lacking, e.rows)
	if i < 0 || e.rows == 0 {
		return "", false
	}
	return e.schema.Name(&e.schema.Targets[i]), true
}

// Report gives notice of the rows dropped and the values made up so far.
func (e *Encoder) Report() {
	s := e.schema
	if e.absurd > 0 {
		e.notice.printf("%v; %s of that kind counted as missing (--numbers keeps them)", e.firstAbsurd, table.Count(e.absurd, "value"))
	}
	if e.marked > 0 {
		e.notice.printf("%v; such marks were dropped from %s", e.firstMarked, table.Count(e.marked, "value"))
	}
	if e.firstTicks != nil {
		e.notice.printf("%v; check that the unit is the same", e.firstTicks)
	}
	if e.dropped > 0 {
		e.notice.printf("dropped %s with a missing target (first at %s)", table.Count(e.dropped, "row"), e.firstDropped)
	}
	if e.partial > 0 {
		e.notice.printf("some targets are missing in %s; each target takes the rows that have it", table.Count(e.partial, "row"))
	}
	e.reportAnnotations()
	filled := 0
	var names []string
	for i := range e.byInput {
		counts := &e.byInput[i]
		c := &s.Inputs[i]
		filled += counts.filled
		if counts.filled > 0 {
			names = append(names, s.Name(c))
		}
		if counts.barePercent {
			e.notice.printf("%s is in percent, and numbers without the sign were taken to be so too", table.Quote(s.Name(c)))
		}
		e.reportUnseen(c, counts)
	}
	if filled > 0 {
		e.notice.printf("imputed %s in %s, in %s", table.Count(filled, "missing value"), table.Count(e.filledRows, "row"), table.List(names))
	}
}

// reportUnseen gives notice of the words of a category that are none of its levels.
func (e *Encoder) reportUnseen(c *Column, counts *inputCounts) {
	if counts.unseen == 0 || c.Others && e.purpose == Training {
		return
	}
	what := "unseen in training"
	how := "an average of the known ones"
	if c.Others {
		what = "rare or unseen in training"
		how = "one of the rare ones"
	}
	if c.large() {
		how = "a new one and makes the prediction less certain"
	}
	where := ""
	if counts.first.File != "" {
		where = fmt.Sprintf(" (first at %s)", counts.first)
	}
	e.notice.printf("in %s, %s has a category %s, which counts as %s: %s%s",
		table.Count(counts.unseen, "row"), table.Quote(e.schema.Name(c)), what, how, table.List(counts.words), where)
}

// reportAnnotations gives notice of the rows that had no weight or no known noise.
func (e *Encoder) reportAnnotations() {
	if e.weightless > 0 {
		e.notice.printf("left out %s of weight 0", table.Count(e.weightless, "row"))
	}
	if e.noiseless > 0 {
		e.notice.printf("in %s without a value for %s, the prediction leaves out the known noise",
			table.Count(e.noiseless, "row"), table.Quote(e.schema.Name(e.schema.NoiseSD)))
	}
}

// A trend counts the steps up and down between a column's values.
type trend struct {
	last         float64
	started      bool
	rises, falls int
}

func (t *trend) add(v float64) {
	switch {
	case !t.started:
	case v > t.last:
		t.rises++
	case v < t.last:
		t.falls++
	}
	t.last = v
	t.started = true
}

// ReportOrder gives notice if the rows are sorted by a date that is not their order.
func (e *Encoder) ReportOrder() {
	const fewest = 8 // steps all one way, which chance seldom gives
	s := e.schema
	i := slices.IndexFunc(e.byInput, func(o inputCounts) bool {
		return min(o.dates.rises, o.dates.falls) == 0 && o.dates.rises+o.dates.falls >= fewest
	})
	if i >= 0 && s.Order == nil {
		name := table.Quote(s.Name(&s.Inputs[i]))
		e.notice.printf("the rows are sorted by %s; to forecast with dgp, give --order %s, so that the model is chosen and calibrated on later rows", name, name)
	}
}
