package table

import "strings"

// count returns 1 for true and 0 for false.
func count(b bool) int {
	if b {
		return 1
	}
	return 0
}

func isDigit(c byte) bool   { return c-'0' <= 9 }
func isLetter(c byte) bool  { return c|0x20-'a' <= 'z'-'a' }
func isLineEnd(c byte) bool { return c == '\n' || c == '\r' }

// isNumeric reports whether b ends as numbers and dates do.
func isNumeric(b []byte) bool { return len(b) > 0 && isDigit(b[len(b)-1]) }

func isPlainASCII(b []byte) bool {
	for _, c := range b {
		if c < ' ' || c > '~' {
			return false
		}
	}
	return true
}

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
