package table

import (
	"bytes"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"
)

// PositionalName is the name of column j, counted from 0, if it has no other.
func PositionalName(j int) string { return "column " + strconv.Itoa(j+1) }

// distinctNames cleans names in place, and makes up those that are empty or
// taken by an earlier column. renamed lists the latter.
func distinctNames(names []string) (_, renamed []string) {
	uses := make(map[string]int, len(names))
	for j, name := range names {
		name = strings.Join(strings.Fields(string(clean([]byte(name)))), " ")
		if name == "" {
			name = PositionalName(j)
		}
		base := name
		for uses[name] > 0 {
			uses[base]++
			name = fmt.Sprintf("%s (%d)", base, uses[base])
		}
		uses[name]++
		if name != base {
			renamed = append(renamed, name)
		}
		names[j] = name
	}
	return names, renamed
}

var colourCode = regexp.MustCompile(`\x1b\[[0-9;]*m`)

// clean drops the differences that nobody can see: padding, colour codes,
// zero-width marks, and the two ways to store an accent.
func clean(b []byte) []byte {
	if isOrdinary(b) {
		return bytes.TrimSpace(b)
	}
	b = bytes.Map(func(c rune) rune {
		switch c {
		case 0, '\u200b', '\u200e', '\u200f', '\u2060', '\ufeff':
			return -1
		case '\u00a0', '\u2009', '\u202f':
			return ' '
		}
		return c
	}, colourCode.ReplaceAll(b, nil))
	return norm.NFC.Bytes(bytes.TrimSpace(b))
}

// isOrdinary is a quick test for text that needs no more than trimming: ASCII,
// and Latin letters with their accents built in.
func isOrdinary(b []byte) bool {
	for _, c := range b {
		if c < ' ' || c == 0xc2 || c > 0xc9 {
			return false
		}
	}
	return true
}

// Label returns the cell in column j as a word, valid until the next call.
func (r *Reader) Label(j int) []byte {
	c := &r.Cells[j]
	switch {
	case c.Text != nil || c.Kind == Missing:
		return clean(c.Text)
	case c.Kind == Date:
		r.scratch = time.UnixMicro(int64(c.Value*1e6)).UTC().AppendFormat(r.scratch[:0], time.RFC3339Nano)
	default:
		r.scratch = AppendNumber(r.scratch[:0], c.Value)
	}
	return r.scratch
}

// fold maps spellings that differ only in case, width or spacing to one.
func fold(s string) string {
	return strings.ToLower(strings.Join(strings.Fields(norm.NFKC.String(s)), " "))
}

// Canonical is like fold, but also maps the spellings of a number to one, which
// [strconv.ParseFloat] reads.
func Canonical(s string) (key string, isNumber bool) {
	n, ok := readNumber([]byte(s))
	v := n.point
	if !n.asPoint {
		v = n.comma
	}
	if !ok || n.unit != nil || math.Abs(v) >= 1<<53 {
		return fold(s), false
	}
	if v == 0 {
		return "0", true // -0 too
	}
	return string(AppendNumber(nil, v)), true
}
