package rows

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/arcgp/arcgp/internal/num/rng"
)

// Annotations are what some rows carry beside their inputs and targets. Each has an
// element for every row, or is nil if the table has none.
type Annotations struct {
	Weight  []float64 // how many rows it counts as; positive
	Group   []uint64  // rows of one group are held out together
	Order   []float64 // greater is later
	NoiseSD []float64 // known, in the targets' units
}

// Annotated says which annotations a table has, and whether its rows list their gaps.
type Annotated struct{ Weight, Group, Order, NoiseSD, Gaps bool }

// Weighted reports whether the rows have weights.
func (s *Source) Weighted() bool { return s.has.Weight }

// Grouped reports whether the rows have groups.
func (s *Source) Grouped() bool { return s.has.Group }

// Ordered reports whether the rows have an order.
func (s *Source) Ordered() bool { return s.has.Order }

// Noisy reports whether the rows have a known noise.
func (s *Source) Noisy() bool { return s.has.NoiseSD }

// TotalWeight returns how many rows those of all ranks count as. It is collective, and
// makes the [Source.Summary] if they have weights.
func (s *Source) TotalWeight(ctx context.Context) (float64, error) {
	if !s.Weighted() {
		n, _, _ := s.Dims()
		return float64(n), nil
	}
	summary, err := s.Summary(ctx)
	if err != nil {
		return 0, err
	}
	return summary.Weight, nil
}

// GroupOf returns the group that a hash stands for. A float64 holds it exactly.
func GroupOf(hash uint64) uint64 { return rng.Key(hash) >> 12 }

func (a *Annotations) resize(has Annotated, rows int) {
	a.Weight = sized(a.Weight, has.Weight, rows)
	a.Group = sized(a.Group, has.Group, rows)
	a.Order = sized(a.Order, has.Order, rows)
	a.NoiseSD = sized(a.NoiseSD, has.NoiseSD, rows)
}

func sized[E any](values []E, wanted bool, n int) []E {
	if !wanted {
		return nil
	}
	return slices.Grow(values[:0], n)[:n]
}

// copyFrom copies n rows of src, from row j on, to the rows from i on.
func (a *Annotations) copyFrom(i int, src *Annotations, j, n int) {
	copyRun(a.Weight, i, src.Weight, j, n)
	copyRun(a.Group, i, src.Group, j, n)
	copyRun(a.Order, i, src.Order, j, n)
	copyRun(a.NoiseSD, i, src.NoiseSD, j, n)
}

func copyRun[E any](dst []E, i int, src []E, j, n int) {
	if dst != nil {
		copy(dst[i:], src[j:j+n])
	}
}

// check reports an annotation that is out of range.
func (a *Annotations) check(rows int) error {
	if a.Group != nil && len(a.Group) != rows {
		return fmt.Errorf("there are %d groups for %d rows", len(a.Group), rows)
	}
	for _, c := range []struct {
		name   string
		values []float64
		signed bool
	}{{"weights", a.Weight, false}, {"orders", a.Order, true}, {"noise sds", a.NoiseSD, false}} {
		if c.values != nil && len(c.values) != rows {
			return fmt.Errorf("there are %d %s for %d rows", len(c.values), c.name, rows)
		}
		for i, v := range c.values {
			if !finite(v) || v < 0 && !c.signed {
				return fmt.Errorf("the %s hold %v at row %d (counting from 0)", c.name, v, i)
			}
		}
	}
	return nil
}

// Annotate returns s with the annotations a, and without its rows of weight 0.
func (s *Source) Annotate(a Annotations) *Source {
	if s.Err() != nil {
		return s
	}
	has := Annotated{Weight: a.Weight != nil, Group: a.Group != nil, Order: a.Order != nil, NoiseSD: a.NoiseSD != nil}
	out := s.annotated(has, func(dst Block[float64], first int) error {
		dst.copyFrom(0, &a, first, dst.Len())
		return nil
	})
	if out.err == nil {
		out.err = a.check(s.LocalRows())
	}
	if out.err != nil || !slices.Contains(a.Weight, 0) {
		return out
	}
	kept := newRowSet(len(a.Weight))
	for i, w := range a.Weight {
		if w > 0 {
			kept.add(i)
		}
	}
	n := kept.finish()
	out = out.newView(0, []int{n}, kept.nth)
	out.view = nil // the other rows are no part of any table
	if n == 0 {
		out.err = errors.New("every row has a weight of 0")
	}
	return out
}

// annotated returns s with a reader that also calls annotate.
func (s *Source) annotated(has Annotated, annotate func(dst Block[float64], first int) error) *Source {
	out := *s
	out.has = has
	out.reader = annotator{s.reader, annotate}
	out.cache = new(derived)
	if s.Ranks() > 1 || s.view != nil || s.has != (Annotated{}) {
		out.err = errors.New("data is annotated once, and before it is shared among ranks")
	}
	return &out
}

type annotator struct {
	reader
	annotate func(dst Block[float64], first int) error
}

func (a annotator) read(dst Block[float64], first int) error {
	bare := Block[float64]{X: dst.X, Y: dst.Y, sparse: dst.sparse}
	if err := a.reader.read(bare, first); err != nil {
		return err
	}
	return a.annotate(dst, first)
}
