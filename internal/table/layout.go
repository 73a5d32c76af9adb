package table

import (
	"bytes"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
)

// layout is where the names and the data are among the records of a sample.
type layout struct {
	header []Cell // nil if there is none
	first  int    // the record on which the data starts
	width  int
	kinds  []Kind // what each column mostly holds; Missing if nothing

	above, below []record // skipped, around the header
	numericNames bool

	records []record
	sep     delimiter
	known   nameSet
	usual   int              // fields in a data row, which may end with empty ones
	words   []map[string]int // the words of each column of text
}

// shape is how a record compares with the columns below it.
type shape struct {
	filled   int
	text     int // words, in any column
	typed    int // numbers and dates, in any column
	values   int // cells that hold the number or date that their column needs
	misfits  int // cells that hold something else instead
	slips    int // misfits that start as a number does, or are a spreadsheet's errors
	familiar int // words that their column holds in other rows too
}

// findLayout tells titles, names, units and data apart. header is "yes", "no" or "".
func findLayout(records []record, d delimiter, known nameSet, header string) (*layout, error) {
	l := &layout{records: records, sep: d, known: known, usual: usualWidth(records)}
	l.surveyColumns()
	at := -1
	switch header {
	case "yes":
		if at = l.findHeader(); at < 0 {
			at = slices.IndexFunc(records, l.fits)
		}
	case "":
		at = l.findHeader()
	}
	if at >= 0 {
		l.takeHeader(at)
		return l, nil
	}

	for l.first < len(records)-1 && l.isTitle(records[l.first]) {
		l.first++
	}
	l.above = records[:l.first]
	if header == "no" {
		return l, nil
	}
	data := records[l.first]
	if l.takeComment(data.comment) || l.first == 0 {
		return l, nil
	}
	last := records[l.first-1]
	if s := l.shapeOf(last); s.text >= 2 && s.typed == 0 && len(last.cells) != l.usual && !data.afterBlank {
		return nil, &lineError{data.line, fmt.Errorf("%s, but line %d has %d names; check the quoting and --delimiter, or use --skip %d if that line is a title",
			Count(len(data.cells), "field"), last.line, len(last.cells), last.line)}
	}
	return l, nil
}

// surveyColumns learns the columns from the later half of the records, which
// is clear of whatever stands above the data.
func (l *layout) surveyColumns() {
	rows := slices.DeleteFunc(slices.Clone(l.records), func(r record) bool { return len(r.cells) != l.usual })
	votes := make([][Ambiguous]int, l.usual)
	for i, r := range rows {
		l.width = max(l.width, len(trimmed(r.cells)))
		if i >= len(rows)/2 {
			for j, c := range r.cells {
				votes[j][c.Kind]++
			}
		}
	}
	l.kinds = make([]Kind, l.usual)
	for j, v := range votes {
		l.kinds[j] = Missing
		most := 1
		for _, kind := range []Kind{Text, Quantity, Date, Number} {
			if v[kind] >= most {
				l.kinds[j], most = kind, v[kind]
			}
		}
	}
	l.words = make([]map[string]int, l.usual)
	for j, kind := range l.kinds {
		if kind == Text {
			l.words[j] = map[string]int{}
		}
	}
	for _, r := range rows {
		if s := l.shapeOf(r); s.misfits >= 2 && s.values == 0 || slices.EqualFunc(r.cells, rows[0].cells, sameText) && s.misfits > 0 {
			continue // a header, perhaps repeated
		}
		for j, c := range r.cells {
			if l.words[j] != nil && c.Kind == Text {
				l.words[j][string(c.Text)]++
			}
		}
	}
}

var numberLike = regexp.MustCompile(`^[-+<>~]?\d*[.,]?\d+([^/]|$)`)

func sameText(a, b Cell) bool { return bytes.Equal(a.Text, b.Text) }

func (l *layout) shapeOf(r record) shape {
	s := shape{filled: filled(r.cells)}
	for j, c := range r.cells {
		s.text += count(c.Kind == Text)
		s.typed += count(c.Kind.typed())
		switch {
		case j >= l.usual || c.Kind == Missing || c.Kind == Placeholder:
		case l.kinds[j] == Text:
			s.familiar += count(len(r.cells) == l.usual && l.words[j][string(c.Text)] > 1)
		case c.Kind == l.kinds[j] || c.Kind == Number && l.kinds[j] != Date:
			s.values++
		case l.kinds[j] != Missing:
			s.misfits++
			s.slips += count(numberLike.Match(c.Text) || isSheetError(c.Text))
		}
	}
	return s
}

// fits reports whether a record has as many fields as a header must.
func (l *layout) fits(r record) bool {
	return len(r.cells) >= l.width && len(trimmed(r.cells)) <= l.usual || l.lacksRowNames(r)
}

