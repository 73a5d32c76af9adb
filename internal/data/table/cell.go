package table

import (
	"bytes"
	"fmt"
	"math"
)

// Kind tells what a cell holds.
type Kind uint8

// The kinds of cell.
const (
	Text        Kind = iota
	Number           // finite
	Quantity         // a number with a unit or currency; see Reader.Unit
	Date             // seconds since 1970, UTC
	Clock            // a time of day or a duration, in seconds
	Missing          // empty, NA and the like
	Placeholder      // "none", "-" and the like: missing among numbers, but a word among words
	Ambiguous        // a number or date with two readings; see Reader.Explain
)

// Cell is one value of a row. The Text of a duration stored in binary is its count of ticks.
type Cell struct {
	Text  []byte // as written, in UTF-8 and without padding; nil for a number stored in binary
	Value float64
	Kind  Kind
}

// SetFloat sets c to a number stored in binary. NaN is missing, and an infinity
// is text, so that it is refused wherever a number is needed.
func (c *Cell) SetFloat(v float64) {
	c.Value, c.Kind = v, Number
	if c.Text != nil || math.IsNaN(v-v) {
		c.setOddFloat()
	}
}

func (c *Cell) setOddFloat() {
	c.Text = nil
	switch {
	case math.IsNaN(c.Value):
		*c = Cell{Kind: Missing}
	case math.IsInf(c.Value, 0):
		*c = Cell{Text: fmt.Append(nil, c.Value)}
	}
}

// Ticks returns the count in which a duration was stored, if c is such a one.
func (c *Cell) Ticks() (float64, bool) {
	if c.Kind != Clock {
		return 0, false
	}
	return plainNumber(c.Text, 0)
}

// typed reports whether k is a number, a date or a time.
func (k Kind) typed() bool { return k != Text && k != Missing && k != Placeholder }

// filled counts the cells that are not empty.
func filled(cells []Cell) (n int) {
	for _, c := range cells {
		n += count(len(c.Text) > 0)
	}
	return n
}

// trimmed returns cells without the empty ones at the end.
func trimmed(cells []Cell) []Cell {
	for len(cells) > 0 && len(cells[len(cells)-1].Text) == 0 {
		cells = cells[:len(cells)-1]
	}
	return cells
}

func sameText(a, b Cell) bool { return bytes.Equal(a.Text, b.Text) }
