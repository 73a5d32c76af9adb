package table

import (
	"bytes"
	"cmp"
	"encoding/json"
	"math"
)

// Style is how a column writes numbers and dates. Zero fields are unknown.
type Style struct {
	Decimal byte // '.' or ','
	Order   byte // 'd' or 'm', whichever comes first in 01/02/2024
}

// spelledStyle is a Style in the words of Format.
type spelledStyle struct {
	Decimal string `json:"decimal,omitempty"`
	Dates   string `json:"dates,omitempty"`
}

// MarshalJSON writes s in the words of Format.
func (s Style) MarshalJSON() ([]byte, error) {
	words := map[byte]string{'.': "point", ',': "comma", 'd': "dmy", 'm': "mdy"}
	return json.Marshal(spelledStyle{words[s.Decimal], words[s.Order]})
}

// UnmarshalJSON is the inverse of MarshalJSON.
func (s *Style) UnmarshalJSON(text []byte) error {
	var words spelledStyle
	if err := json.Unmarshal(text, &words); err != nil {
		return err
	}
	*s = Style{decimalMarks[words.Decimal], dateOrders[words.Dates]}
	return (&Format{Decimal: words.Decimal, Dates: words.Dates}).Validate()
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
	p.seen = append(p.seen[:0], make([]evidence, len(p.columns))...)
	seen := p.seen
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
		c.fallback.Order = cmp.Or(order, c.fallback.Order)
		c.hinted = order == 0
		mark := unanimous('.', file.points, ',', file.commas)
		if mark != 0 {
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
		c.fallback.Decimal = '.'
		c.doubtful = true
	case d.char != ';' && !thousands:
		c.fallback.Decimal = '.'
	case hint != 0:
		c.doubtful = hint == ','
	case d.char != ';': // semicolons go with decimal commas, and so with points between thousands
		c.fallback.Decimal = '.'
		c.doubtful = true
	}
	c.pointOnly = e.openComma == 0 && c.fallback.Decimal == '.' && d.char != ','
}
