package table

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

var (
	missingWords = wordSet(`na n/a n.a. nan -nan <na> nat #n/a #na #nv null (null) \n ?`)
	placeholders = wordSet("none nil missing . - -- --- – —")
)

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for _, w := range strings.Fields(words) {
		set[w] = true
	}
	return set
}

// lower appends b to dst with its ASCII letters in lower case.
func lower(dst, b []byte) []byte {
	for _, c := range b {
		if isLetter(c) {
			c |= 0x20
		}
		dst = append(dst, c)
	}
	return dst
}

// absence returns Missing, Placeholder or Text, by the usual spellings.
func absence(b []byte) Kind {
	var buf [8]byte
	if len(b) == 0 {
		return Missing
	}
	if c := b[0] | 0x20; len(b) > len(buf) || (isLetter(c) || isDigit(c)) && c != 'n' && c != 'm' {
		return Text
	}
	switch word := lower(buf[:0], b); {
	case missingWords[string(word)]:
		return Missing
	case placeholders[string(word)]:
		return Placeholder
	}
	return Text
}

// parser finds out what cells of text hold. A column has one decimal mark and
// one order of day and month, fixed by the first cells that prove them.
type parser struct {
	columns   []columnState
	missing   map[string]bool // replaces the usual spellings if not nil
	sentinels []float64       // the numbers among those
	guessed   func(j int, text []byte, reading, flag string)
}

type columnState struct {
	Style
	fallback  Style  // for a cell with two readings, while Style is unknown
	doubtful  bool   // the fallback's decimal mark is worth a notice
	pointOnly bool   // and does not hold for a number with a comma
	hinted    bool   // the fallback's order comes from another file
	small     bool   // the values seen are too small to be written with thousands
	unit      string // of the latest Quantity
}

func newParser(names []string, o *Options) parser {
	p := parser{columns: make([]columnState, len(names))}
	for j, name := range names {
		p.columns[j].Style = Style{Decimal: decimalMarks[o.Decimal], Order: dateOrders[o.Dates]}
		p.columns[j].fallback = o.Styles[name]
	}
	if len(o.Missing) > 0 {
		p.missing = map[string]bool{"": true}
		for _, word := range o.Missing {
			word = strings.TrimSpace(word)
			p.missing[word] = true
			if v, ok := plainNumber([]byte(word), '.'); ok {
				p.sentinels = append(p.sentinels, v)
			}
		}
	}
	return p
}

// parse sets the kind and value of each cell of kind Text.
func (p *parser) parse(cells []Cell) {
	columns := p.columns[:len(cells)]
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
		c.Value, c.Kind = p.examine(j, c.Text)
	}
	if p.sentinels == nil {
		return
	}
	for j := range cells {
		if c := &cells[j]; c.Kind == Number && slices.Contains(p.sentinels, c.Value) {
			c.Kind = Missing
		}
	}
}

