package gp

import (
	"cmp"
	"fmt"

	"github.com/arcgp/arcgp/internal/model/cov"
	"github.com/arcgp/arcgp/internal/model/lik"
	"github.com/arcgp/arcgp/internal/modelfile"
	"github.com/arcgp/arcgp/internal/num/linalg"
)

// A section is the entries of a model file that belong to one target.
type section struct {
	a      *modelfile.Archive
	prefix string
	rows   int // that the model's report counts
}

func (m *Model) section(a *modelfile.Archive, target int) section {
	return section{a: a, prefix: fmt.Sprintf("target%d_", target), rows: m.rows}
}

func (f section) put(name string, data []float64, shape ...int) {
	modelfile.Put(f.a, f.prefix+name, data, shape...)
}

func (f section) get(name string, shape ...int) ([]float64, error) {
	return modelfile.Get[float64](f.a, f.prefix+name, shape...)
}

func (f section) shape(name string) ([]int, error) { return f.a.Shape(f.prefix + name) }

func (f section) putMatrix(name string, m matrix) { f.put(name, linalg.Clone(m).Data, m.Rows, m.Cols) }

// matrix reads a matrix that is not empty. Either size may be modelfile.Any.
func (f section) matrix(name string, rows, cols int) (matrix, error) {
	data, err := f.get(name, rows, cols)
	if err != nil {
		return matrix{}, err
	}
	if len(data) == 0 {
		return matrix{}, fmt.Errorf("%s%s is empty", f.prefix, name)
	}
	shape, err := f.shape(name)
	if err != nil {
		return matrix{}, err
	}
	return linalg.Shaped(data, shape[0], shape[1]), nil
}

// theta reads the entry "theta" as parameters of fn.
func (f section) theta(fn *cov.Function) ([]float64, error) {
	theta, err := f.get("theta", fn.NumParams())
	if err != nil {
		return nil, err
	}
	return theta, fn.Validate(theta)
}

// putTraining saves training inputs, and their weights and known noise where they have
// any. Version 1 has neither, and every row: none left out as a copy or for lack of the target.
func (f section) putTraining(x matrix, r lik.Rows) {
	f.putMatrix("x", x)
	if r.Weight != nil {
		f.put("weight", r.Weight)
	}
	if r.Known != nil {
		f.put("known_noise", r.Known)
	}
	if !r.Alike() || x.Rows < f.rows {
		f.a.Require(2)
	}
}

// training reads what putTraining saved.
func (f section) training(inputs int) (x matrix, r lik.Rows, err error) {
	x, err = f.matrix("x", modelfile.Any, inputs)
	if err != nil {
		return x, r, err
	}
	if x.Rows > f.rows {
		return x, r, fmt.Errorf("%sx has %d rows, and the report says %d", f.prefix, x.Rows, f.rows)
	}
	var weightErr, knownErr error
	r.Weight, weightErr = f.optional("weight", x.Rows)
	r.Known, knownErr = f.optional("known_noise", x.Rows)
	if err := cmp.Or(weightErr, knownErr); err != nil {
		return x, r, err
	}
	for i := range x.Rows {
		if r.WeightOf(i) <= 0 || r.KnownOf(i) < 0 {
			return x, r, fmt.Errorf("%sweight or %sknown_noise is out of range", f.prefix, f.prefix)
		}
	}
	return x, r, nil
}

// optional is like get, but returns nil for an entry that the file lacks.
func (f section) optional(name string, shape ...int) ([]float64, error) {
	if !f.a.Has(f.prefix + name) {
		return nil, nil
	}
	return f.get(name, shape...)
}
