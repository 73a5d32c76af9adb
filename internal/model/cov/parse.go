package cov

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/arcgp/arcgp/internal/model/cov/family"
)

// These bound the work and the recursion that a text can ask for.
const (
	maxSpecLength = 2000
	maxSpecDepth  = 32
)

var errTooLong = fmt.Errorf("the kernel's text is longer than %d bytes", maxSpecLength)

// Names has each family's name.
var Names = func() (names []string) {
	for _, f := range family.All {
		names = append(names, f.Name)
	}
	return names
}()

// Parse reads this grammar. Case matters only in the names of columns.
//
//	sum      = product { "+" product }
//	product  = factor { "*" factor }
//	factor   = "(" sum ")" | family [ "(" [ argument { "," argument } ] ")" ]
//	argument = column | key ( "=" | "~" ) number [ unit ] | "ard" "=" ( "on" | "off" )
func Parse(text string) (Spec, error) {
	if len(text) > maxSpecLength {
		return Spec{}, errTooLong
	}
	p := parser{text: text, rest: text}
	s, err := p.sum()
	if err != nil {
		return Spec{}, err
	}
	p.mark()
	if p.rest != "" {
		return Spec{}, p.errorf("expected +, * or the end")
	}
	if len(s.String()) > maxSpecLength { // it could not be read back
		return Spec{}, errTooLong
	}
	return s, nil
}

type parser struct {
	text, rest string
	token      int // where the latest one starts in text
	depth      int
}

// mark moves to the start of the next token.
func (p *parser) mark() {
	p.rest = strings.TrimLeftFunc(p.rest, unicode.IsSpace)
	p.token = len(p.text) - len(p.rest)
}

// errorf returns an error that points at the latest token.
func (p *parser) errorf(format string, args ...any) error {
	place := "at its end"
	if p.token < len(p.text) {
		place = fmt.Sprintf("at character %d (%.12q)", utf8.RuneCountInString(p.text[:p.token])+1, p.text[p.token:])
	}
	return fmt.Errorf("kernel %q, %s: %s", p.text, place, fmt.Sprintf(format, args...))
}

func (p *parser) accept(token string) (found bool) {
	p.mark()
	p.rest, found = strings.CutPrefix(p.rest, token)
	return found
}

func endsWord(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_.-", r)
}

// until reads up to the first character for which ends is true.
func (p *parser) until(ends func(rune) bool) string {
	p.mark()
	end := strings.IndexFunc(p.rest, ends)
	if end < 0 {
		end = len(p.rest)
	}
	word := p.rest[:end]
	p.rest = p.rest[end:]
	return word
}

func (p *parser) sum() (Spec, error)     { return p.list(Sum, p.product) }
func (p *parser) product() (Spec, error) { return p.list(Product, p.factor) }

// list reads one or more terms with the operator between them.
func (p *parser) list(operator Operator, term func() (Spec, error)) (Spec, error) {
	var terms []Spec
	for {
		t, err := term()
		if err != nil {
			return Spec{}, err
		}
		if t.Operator == operator {
			terms = append(terms, t.Terms...)
		} else {
			terms = append(terms, t)
		}
		if !p.accept(string(operator)) {
			break
		}
	}
	if len(terms) == 1 {
		return terms[0], nil
	}
	return Spec{Operator: operator, Terms: terms}, nil
}

func (p *parser) factor() (Spec, error) {
	if !p.accept("(") {
		return p.leaf()
	}
	if p.depth == maxSpecDepth {
		return Spec{}, p.errorf("parentheses are more than %d deep", maxSpecDepth)
	}
	p.depth++
	s, err := p.sum()
	p.depth--
	if err == nil && !p.accept(")") {
		err = p.errorf("missing %q", ")")
	}
	return s, err
}

func (p *parser) leaf() (Spec, error) {
	name := p.until(endsWord)
	f, ok := family.Named(strings.ToLower(name))
	if !ok {
		mistake := fmt.Sprintf("unknown name %q", name)
		if name == "" {
			mistake = "expected a name"
		}
		return Spec{}, p.errorf("%s; the kernels are %s, and their sums (+) and products (*)", mistake, strings.Join(Names, ", "))
	}
	s := Spec{Family: f}
	if !p.accept("(") || p.accept(")") {
		return s, nil
	}
	s.Given = make(map[string]Given)
	for {
		if err := p.argument(&s); err != nil {
			return Spec{}, err
		}
		if p.accept(")") {
			return s, nil
		}
		if !p.accept(",") {
			return Spec{}, p.errorf(`expected "," or ")"; a column's name may need quotes`)
		}
	}
}

// argument reads one into s.
func (p *parser) argument(s *Spec) error {
	name, err := p.name()
	if err != nil {
		return err
	}
	start := p.token
	fixed := p.accept("=")
	isKey := fixed || p.accept("~")
	p.token = start
	if !isKey {
		if slices.Contains(s.Columns, name) {
			return p.errorf("the column %q is named twice", name)
		}
		s.Columns = append(s.Columns, name)
		return nil
	}
	key := strings.ToLower(name)
	known := keys(s.Family)
	if !s.Family.Unscaled {
		known = append(known, "ard")
	}
	_, repeated := s.Given[key]
	switch {
	case !slices.Contains(known, key):
		return p.errorf("%s has no key %q; it takes %s", s.Family, name, strings.Join(known, ", "))
	case repeated || key == "ard" && s.Isotropic:
		return p.errorf("%s is given twice", key)
	case key == "ard":
		state := strings.ToLower(p.until(endsWord))
		if !fixed || state != "on" && state != "off" {
			return p.errorf("expected ard=on or ard=off")
		}
		s.Isotropic = state == "off"
		return nil
	}
	g, err := p.value()
	if err != nil {
		return err
	}
	if g.Suffix != "" && !isDistance(s.Family, key) {
		return p.errorf("the %s of %s takes no unit of time", key, s.Family)
	}
	g.Fixed = fixed
	s.Given[key] = g
	return nil
}

// name reads a word, or any text in quotes. Double quotes take Go's escapes.
func (p *parser) name() (string, error) {
	if p.accept("'") {
		name, rest, closed := strings.Cut(p.rest, "'")
		if !closed {
			return "", p.errorf("the quotes are not closed")
		}
		p.rest = rest
		return name, nil
	}
	if strings.HasPrefix(p.rest, `"`) {
		quoted, err := strconv.QuotedPrefix(p.rest)
		if err != nil {
			return "", p.errorf("the quotes are not closed, or hold a bad escape")
		}
		p.rest = p.rest[len(quoted):]
		return strconv.Unquote(quoted)
	}
	name := p.until(endsWord)
	if name == "" {
		return "", p.errorf("expected a column or a key")
	}
	return name, nil
}

func (p *parser) value() (Given, error) {
	text := strings.ToLower(p.until(func(r rune) bool { return r != '+' && endsWord(r) }))
	digits := strings.TrimRightFunc(text, unicode.IsLetter)
	suffix := text[len(digits):]
	number, err := strconv.ParseFloat(digits, 64)
	if err != nil || !(number > 0 && number <= math.MaxFloat64) {
		return Given{}, p.errorf("expected a positive number")
	}
	if suffix != "" && seconds[suffix] == 0 {
		return Given{}, p.errorf("unknown unit %q; the units of time are s, h, d and y", suffix)
	}
	return Given{Number: number, Suffix: suffix}, nil
}