// lacksRowNames reports whether r is a header as R writes it, with no name for
// the column of row names.
func (l *layout) lacksRowNames(r record) bool {
	if len(r.cells) != l.width-1 || filled(r.cells) != len(r.cells) || len(r.cells) == 1 && !r.quoted {
		return false
	}
	seen := map[string]bool{}
	for _, row := range l.records {
		if row.line <= r.line || len(row.cells) != l.usual {
			continue
		}
		// Under commas, the extra field could be half of a number unless R has quoted the name.
		name := row.cells[0]
		if seen[string(name.Text)] || name.Kind == Date || name.Value != math.Trunc(name.Value) || l.sep.char == ',' && !row.quoted {
			return false
		}
		seen[string(name.Text)] = true
	}
	return len(seen) > 0
}

// findHeader returns the index of the record that holds the names, or -1.
func (l *layout) findHeader() int {
	const dataRun = 3 // so many rows of data in a row are no preamble
	best, run := -1, 0
	for i, r := range l.records {
		s := l.shapeOf(r)
		switch {
		case l.couldBeHeader(i, s, best < 0 && run == 0):
			if best < 0 || l.isBetterHeader(i, best, s) {
				best = i
			}
			run = 0
		case len(r.cells) >= l.width && s.misfits == 0 && s.values+s.familiar > 0 && 2*s.filled > l.width:
			if run++; best >= 0 || run == dataRun {
				return best
			}
		}
	}
	return best
}

// couldBeHeader reports whether record i looks like names. Numbers pass for
// names only at the top of the table.
func (l *layout) couldBeHeader(i int, s shape, top bool) bool {
	r := l.records[i]
	unnamedIndex := len(r.cells[0].Text) == 0
	named := s.filled + count(unnamedIndex)
	switch known := l.known.among(r.cells); {
	case known > 0 && 2*known > s.filled && 2*s.familiar <= known && (known > 1 || l.width <= 2):
		return l.fits(r) || len(r.cells) > l.usual
	case 2*named <= l.width && (s.misfits < 2 || len(r.cells) != l.usual):
		return false
	case s.typed == 0 && s.misfits == 0 && len(r.cells) >= l.width:
		allText := !slices.ContainsFunc(l.kinds, Kind.typed)
		return s.text > 0 && top && (allText || unnamedIndex) && 2*s.familiar < s.filled && l.fits(r)
	case s.misfits > s.values+s.familiar, s.typed == 0 && s.text > 0 && (s.familiar == 0 || top && 2*s.familiar <= s.text):
		return l.fits(r)
	}
	return top && l.hasNumericNames(i, s) && l.fits(r)
}

// hasNumericNames reports whether the numbers in record i label their columns,
// as years, wavelengths and the 0, 1, 2 of an unnamed data frame do.
func (l *layout) hasNumericNames(i int, s shape) bool {
	first, step, n := series(l.records[i].cells)
	if n < 2 || s.familiar > 0 || i+1 == len(l.records) {
		return false
	}
	next := l.records[i+1].cells
	if _, _, m := series(next); m == n && n > 2 {
		return false
	}
	whole := first == math.Trunc(first) && step == math.Trunc(step) && step != 0
	fractions := 0
	for _, c := range next {
		fractions += count(c.Kind == Number && c.Value != math.Trunc(c.Value))
	}
	switch {
	case s.misfits > 0 || s.text > 0 && n >= 8:
		return whole || n >= 6
	case first == 0 && step == 1:
		return s.text == 0 && (n >= 4 || fractions > 0 && n >= 3 || fractions == n) || s.text > 0 && n >= 3 && fractions > 0
	}
	return whole && (n >= 8 || s.text > 0 && first >= 1900 && first <= 2100 && step > 0 && step <= 10)
}

// series returns how many numbers cells holds if they rise or fall throughout,
// with the first of them and their step if that is even.
func series(cells []Cell) (first, step float64, n int) {
	var last, direction float64
	for _, c := range cells {
		if c.Kind != Number {
			continue
		}
		switch n++; {
		case n == 1:
			first = c.Value
		case n == 2:
			step, direction = c.Value-last, c.Value-last
		case c.Value-last != step:
			step = 0
		}
		if n > 1 && (c.Value-last)*direction <= 0 {
			return 0, 0, 0
		}
		last = c.Value
	}
	return first, step, n
}

// isBetterHeader reports whether record i, rather than the earlier record
// best, holds the names.
func (l *layout) isBetterHeader(i, best int, s shape) bool {
	lower, upper := l.records[i], l.records[best]
	if a, b := l.known.among(lower.cells), l.known.among(upper.cells); a != b {
		return a > b
	}
	if (s.typed > 0 || 2*s.slips > s.misfits) && l.shapeOf(upper).typed == 0 || slices.EqualFunc(lower.cells, upper.cells, sameText) {
		return false
	}
	if upper.cells[0].Kind == Text && len(upper.cells[0].Text) > 1 && upper.cells[0].Text[0] == '#' {
		return !areUnits(lower.cells)
	}
	if lower.afterBlank && !areUnits(lower.cells) {
		return distinct(lower.cells) >= distinct(upper.cells)
	}
	// A row with one misfit could be data with a slip in it, which must be reported.
	return !areUnits(lower.cells) && distinct(lower.cells) >= distinct(upper.cells) &&
		(s.misfits >= 2 || distinct(lower.cells) > distinct(upper.cells))
}

