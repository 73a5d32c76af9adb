package table

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// hasByteOrderMark reports whether the text names its own encoding.
func hasByteOrderMark(head []byte) bool {
	marks := []string{"\xef\xbb\xbf", "\xff\xfe", "\xfe\xff", "\x00\x00\xfe\xff"}
	return slices.ContainsFunc(marks, func(mark string) bool { return bytes.HasPrefix(head, []byte(mark)) })
}

// wideEncoding returns the UTF-16 or UTF-32 that a byte-order mark announces, or
// that zeros in every other byte betray. It returns nil for other text.
//
// unicode.BOMOverride cannot serve: it takes the mark of UTF-32LE for UTF-16LE's.
func wideEncoding(head []byte) encoding.Encoding {
	var zeros [2]int
	for i, b := range head {
		zeros[i%2] += count(b == 0)
	}
	most := len(head) / 4
	switch {
	case bytes.HasPrefix(head, []byte("\xff\xfe\x00\x00")):
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	case bytes.HasPrefix(head, []byte("\x00\x00\xfe\xff")):
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	case bytes.HasPrefix(head, []byte("\xff\xfe")) || zeros[1] > most && zeros[0] <= most/8:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case bytes.HasPrefix(head, []byte("\xfe\xff")) || zeros[0] > most && zeros[1] <= most/8:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return nil
}

// decodeLegacy reads the cells that are not UTF-8 as Windows-1252.
func (s *scanner) decodeLegacy() {
	if s.legacy == 0 {
		s.legacy = s.line
	}
	for j, c := range s.cells {
		if !utf8.Valid(c.Text) {
			s.cells[j].Text, _ = charmap.Windows1252.NewDecoder().Bytes(c.Text) // which takes any byte
		}
	}
}
