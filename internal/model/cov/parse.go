package cov

import (
	"fmt"
	"strings"

	"github.com/arcgp/arcgp/internal/model/cov/family"
)

// maxSpecLength bounds the work and the recursion that a name can ask for.
const maxSpecLength = 500

// Names has each family's name.
var Names = func() (names []string) {
	for _, f := range family.All {
		names = append(names, f.Name)
	}
	return names
}()

// Parse reads names joined by + and *, with parentheses, in either case.
func Parse(text string) (Spec, error) {
	if len(text) > maxSpecLength {
		return Spec{}, fmt.Errorf("the kernel's name is longer than %d characters", maxSpecLength)
	}
	p := parser{strings.ToLower(text)}
	s, err := p.sum()
	if err == nil && p.rest != "" {
		err = fmt.Errorf("unexpected %q", p.rest)
	}
	if err != nil {
		return Spec{}, fmt.Errorf("kernel %q: %w; the kernels are %s, and their sums (+) and products (*)",
			text, err, strings.Join(Names, ", "))
	}
	return s, nil
}

type parser struct{ rest string }

func (p *parser) accept(token string) (found bool) {
	p.rest, found = strings.CutPrefix(strings.TrimSpace(p.rest), token)
	return found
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
	if p.accept("(") {
		s, err := p.sum()
		if err == nil && !p.accept(")") {
			err = fmt.Errorf("missing %q", ")")
		}
		return s, err
	}
	end := strings.IndexAny(p.rest+" ", "+*() ")
	name := p.rest[:end]
	p.rest = p.rest[end:]
	f, ok := family.Named(name)
	if !ok {
		return Spec{}, fmt.Errorf("unknown name %q", name)
	}
	return Spec{Family: f}, nil
}