func distinct(cells []Cell) int {
	set := map[string]bool{"": true}
	for _, c := range cells {
		set[string(c.Text)] = true
	}
	return len(set) - 1
}

var (
	unitWords = wordSet(`- – — 1/s s ms us ns sec min h hr hrs hours d day days yr years m mm cm km um nm in ft mi g kg mg lb lbs
		l ml k c f deg degc rad pa kpa mpa hpa bar mbar psi n kn j kj w kw mw kwh v mv a ma hz khz db rpm ppm ppb mph mol pct
		percent count pcs usd eur gbp unit units none unitless text string str int integer float double number numeric
		real bool boolean date datetime int64 float64 object category continuous discrete`)
	unitSigns = regexp.MustCompile(`^[\[(<].*[\])>]$|^[^\s_]{0,6}[/%°^µ²³$€£][^\s_]{0,6}$|^(?i)(yyyy|dd|hh|mm)[-/.:]`)
)

// areUnits reports whether most of the cells name units or types.
func areUnits(cells []Cell) bool {
	n := 0
	for _, c := range cells {
		n += count(unitWords[strings.ToLower(string(c.Text))] || c.Kind == Text && !isSheetError(c.Text) && unitSigns.Match(c.Text))
	}
	return 2*n > filled(cells)
}

// takeHeader makes record i the header, and skips the units or descriptions below it.
func (l *layout) takeHeader(i int) {
	r := l.records[i]
	l.header, l.above = slices.Clone(r.cells), l.records[:i]
	l.numericNames = slices.ContainsFunc(r.cells, func(c Cell) bool { return c.Kind == Number })
	if l.lacksRowNames(r) {
		l.header = slices.Insert(l.header, 0, Cell{})
	}
	if i > 0 && !r.afterBlank && filled(l.records[i-1].cells) > 1 {
		l.mergeNames(l.records[i-1].cells, l.header)
	}
	const mostBelow = 3
	for l.first = i + 1; l.first < len(l.records) && l.first <= i+mostBelow; l.first++ {
		next := l.records[l.first]
		s, units := l.shapeOf(next), areUnits(next.cells)
		dashes := s.text == 0 && len(l.records)-l.first > 1 && len(next.cells) > 1
		merged := !units && s.misfits > 0 && l.fillsGaps(next.cells)
		isData := s.typed > 0 || s.familiar > 0 || 2*s.slips > s.misfits
		if isData || s.misfits < 2 && !merged && (!units || s.misfits == 0 && !dashes) {
			break
		}
		if merged {
			l.mergeNames(l.header, next.cells)
		}
	}
	l.below = l.records[i+1 : l.first]
	l.width = max(l.width, len(trimmed(l.header)))
	l.header = l.header[:l.width]
	l.header[0].Text = uncomment(l.header[0].Text)
}

// fillsGaps reports whether cells and the header each have names where the other has none.
func (l *layout) fillsGaps(cells []Cell) bool {
	if len(cells) != len(l.header) || filled(trimmed(cells)) == l.width {
		return false
	}
	for j := 1; j < len(cells); j++ {
		if len(l.header[j].Text) == 0 && len(cells[j].Text) > 0 {
			return true
		}
	}
	return false
}

// mergeNames sets the header from two rows with merged cells, which leave a
// name in one row or the other.
func (l *layout) mergeNames(upper, lower []Cell) {
	if len(upper) != len(lower) || len(lower) != len(l.header) {
		return
	}
	for j := range l.header {
		if len(lower[j].Text) > 0 {
			l.header[j] = lower[j]
		} else if upper[j].Kind == Text {
			l.header[j] = upper[j]
		}
	}
}

// uncomment removes the comment mark from the first name of a header.
func uncomment(name []byte) []byte {
	rest := bytes.TrimLeft(name, "# ")
	if len(rest) == 0 || bytes.HasPrefix(rest, []byte("of ")) {
		return name
	}
	return rest
}

// takeComment makes a comment the header if it has a name for each column, as
// numpy.savetxt writes it.
func (l *layout) takeComment(comment *record) bool {
	if comment == nil {
		return false
	}
	line := comment.cells[0].Text
	if l.sep.isBlank() || line[0] == '/' {
		line = bytes.TrimLeft(line, "#%/ ")
	}
	s := newScanner(line, nil, l.sep)
	if s.next() != nil {
		return false
	}
	r := record{cells: classify(trimmed(s.cells))}
	if len(r.cells) != l.width || l.shapeOf(r).typed > 0 || len(l.known) > 1 && l.known.among(r.cells) == 0 {
		return false
	}
	l.header = r.cells
	l.header[0].Text = uncomment(l.header[0].Text)
	return true
}

// isTitle reports whether a record above the data of a file without a header
// is not itself data, however faulty.
func (l *layout) isTitle(r record) bool {
	s := l.shapeOf(r)
	if r.cells[0].Kind != Text || s.familiar > 0 || s.values > 0 && l.kinds[0] == Text {
		return false
	}
	return len(r.cells) != l.usual || s.filled == 1 && l.width > 1 || 2*s.filled <= l.width
}
