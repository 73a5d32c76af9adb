package table

import (
	"bytes"
	"regexp"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// numeral is a number as a person might write it, read with each decimal mark.
type numeral struct {
	point, comma     float64
	asPoint, asComma bool // which readings are possible
	grouped          bool // it has a separator that can only be one of thousands
	unit             []byte
}

// twoWays reports whether the decimal mark decides the value, as in 1,234.
func (n *numeral) twoWays() bool { return n.asPoint && n.asComma && n.point != n.comma }

// mark returns the decimal mark that the numeral proves, if any.
func (n *numeral) mark() byte {
	switch {
	case n.asPoint == n.asComma:
		return 0
	case n.asPoint:
		return '.'
	}
	return ','
}

// longestValue bounds the text that is tried as a number or a date off the fast path.
const longestValue = 400

// readNumber reads 1,234.5 and 1 234,5, −3 and (3) and 3-, $5 and 5 kg.
func readNumber(b []byte) (n numeral, ok bool) {
	if len(b) > longestValue {
		return n, false
	}
	b = unwrap(b)
	signs := 0
	if inParentheses(b) {
		b = bytes.TrimSpace(b[1 : len(b)-1])
		signs = 1
	}
	b, signs = cutSign(b, signs)
	if k := currencyPrefix(b); k > 0 {
		n.unit = b[:k]
		b = bytes.TrimSpace(b[k:])
		if inParentheses(b) {
			b = b[1 : len(b)-1]
			signs++
		}
		b, signs = cutSign(b, signs)
	}

	end := digitsLength(b)
	if end == 0 {
		return n, false
	}
	body := b[:end]
	exponent := exponentPrefix(b[end:])
	rest := bytes.TrimSpace(b[end+len(exponent):])
	if len(rest) > 0 && rest[0] == '-' && (len(rest) == 1 || rest[1] == ' ') {
		rest = bytes.TrimSpace(rest[1:])
		signs++
	}
	if len(rest) > 0 {
		if n.unit != nil || !isUnit(rest) || !isDigit(body[end-1]) {
			return n, false
		}
		n.unit = rest
	}

	var pointGroups, commaGroups bool
	n.point, pointGroups, n.asPoint = readDigits(body, exponent, '.')
	n.comma, commaGroups, n.asComma = readDigits(body, exponent, ',')
	n.grouped = !n.twoWays() && (n.asPoint && pointGroups || n.asComma && commaGroups)
	if signs == 1 {
		n.point, n.comma = -n.point, -n.comma
	}
	return n, signs <= 1 && (n.asPoint || n.asComma)
}

func inParentheses(b []byte) bool { return len(b) > 2 && b[0] == '(' && b[len(b)-1] == ')' }

// digitsLength returns the length of the digits and separators that start b.
func digitsLength(b []byte) int {
	for i, c := range b {
		beforeDigit := i+1 < len(b) && isDigit(b[i+1])
		switch {
		case isDigit(c) || c == '.' || c == ',':
		case (c == ' ' || c == '\'') && beforeDigit:
		default:
			return i
		}
	}
	return len(b)
}

// unwrap turns typographic characters into ASCII, and removes the quoting with
// which spreadsheets and programs protect a value: ="007", '007 and '007'.
func unwrap(b []byte) []byte {
	if !isPlainASCII(b) {
		b = bytes.Map(func(c rune) rune {
			switch c {
			case '\u2212', '\u2010', '\u2011', '\u2012', '\u2013':
				return '-'
			case '\u2019':
				return '\''
			}
			return c
		}, width.Fold.Bytes(clean(b)))
	}
	if len(b) > 3 && b[0] == '=' && b[1] == '"' && b[len(b)-1] == '"' {
		return b[2 : len(b)-1]
	}
	if len(b) > 1 && b[0] == '\'' {
		return bytes.TrimSuffix(b[1:], []byte("'"))
	}
	return b
}

// cutSign removes a leading sign, and counts it if it is a minus.
func cutSign(b []byte, minuses int) ([]byte, int) {
	switch {
	case len(b) == 0 || b[0] != '-' && b[0] != '+':
		return b, minuses
	case b[0] == '-':
		minuses++
	}
	return bytes.TrimSpace(b[1:]), minuses
}

// exponentPrefix returns the exponent with which b starts. Fortran writes 1.5D+03.
func exponentPrefix(b []byte) []byte {
	if len(b) < 2 {
		return nil
	}
	i := 1
	signed := b[1] == '+' || b[1] == '-'
	if signed {
		i++
	}
	marked := b[0]|0x20 == 'e' || b[0] == 'D' && signed
	if !marked || i == len(b) || !isDigit(b[i]) {
		return nil
	}
	for i < len(b) && isDigit(b[i]) {
		i++
	}
	return b[:i]
}

// readDigits reads body with the given decimal mark. Any other separator must
// stand between groups of thousands.
func readDigits(body, exponent []byte, mark byte) (v float64, grouped, ok bool) {
	whole, fraction, marked := bytes.Cut(body, []byte{mark})
	if marked && len(fraction) == 0 && mark == ',' {
		return 0, false, false
	}
	var buf [32]byte
	digits := buf[:0]
	var separator byte
	run := 0
	for _, c := range whole {
		fullGroup := run == 3 || run == 2 && c == ',' // India writes 12,34,567
		switch {
		case isDigit(c):
			digits = append(digits, c)
			run++
			continue
		case separator == 0 && (run == 0 || run > 3 || whole[0] == '0'):
			return 0, false, false
		case separator != 0 && (c != separator || !fullGroup):
			return 0, false, false
		}
		separator = c
		run = 0
	}
	if separator != 0 && (run != 3 || len(exponent) > 0) {
		return 0, false, false
	}
	digits = append(append(digits, '.'), fraction...)
	if len(exponent) > 0 {
		digits = append(append(digits, 'e'), exponent[1:]...)
	}
	v, ok = plainNumber(digits, '.')
	return v, separator != 0, ok
}

var currencyCodes = wordSet("USD EUR GBP CHF JPY CNY INR CAD AUD SEK NOK DKK PLN BRL")

// currencyPrefix returns the length of the "€", "US$" or "CHF" that starts b.
func currencyPrefix(b []byte) int {
	k := 0
	for k < len(b) && k < 3 && 'A' <= b[k] && b[k] <= 'Z' {
		k++
	}
	if c, size := utf8.DecodeRune(b[k:]); unicode.Is(unicode.Sc, c) {
		return k + size
	}
	if k == 3 && currencyCodes[string(b[:k])] {
		return k
	}
	return 0
}

// IsCurrency reports whether a unit is a currency's sign or code.
func IsCurrency(unit string) bool { return unit != "" && currencyPrefix([]byte(unit)) == len(unit) }

// isUnit reports whether b could be a unit, such as kg, %, °C or m/s2.
func isUnit(b []byte) bool {
	if len(b) > 16 || len(b) == 1 && b[0]|0x20 == 'e' {
		return false
	}
	for i, c := range string(b) {
		switch {
		case unicode.IsLetter(c) || unicode.In(c, unicode.Sc, unicode.So) || c == '%' || c == '‰':
		case i > 0 && (c == '/' || c == '.' || c == '^' || c == '²' || c == '³'):
		case i > 0 && i == len(b)-1 && (c == '2' || c == '3') && (b[i-1] == 'm' || b[i-1] == 's' || b[i-1] == '^'):
		default:
			return false
		}
	}
	return true
}

var infinite = regexp.MustCompile(`^(?i)[-+−]?(inf|infinity|∞|1\.#inf|[0-9.,]+e\+?[0-9]{3,})$`)

// isInfinite reports whether b, which is no finite number, is an infinite one.
func isInfinite(b []byte) bool { return len(b) < 40 && infinite.Match(b) }