func (p *parser) examine(j int, b []byte) (float64, Kind) {
	if seconds, ok := isoDate(b); ok && p.missing == nil {
		return seconds, Date
	}
	if b = clean(b); p.missing == nil {
		if kind := absence(b); kind != Text {
			return 0, kind
		}
	} else if p.missing[string(b)] {
		return 0, Missing
	}
	if isWord(b) {
		return 0, Text
	}
	c := &p.columns[j]
	if m, ok := readDate(b); ok {
		open := c.Order == 0 && m.order() == 0 && !m.dotted
		v, kind := c.moment(&m)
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
		if v, _ := c.number(&n); c.doubtful {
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
	return (len(b) < 4 || !isLetter(b[1]) || !isLetter(b[2])) && (b[0] >= 'a' || currencyPrefix(b) == 0)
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
		if c.Order = c.fallback.Order; c.Order == 0 {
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

// evidence counts what the cells of a sample prove about their style.
type evidence struct {
	points, commas     int // numbers that can have only this decimal mark
	days, months       int // dates that can have only this part first
	openPoint          int // 1.234
	openComma          int // 1,234
	whole, grouped     int
	typed, text, large int
}

func (e *evidence) add(b []byte) {
	if len(b) == 0 || isWord(b) {
		e.text += count(absence(b) == Text)
		return
	}
	if m, ok := readDate(b); ok {
		e.typed++
		e.days += count(m.order() == 'd')
		e.months += count(m.order() == 'm')
		return
	}
	n, ok := readNumber(b)
	switch {
	case !ok:
		e.text += count(absence(b) == Text)
		return
	case n.twoWays() && bytes.IndexByte(b, '.') >= 0:
		e.openPoint++
	case n.twoWays():
		e.openComma++
	default:
		e.points += count(n.mark() == '.')
		e.commas += count(n.mark() == ',')
		e.whole += count(n.mark() == 0)
		e.grouped += count(n.grouped)
		e.large += count(max(math.Abs(n.point), math.Abs(n.comma)) >= 100)
	}
	e.typed++
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}

// majority returns the choice with more votes, or 0 if there are none.
func majority(a byte, forA int, b byte, forB int) byte {
	switch {
	case forB > forA:
		return b
	case forA > 0:
		return a
	}
	return 0
}

// unanimous returns the choice that has all the votes, or 0.
func unanimous(a byte, forA int, b byte, forB int) byte {
	if forA > 0 && forB > 0 {
		return 0
	}
	return majority(a, forA, b, forB)
}

// learn sets the columns' styles from the first rows of a file. A column that
// proves nothing follows the others, then the caller's hint, then custom.
func (p *parser) learn(rows []record, d delimiter) {
	seen := make([]evidence, len(p.columns))
	for _, row := range rows {
		for j, cell := range row.cells[:min(len(row.cells), len(seen))] {
			seen[j].add(cell.Text)
		}
	}
	var file evidence
	for _, e := range seen {
		if e.typed > e.text {
			file.points += e.points
			file.commas += e.commas
			file.days += e.days
			file.months += e.months
		}
	}
	for j, e := range seen {
		c := &p.columns[j]
		if c.Decimal == 0 {
			c.Decimal = majority('.', e.points, ',', e.commas)
			foreign := e.openComma
			if c.Decimal == ',' {
				foreign = e.openPoint
			}
			c.small = c.Decimal != 0 && e.grouped+e.large == 0 && foreign*4 <= e.typed+3
		}
		c.Order = cmp.Or(c.Order, majority('d', e.days, 'm', e.months))
		order := unanimous('d', file.days, 'm', file.months)
		c.fallback.Order, c.hinted = cmp.Or(order, c.fallback.Order), order == 0
		if mark := unanimous('.', file.points, ',', file.commas); mark != 0 {
			c.fallback.Decimal = mark
		} else {
			c.assumeMark(&e, d)
		}
	}
}

// assumeMark chooses the fallback for a file that does not prove its decimal
// mark. It starts as the caller's hint, and is zero if guessing is too risky.
func (c *columnState) assumeMark(e *evidence, d delimiter) {
	hint := c.fallback.Decimal
	// 950 beside 1.234, and never 1.5, is how thousands look.
	thousands := e.whole > 0 && e.openPoint > 1 && d.char != ','
	switch {
	case e.openComma > 0 && hint == ',':
	case e.openComma > 0 && d.char != ',':
		c.fallback.Decimal = 0
	case e.openComma > 0:
		c.fallback.Decimal, c.doubtful = '.', true
	case d.char != ';' && !thousands:
		c.fallback.Decimal = '.'
	case hint != 0:
		c.doubtful = hint == ','
	case d.char != ';' || !thousands:
		c.fallback.Decimal, c.doubtful = '.', true
	}
	c.pointOnly = e.openComma == 0 && c.fallback.Decimal == '.' && d.char != ','
}
