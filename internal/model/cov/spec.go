package cov

import (
	"fmt"
	"slices"
	"strings"
)

// maxSpecLength bounds the work and the recursion that a name can ask for.
const maxSpecLength = 500

// A Spec is a covariance function without its parameters.
type Spec struct {
	Kind  Kind
	Terms []Spec // of a Sum or Product: two or more, none of its own kind
}

// Parse reads names joined by + and *, with parentheses, in either case.
func Parse(text string) (Spec, error) {
	if len(text) > maxSpecLength {
		return Spec{}, fmt.Errorf("the kernel's name is longer than %d characters", maxSpecLength)
	}
	p := parser{strings.ToLower(text)}
	s, err := p.list(Sum)
	if err == nil && p.rest != "" {
		err = fmt.Errorf("unexpected %q", p.rest)
	}
	if err != nil {
		return Spec{}, fmt.Errorf("kernel %q: %w; the kernels are %s, and their sums (+) and products (*)",
			text, err, strings.Join(Names, ", "))
	}
	return s, nil
}

// String returns the spelling that all equal expressions share.
func (s Spec) String() string {
	if s.Kind.isLeaf() {
		return Names[s.Kind]
	}
	names := make([]string, len(s.Terms))
	for i, t := range s.Terms {
		names[i] = t.String()
		if t.Kind == Sum {
			names[i] = "(" + names[i] + ")"
		}
	}
	return strings.Join(names, s.Kind.operator())
}

func (k Kind) operator() string {
	if k == Sum {
		return "+"
	}
	return "*"
}

type parser struct{ rest string }

func (p *parser) accept(token string) (found bool) {
	p.rest, found = strings.CutPrefix(strings.TrimSpace(p.rest), token)
	return found
}

// list reads a Sum of products, or a Product of factors.
func (p *parser) list(kind Kind) (Spec, error) {
	next := p.factor
	if kind == Sum {
		next = func() (Spec, error) { return p.list(Product) }
	}
	s := Spec{Kind: kind}
	for more := true; more; more = p.accept(kind.operator()) {
		t, err := next()
		switch {
		case err != nil:
			return Spec{}, err
		case t.Kind == kind:
			s.Terms = append(s.Terms, t.Terms...)
		default:
			s.Terms = append(s.Terms, t)
		}
	}
	if len(s.Terms) == 1 {
		return s.Terms[0], nil
	}
	return s, nil
}

func (p *parser) factor() (Spec, error) {
	if p.accept("(") {
		s, err := p.list(Sum)
		if err == nil && !p.accept(")") {
			err = fmt.Errorf("missing %q", ")")
		}
		return s, err
	}
	end := strings.IndexAny(p.rest+" ", "+*() ")
	name := p.rest[:end]
	p.rest = p.rest[end:]
	if name == "arccos1" {
		return Spec{Kind: ArcCos1}, nil
	}
	i := slices.Index(Names, name)
	if i < 0 {
		return Spec{}, fmt.Errorf("unknown name %q", name)
	}
	return Spec{Kind: Kind(i)}, nil
}
