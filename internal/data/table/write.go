package table

import (
	"math"
	"strconv"
	"strings"
	"unicode/utf8"
)

// AppendNumber appends the shortest text that reads back as v, with an exponent
// only if v is very large or very small.
func AppendNumber(b []byte, v float64) []byte {
	a := math.Abs(v)
	if a != 0 && (a < 1e-5 || a >= 1e21) {
		return strconv.AppendFloat(b, v, 'e', -1, 64)
	}
	return strconv.AppendFloat(b, v, 'f', -1, 64)
}

// AppendText appends s as a CSV field that stays text. Control characters are
// spelt out, and an apostrophe goes before what a spreadsheet would run as a
// formula. A number, or a sign on its own, is no formula.
func AppendText(b []byte, s string) []byte {
	s = Printable(strings.ReplaceAll(s, "\r\n", "\n"), "\t\n\u200e\u200f")
	if isFormula(s) {
		s = "'" + s
	}
	// A spreadsheet may split at semicolons and tabs too, by its locale.
	if !strings.ContainsAny(s, "\",;\t\n") {
		return append(b, s...)
	}
	b = append(b, '"')
	b = append(b, strings.ReplaceAll(s, `"`, `""`)...)
	return append(b, '"')
}

func isFormula(s string) bool {
	s = strings.TrimSpace(s)
	first, _ := utf8.DecodeRuneInString(s)
	if !strings.ContainsRune("=+-@＝＋－＠", first) || s == "+" || s == "-" {
		return false
	}
	n, ok := readNumber([]byte(s))
	signed := first == '+' || first == '-'
	bare := n.unit == nil || string(n.unit) == "%"
	return !(ok && signed && bare)
}
