package rows

import (
	"context"

	"github.com/arcgp/arcgp/internal/num/rng"
)

// Singles returns s with a group of its own for each row, if it has no groups or order
// and a few patterns of inputs cover it. Otherwise it returns s. Whoever keeps rows
// together by their inputs then need not take a whole pattern for one row's copies.
//
// s must be no view. It is collective.
func (s *Source) Singles(ctx context.Context) (*Source, error) {
	if s.Grouped() || s.Ordered() {
		return s, nil
	}
	c, err := s.takeCensus(ctx)
	if err != nil {
		return nil, err
	}
	if _, covered := c.repeats(); !covered {
		return s, nil
	}
	out := *s
	out.has.Group = true
	out.reader = numberer{s.reader, s.Rank(), s.Ranks()}
	out.cache = new(derived)
	return &out, nil
}

// A numberer gives each row a group that follows from its place.
type numberer struct {
	reader
	rank, ranks int
}

func (n numberer) read(dst Block[float64], first int) error {
	for i := range dst.Group {
		dst.Group[i] = GroupOf(rng.Key(uint64(first+i)*uint64(n.ranks) + uint64(n.rank)))
	}
	dst.Group = nil
	return n.reader.read(dst, first)
}
