package tabular

import (
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/internal/data/rowcache"
	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/svi"
)

// store gathers one rank's encoded rows, in memory or on disk.
type store struct {
	inputs, targets int
	budget          rows.Budget
	x, y            []float64
	cache           *rowcache.Writer // nil if the rows are in memory
}

// newStore returns a store for up to n rows.
func newStore(n, inputs, targets int, budget rows.Budget) (*store, error) {
	s := &store{inputs: inputs, targets: targets, budget: budget}
	if budget.Holds(n, inputs+targets) {
		s.x = make([]float64, 0, n*inputs)
		s.y = make([]float64, 0, n*targets)
		return s, nil
	}
	var err error
	s.cache, err = rowcache.Create(inputs, targets)
	return s, err
}

func (s *store) add(x, y []float64) error {
	if s.cache != nil {
		return s.cache.Append(x, y)
	}
	s.x = append(s.x, x...)
	s.y = append(s.y, y...)
	return nil
}

// finish returns the rows, which are this rank's share of the cluster's.
func (s *store) finish(c svi.Cluster) (*rows.Source, error) {
	if s.cache == nil {
		n := len(s.y) / s.targets
		if n == 0 {
			return nil, fmt.Errorf("there is no rank %d among %d", c.Rank, c.Ranks)
		}
		x := mat.NewDense(n, s.inputs, s.x)
		y := mat.NewDense(n, s.targets, s.y)
		return rows.InMemory(x, y, s.budget), nil
	}
	cache, err := s.cache.Finish()
	if err != nil {
		return nil, err
	}
	return rows.Stream(cache, cache.Rows(), s.inputs, s.targets, s.budget), nil
}
