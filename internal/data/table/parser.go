package table

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"
)

// parser finds out what cells of text hold. A column has one decimal mark and
// one order of day and month, fixed by the first cells that prove them.
type parser struct {
	columns []columnState
	missing missingSet
	seen    []evidence // kept for the next call of learn
	guessed func(j int, text []byte, reading, flag string)
}

type columnState struct {
	Style
	fallback  Style  // for a cell with two readings, while Style is unknown
	doubtful  bool   // the fallback's decimal mark is worth a notice
	pointOnly bool   // and does not hold for a number with a comma
	hinted    bool   // the fallback's order comes from another file
	small     bool   // the values seen are too small to be written with thousands
	central   bool   // the zone CST has been met
	unit      string // of the latest Quantity
}

// marks stand beside a measurement that is out of range, rough or annotated.
const (
	leadingMarks  = "<>=≤≥~≈* "
	trailingMarks = "*†‡ "
)

// Marked returns the number in a cell of text such as <0.5 or 4.2*, if it holds one.
func (r *Reader) Marked(j int) (v float64, ok bool) {
	text := r.Cells[j].Text
	if r.Cells[j].Kind != Text || len(text) == 0 || isLetter(text[0]) || text[0] == '=' {
		return 0, false
	}
	bare := bytes.TrimRight(bytes.TrimLeft(text, leadingMarks), trailingMarks)
	if len(bare) == len(text) {
		return 0, false
	}
	r, j = r.owner(j)
	v, kind := r.parser.examine(j, bare)
	return v, kind == Number
}

func newParser(names []string, o *Options) parser {
	p := parser{columns: make([]columnState, len(names)), missing: newMissingSet(&o.Format)}
	for j, name := range names {
		p.columns[j].Style = Style{Decimal: decimalMarks[o.Decimal], Order: dateOrders[o.Dates]}
		p.columns[j].fallback = o.Styles[name]
	}
	return p
}

// usePoints fixes the decimal mark, for a format that allows no other.
func (p *parser) usePoints() {
	for j := range p.columns {
		p.columns[j].Decimal = '.'
	}
}

// parse sets the kind and value of each cell of kind Text.
func (p *parser) parse(cells []Cell) { p.parseFrom(0, cells) }

// parseFrom is parse for the cells from column first on.
func (p *parser) parseFrom(first int, cells []Cell) {
	columns := p.columns[first:][:len(cells)]
	for j := range cells {
		c := &cells[j]
		if c.Kind != Text {
			continue
		}
		if isNumeric(c.Text) && c.Text[0] <= '9' {
			if v, ok := plainNumber(c.Text, columns[j].Decimal); ok {
				c.Value, c.Kind = v, Number
				continue
			}
		}
		c.Value, c.Kind = p.examine(first+j, c.Text)
	}
	if !p.missing.hasNumbers() {
		return
	}
	for j := range cells {
		c := &cells[j]
		if c.Kind == Number && p.missing.hasNumber(c.Value, columns[j].Decimal) {
			c.Kind = Missing
		}
	}
}

func (p *parser) examine(j int, b []byte) (float64, Kind) {
	if seconds, ok := isoDate(b); ok && !p.missing.words[string(b)] {
		return seconds, Date
	}
	b = clean(b)
	if kind := p.missing.absence(b); kind != Text {
		return 0, kind
	}
	if isWord(b) {
		return 0, Text
	}
	c := &p.columns[j]
	if m, ok := readDate(b); ok {
		open := c.Order == 0 && m.order() == 0 && !m.dotted
		v, kind := c.moment(&m)
		if !c.central && bytes.HasSuffix(b, []byte("CST")) {
			c.central = true
			p.guessed(j, b, "the zone of Chicago, -06:00", "an offset in its place")
		}
		if open && c.Order != 0 && c.hinted {
			p.guessed(j, b, time.Unix(int64(v), 0).UTC().Format("2 January 2006"), "--dates")
		}
		return v, kind
	}
	n, ok := readNumber(b)
	if !ok {
		return 0, Text
	}
	if n.twoWays() && c.Decimal == 0 {
		hasComma := bytes.IndexByte(b, ',') >= 0
		if c.fallback.Decimal == 0 || c.pointOnly && hasComma {
			return 0, Ambiguous
		}
		c.Decimal = c.fallback.Decimal
		v, _ := c.number(&n)
		if c.doubtful {
			p.guessed(j, b, fmt.Sprint(v), "--decimal")
		}
	}
	return c.number(&n)
}

// isWord is a quick test for most text that is neither number nor date. Those
// start with a letter only as "USD 5" and "May 2024" do.
func isWord(b []byte) bool {
	if !isLetter(b[0]) {
		return false
	}
	if !slices.ContainsFunc(b, isDigit) {
		return true
	}
	if len(b) >= 4 && isLetter(b[1]) && isLetter(b[2]) {
		return false // it may start with a month or a currency's code
	}
	return b[0] >= 'a' || currencyPrefix(b) == 0
}

func (c *columnState) number(n *numeral) (float64, Kind) {
	c.Decimal = cmp.Or(c.Decimal, n.mark())
	v, ok := n.point, n.asPoint
	if c.Decimal == ',' {
		v, ok = n.comma, n.asComma
	}
	switch {
	case !ok:
		return 0, Text
	case c.small && n.twoWays() && math.Abs(v) >= 1000:
		// One 1,234 among 0.5 and 2.25 is likelier a slip than a thousand.
		return 0, Ambiguous
	case n.unit == nil:
		return v, Number
	case c.unit != string(n.unit):
		c.unit = string(n.unit)
	}
	return v, Quantity
}

func (c *columnState) moment(m *moment) (float64, Kind) {
	if m.clock {
		return m.dayFirst, Clock
	}
	c.Order = cmp.Or(c.Order, m.order())
	if c.Order == 0 && m.dayFirst != m.monthFirst {
		if m.dotted {
			c.fallback.Order = 'd'
		}
		c.Order = c.fallback.Order
		if c.Order == 0 {
			return 0, Ambiguous
		}
	}
	if c.Order == 'm' && m.asMonthFirst {
		return m.monthFirst, Date
	}
	if c.Order != 'm' && m.asDayFirst {
		return m.dayFirst, Date
	}
	return 0, Text
}
