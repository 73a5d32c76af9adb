package table

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
)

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
		n += count(namesUnit(c))
	}
	return 2*n > filled(cells)
}

func namesUnit(c Cell) bool {
	if unitWords[strings.ToLower(string(c.Text))] {
		return true
	}
	return c.Kind == Text && !isSheetError(c.Text) && unitSigns.Match(c.Text)
}

// takeHeader makes record i the header, and skips the units or descriptions below it.
func (l *layout) takeHeader(i int) {
	r := l.records[i]
	l.header = slices.Clone(r.cells)
	l.above = l.records[:i]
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
		s := l.shapeOf(next)
		units := areUnits(next.cells)
		dashes := s.text == 0 && len(l.records)-l.first > 1 && len(next.cells) > 1
		merged := !units && s.misfits > 0 && l.fillsGaps(next.cells)
		isData := s.typed > 0 || s.familiar > 0 || 2*s.slips > s.misfits
		describes := s.misfits >= 2 || merged || units && (s.misfits > 0 || dashes)
		if isData || !describes {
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
	unexpected := len(l.known) > 1 && l.known.among(r.cells) == 0
	if len(r.cells) != l.width || l.shapeOf(r).typed > 0 || unexpected {
		return false
	}
	l.header = r.cells
	l.header[0].Text = uncomment(l.header[0].Text)
	return true
}
