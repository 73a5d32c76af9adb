package rows

import (
	"context"
	"fmt"
	"math"
	"math/bits"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/num/rng"
)

// Columns holds statistics for each column of a table. SD divides by the number
// of rows, and is exactly 0 for a constant column.
type Columns struct{ Mean, SD, Min, Max []float64 }

// A Summary describes the inputs X and the targets Y. Callers share it and must
// not change it.
type Summary struct {
	X, Y   Columns
	digest uint64
}

// Summary reads the table once and remembers the answer. It is collective, and
// fails on a bad shape or on a value that is not finite.
func (s *Source) Summary(ctx context.Context) (*Summary, error) {
	if err := s.Err(); err != nil {
		return nil, err
	}
	if rows, _, _ := s.Dims(); rows == 0 {
		return nil, errNoData
	}
	if s.view != nil { // so that an error counts rows as the user does
		if err := s.Check(ctx); err != nil {
			return nil, err
		}
	}
	s.cache.Lock()
	defer s.cache.Unlock()
	if s.cache.summary != nil {
		return s.cache.summary, nil
	}
	var err error
	s.cache.summary, err = s.summarise(ctx)
	return s.cache.summary, err
}

// Check reports a bad shape or a value that is not finite, in s or in the table
// that it is a view of. It is collective.
func (s *Source) Check(ctx context.Context) error {
	_, err := s.Digest(ctx)
	return err
}

// Digest returns a hash of the values, of their order and of their division
// among ranks. It is collective.
func (s *Source) Digest(ctx context.Context) (uint64, error) {
	if err := s.Err(); err != nil {
		return 0, err
	}
	summary, err := s.Whole().Summary(ctx)
	if err != nil {
		return 0, err
	}
	return rng.Key(summary.digest, s.id), nil
}

func (s *Source) summarise(ctx context.Context) (*Summary, error) {
	columns := make([]moments, s.inputs+s.targets)
	var digest uint64
	add := func(name string, block blas.Matrix[float64], first int, columns []moments) error {
		width := len(columns)
		for i, v := range block.Data {
			if math.IsNaN(v) || math.IsInf(v, 0) {
				return fmt.Errorf("the %s hold %v at row %d, column %d (counting from 0)", name, v, first+i/width, i%width)
			}
			digest = (bits.RotateLeft64(digest, 29) ^ math.Float64bits(v)) * 0x9e3779b97f4a7c15
		}
		for j := range columns {
			columns[j].merge(columnMoments(block.Data[j:], width))
		}
		return nil
	}
	err := s.Scan(ctx, func(b Block[float64], first int) error {
		if err := add("inputs", b.X, first, columns[:s.inputs]); err != nil {
			return err
		}
		return add("targets", b.Y, first, columns[s.inputs:])
	})
	if err := s.Agree(err); err != nil {
		return nil, err
	}

	mine := []float64{float64(digest >> 11)}
	for _, m := range columns {
		mine = append(mine, m.n, m.mean, m.sd, m.min, m.max)
	}
	all, err := s.Gather(mine)
	if err != nil {
		return nil, err
	}
	summary := new(Summary)
	clear(columns)
	for _, theirs := range all {
		summary.digest = rng.Key(summary.digest, uint64(theirs[0]), uint64(theirs[1]))
		for j := range columns {
			v := theirs[1+5*j:]
			columns[j].merge(moments{v[0], v[1], v[2], v[3], v[4]})
		}
	}
	summary.X = newColumns(columns[:s.inputs])
	summary.Y = newColumns(columns[s.inputs:])
	return summary, nil
}

func newColumns(columns []moments) (c Columns) {
	for _, m := range columns {
		c.Mean = append(c.Mean, m.mean)
		c.SD = append(c.SD, m.sd)
		c.Min = append(c.Min, m.min)
		c.Max = append(c.Max, m.max)
	}
	return c
}

// moments describes n numbers. It holds no sums or squares, which could overflow.
type moments struct{ n, mean, sd, min, max float64 }

// columnMoments describes x[0], x[stride], x[2*stride] and so on.
func columnMoments(x []float64, stride int) moments {
	m := moments{n: float64((len(x) + stride - 1) / stride), mean: x[0], min: x[0], max: x[0]}
	for i := 0; i < len(x); i += stride {
		if x[i] < m.min {
			m.min = x[i]
		} else if x[i] > m.max {
			m.max = x[i]
		}
	}
	if m.min == m.max {
		return m
	}
	_, exponent := math.Frexp(max(-m.min, m.max))
	scale := math.Ldexp(1, -max(exponent, -1000))
	origin := x[0] * scale
	var sum, squares float64
	for i := 0; i < len(x); i += stride {
		sum += x[i]*scale - origin
	}
	mean := origin + sum/m.n
	for i := 0; i < len(x); i += stride {
		d := x[i]*scale - mean
		squares += d * d
	}
	m.mean = mean / scale
	m.sd = math.Sqrt(squares/m.n) / scale
	return m
}

// merge adds the numbers that o describes to m.
func (m *moments) merge(o moments) {
	if o.n == 0 {
		return
	}
	if m.n == 0 {
		*m = o
		return
	}
	n := m.n + o.n
	p, q := m.n/n, o.n/n
	half := o.mean/2 - m.mean/2
	within := math.Hypot(math.Sqrt(p)*m.sd, math.Sqrt(q)*o.sd)
	*m = moments{
		n: n, mean: m.mean + q*half + q*half, sd: math.Hypot(within, 2*math.Sqrt(p*q)*half),
		min: min(m.min, o.min), max: max(m.max, o.max),
	}
}
