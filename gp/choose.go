package gp

import (
	"errors"
	"fmt"

	"github.com/arcgp/arcgp/internal/model/cov"
	"github.com/arcgp/arcgp/internal/words"
	"github.com/arcgp/arcgp/internal/words/fault"
)

func (c Config) spec(m Method) (cov.Spec, error) {
	return cov.Parse(c.Kernel.or(m.defaultKernel()).name)
}

// choose returns the method to use, or a refusal that names those that would work.
func (c Config) choose(s shape, ranks int) (Method, error) {
	candidates := []Method{c.Method}
	if c.Method == nil {
		candidates = defaultMethods(s)
	}
	var err error
	for _, m := range candidates {
		err = c.objection(m, s, ranks)
		if err == nil {
			return m, nil
		}
		err = fmt.Errorf("method %s cannot fit this model: %w", m, err)
	}
	var working []Method
	for _, m := range methods {
		switch {
		case c.objection(m, s, ranks) != nil:
		case c.Method != nil && m.String() == c.Method.String():
			return nil, fmt.Errorf("%w; with its default settings it would work", err)
		default:
			working = append(working, m)
		}
	}
	if working == nil {
		return nil, fmt.Errorf("%w; try the method dgp", err)
	}
	return nil, fmt.Errorf("%w; the method %s would work", err, words.OneOf(working))
}

// defaultMethods lists the methods to try, in order of preference.
func defaultMethods(s shape) []Method {
	if s.rows > 2000 || !s.allowance.Affords(Exact{}.cost(s)) {
		return []Method{SVGP{}}
	}
	return []Method{Exact{}, EP{}, VI{}, SVGP{}}
}

// objection returns nil, or why m cannot serve c on a table of shape s.
func (c Config) objection(m Method, s shape, ranks int) error {
	spec, err := c.spec(m)
	if err != nil {
		return err
	}
	if err := m.accepts(spec, c.Likelihood.orGaussian()); err != nil {
		return err
	}
	if _, ok := m.(unweightedMethod); ok && s.weighted {
		return errors.New("it takes no weights")
	}
	if _, ok := m.(distributedMethod); ranks > 1 && !ok {
		return errors.New("it runs in one process only")
	}
	return s.allowance.Refusal(m.cost(s))
}

func fitsIn(memory int64, need float64, rows int) error {
	if need > float64(memory) {
		return fault.OverMemory(need, memory, "%d rows need about %s of memory, and the limit is %s", rows, words.Bytes(need), words.Bytes(float64(memory)))
	}
	return nil
}
