package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/arcgp/arcgp/internal/words/fault"
)

// arffRows reads Weka's attribute-relation file format, with dense or sparse rows.
type arffRows struct {
	*scanner
	attributes []attribute
	row        []Cell
	tokens     []token
}

// An attribute is a column as the header declares it.
type attribute struct {
	levels  map[string]bool // of a nominal one
	layout  string          // of a date, for time.Parse
	omitted Cell            // what a sparse row means by leaving it out
}

// A token is a value, a keyword or a brace.
type token struct {
	text   []byte
	quoted bool
}

func (t token) is(word string) bool { return !t.quoted && strings.EqualFold(string(t.text), word) }

func (r *Reader) openARFF(lines *scanner) error {
	a := &arffRows{scanner: lines}
	var names []string
	for {
		tokens, err := a.nextTokens()
		switch {
		case errors.Is(err, io.EOF):
			return errors.New("the ARFF header has no line @data")
		case err != nil:
			return err
		case tokens[0].is("@relation"):
			continue
		case tokens[0].is("@data") && names != nil:
			a.start(r, names)
			return nil
		case !tokens[0].is("@attribute") || len(tokens) < 3:
			return errors.New("an ARFF header needs @attribute here, with a name and a type")
		case len(names) == MaxColumns:
			return errTooWide
		}
		names = append(names, string(tokens[1].text))
		declared, err := parseAttribute(tokens[2:])
		if err != nil {
			return err
		}
		a.attributes = append(a.attributes, declared)
	}
}

func (a *arffRows) start(r *Reader, names []string) {
	a.row = make([]Cell, len(names))
	r.start(a, names, true)
	r.parser.usePoints()
	missing := &r.parser.missing
	for j, declared := range a.attributes {
		if declared.levels != nil {
			r.Nominal = append(r.Nominal, j)
		}
		for level := range declared.levels {
			if absence([]byte(level)) == Missing {
				missing.keepAsWord(level)
			}
		}
	}
}

// javaDates translates the patterns of Java's SimpleDateFormat.
var javaDates = strings.NewReplacer("'Z'", "Z", "'", "", "yyyy", "2006", "yy", "06", "MMMM", "January", "MMM", "Jan", "MM", "01", "M", "1",
	"dd", "02", "d", "2", "EEEE", "Monday", "EEE", "Mon", "HH", "15", "H", "15", "hh", "03", "h", "3", "mm", "04", "ss", "05",
	"SSS", "000", "a", "PM", "XXX", "Z07:00", "Z", "Z0700")

func parseAttribute(kind []token) (attribute, error) {
	a := attribute{omitted: Cell{Kind: Missing}}
	last := len(kind) - 1
	switch first := kind[0]; {
	case first.is("numeric") || first.is("real") || first.is("integer"):
		a.omitted = Cell{Kind: Number}
	case first.is("string"):
	case first.is("date"):
		a.layout = "2006-01-02T15:04:05"
		if last > 0 {
			a.layout = javaDates.Replace(string(kind[1].text))
		}
	case first.is("{") && kind[last].is("}") && last > 1:
		a.levels = map[string]bool{}
		for _, level := range kind[1:last] {
			a.levels[string(level.text)] = true
		}
		a.omitted = Cell{Text: bytes.Clone(kind[1].text)}
	default:
		return a, fmt.Errorf("the type %s is not numeric, string, date or a list in braces", Quote(string(first.text)))
	}
	return a, nil
}

func (a *arffRows) Next() ([]Cell, error) {
	tokens, err := a.nextTokens()
	if err != nil {
		return nil, err
	}
	n := len(tokens)
	if n > 3 && tokens[n-3].is("{") && tokens[n-1].is("}") {
		if weight, _ := plainNumber(tokens[n-2].text, '.'); weight != 1 {
			return nil, fault.Errorf("a weight in braces is not read; make it an attribute, and name that with %s", SetWeight)
		}
		tokens = tokens[:n-3]
	}
	if tokens[0].is("{") {
		return a.row, a.setSparse(tokens[1:])
	}
	if len(tokens) != len(a.row) {
		return nil, &fieldError{min(len(tokens), len(a.row)), fmt.Sprintf("%s where the header declares %d", Count(len(tokens), "value"), len(a.row))}
	}
	for j, value := range tokens {
		if err := a.set(j, value); err != nil {
			return nil, err
		}
	}
	return a.row, nil
}

