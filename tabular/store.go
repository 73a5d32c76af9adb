package tabular

import (
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/internal/data/rowcache"
	"github.com/arcgp/arcgp/svi"
)

// store gathers encoded rows, in memory or on disk.
type store struct {
	inputs, targets int
	memory          int64
	x, y            []float64
	cache           *rowcache.Writer
}

func newStore(rows, inputs, targets int, memory int64) (s *store, err error) {
	s = &store{inputs: inputs, targets: targets, memory: memory}
	if rowcache.Fits(rows, inputs+targets, memory) {
		s.x, s.y = make([]float64, 0, rows*inputs), make([]float64, 0, rows*targets)
	} else {
		s.cache, err = rowcache.Create(inputs, targets)
	}
	return s, err
}

func (s *store) add(x, y []float64) error {
	if s.cache != nil {
		return s.cache.Append(x, y)
	}
	s.x, s.y = append(s.x, x...), append(s.y, y...)
	return nil
}

// finish returns the rows, as this rank's share of the cluster's.
func (s *store) finish(c svi.Cluster) (*svi.Data, error) {
	if s.cache == nil {
		rows := len(s.y) / s.targets
		if rows == 0 {
			return nil, fmt.Errorf("there is no rank %d among %d", c.Rank, c.Ranks)
		}
		return svi.InMemory(mat.NewDense(rows, s.inputs, s.x), mat.NewDense(rows, s.targets, s.y)).Share(c)
	}
	cache, err := s.cache.Finish()
	if err != nil {
		return nil, err
	}
	return svi.Stream(cache, cache.Rows(), s.inputs, s.targets, s.memory).Share(c)
}
