package inducing

import (
	"fmt"
	"slices"

	"github.com/arcgp/arcgp/internal/model/cov"
	"github.com/arcgp/arcgp/internal/modelfile"
	"github.com/arcgp/arcgp/internal/num/linalg"
)

// Put stores all but the features and their parameters, under names that start with prefix.
func (p *Posterior) Put(a *modelfile.Archive, prefix string) {
	functions, size := p.Q.Mean.Rows, p.Q.Mean.Cols
	excess := make([]float64, 0, functions*size*size)
	for _, e := range p.Q.Excess {
		excess = append(excess, e.Data...)
	}
	modelfile.Put(a, prefix+"root", p.root.Data, p.root.Rows, p.root.Cols)
	modelfile.Put(a, prefix+"mean", p.Q.Mean.Data, functions, size)
	modelfile.Put(a, prefix+"excess", excess, functions, size, size)
}

// Get reads and validates what Put stored for the given features and parameters.
func Get(a *modelfile.Archive, prefix string, f Features, params []float64, functions int) (*Posterior, error) {
	groups, width := f.Shape()
	size := groups * width
	if size < 1 {
		return nil, fmt.Errorf("%sroot: there are no inducing variables", prefix)
	}
	root, err := modelfile.Get[float64](a, prefix+"root", size, width)
	if err != nil {
		return nil, err
	}
	for i := range size {
		pivot := root[i*width+i%width]
		if pivot <= 0 {
			return nil, fmt.Errorf("%sroot: row %d has %g on the diagonal, which must be positive", prefix, i+1, pivot)
		}
	}
	mean, err := modelfile.Get[float64](a, prefix+"mean", functions, size)
	if err != nil {
		return nil, err
	}
	excess, err := modelfile.Get[float64](a, prefix+"excess", functions, size, size)
	if err != nil {
		return nil, err
	}
	q := Gaussians{Mean: linalg.Shaped(mean, functions, size)}
	for e := range slices.Chunk(excess, size*size) {
		for i := range size {
			v := 1 + e[i*size+i]
			if v < 0 {
				return nil, fmt.Errorf("%sexcess: inducing variable %d has the variance %g", prefix, i+1, v)
			}
		}
		q.Excess = append(q.Excess, linalg.Shaped(e, size, size))
	}
	return &Posterior{Features: f, Params: params, Q: q, root: linalg.Shaped(root, size, width)}, nil
}

// PutPoints stores the whole of a posterior whose features are [Points].
func (p *Posterior) PutPoints(a *modelfile.Archive, prefix string) {
	theta, z := p.Features.(Points).Split(p.Params)
	modelfile.Put(a, prefix+"theta", theta)
	modelfile.Put(a, prefix+"inducing", z.Data, z.Rows, z.Cols)
	p.Put(a, prefix)
}

// GetPoints reads and validates what PutPoints stored.
func GetPoints(a *modelfile.Archive, prefix string, kernel *cov.Function, inputs, functions int) (*Posterior, error) {
	theta, err := modelfile.Get[float64](a, prefix+"theta")
	if err != nil {
		return nil, err
	}
	if err := kernel.Validate(theta); err != nil {
		return nil, fmt.Errorf("%stheta: %w", prefix, err)
	}
	z, err := modelfile.Get[float64](a, prefix+"inducing", modelfile.Any, inputs)
	if err != nil {
		return nil, err
	}
	return Get(a, prefix, Points{Kernel: kernel, Count: len(z) / inputs, Inputs: inputs}, slices.Concat(theta, z), functions)
}