// setSparse sets the row from pairs of an index and a value, and the closing brace.
func (a *arffRows) setSparse(tokens []token) error {
	if len(tokens)%2 == 0 || !tokens[len(tokens)-1].is("}") {
		return errors.New("a sparse row needs pairs of an index and a value, and then }")
	}
	for j := range a.row {
		a.row[j] = a.attributes[j].omitted
	}
	for least := 0; len(tokens) > 1; tokens = tokens[2:] {
		j, err := strconv.Atoi(string(tokens[0].text))
		if err != nil || j < least || j >= len(a.row) {
			return fmt.Errorf("the index %s is not from %d to %d; indices must rise along a row", Quote(string(tokens[0].text)), least, len(a.row)-1)
		}
		if err := a.set(j, tokens[1]); err != nil {
			return err
		}
		least = j + 1
	}
	return nil
}

func (a *arffRows) set(j int, value token) error {
	declared := &a.attributes[j]
	a.row[j] = Cell{Text: value.text}
	switch {
	case value.is("?"):
		a.row[j] = Cell{Kind: Missing}
	case declared.levels != nil && !declared.levels[string(value.text)]:
		return &fieldError{j, Quote(string(value.text)) + " is none of the values that the header declares"}
	case declared.layout != "":
		t, err := time.Parse(declared.layout, string(value.text))
		if err != nil {
			return &fieldError{j, Quote(string(value.text)) + " is not a date of the form that the header declares"}
		}
		a.row[j].Value = float64(t.UnixMilli()) / 1e3
		a.row[j].Kind = Date
	}
	return nil
}

// nextTokens returns those of the next line that has any. Commas and blanks separate
// them, and % starts a comment.
func (a *arffRows) nextTokens() ([]token, error) {
	a.tokens = a.tokens[:0]
	for len(a.tokens) == 0 {
		if err := a.advance(a.wholeLine); err != nil {
			return nil, err
		}
		b := bytes.TrimLeft(a.cells[0].Text, ", \t")
		for len(b) > 0 && b[0] != '%' {
			t, size := cutToken(b)
			if size == 0 {
				return nil, errors.New("a quotation mark opens here and is never closed")
			}
			a.tokens = append(a.tokens, t)
			b = bytes.TrimLeft(b[size:], ", \t")
		}
	}
	return a.tokens, nil
}

// wholeLine makes the line that starts b the only cell.
func (s *scanner) wholeLine(b []byte) (size, lines int, err error) {
	end := lineLength(b)
	s.cells = append(s.cells[:0], Cell{Text: b[:end]})
	s.scratch = s.scratch[:0]
	return endOfLine(b, end), 1, nil
}

// cutToken returns the token that starts b and its size, which is 0 if a quote stays open.
func cutToken(b []byte) (t token, size int) {
	if b[0] != '\'' && b[0] != '"' {
		size = bytes.IndexAny(b, ", \t{}%")
		if size < 0 {
			size = len(b)
		}
		size = max(size, 1) // a brace
		return token{text: b[:size]}, size
	}
	t = token{text: []byte{}, quoted: true}
	for i := 1; i < len(b); i++ {
		c := b[i]
		if c == b[0] {
			return t, i + 1
		}
		if c == '\\' && i+1 < len(b) {
			i++
			c = b[i]
			if k := strings.IndexByte("nrt", c); k >= 0 {
				c = "\n\r\t"[k]
			}
		}
		t.text = append(t.text, c)
	}
	return t, 0
}
