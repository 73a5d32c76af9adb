package gp

import (
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/model/cov"
	"github.com/arcgp/arcgp/internal/num/linalg"
	"github.com/arcgp/arcgp/internal/num/rng"
)

// A Function is one draw from a model's posterior, without noise. It is defined
// for every input, never changes, and is safe for concurrent use.
type Function struct {
	model *Model
	paths []path // by target
}

// A path is prior(x) + K(x, z)·weights, as in Wilson et al. (2020).
type path struct {
	prior   *cov.Draw
	z       matrix
	weights []float64
}

var errNotDrawn = errors.New("the function does not come from Model.Draw")

// Draw returns a function drawn from the posterior, as Thompson sampling needs.
// Over seeds, its values have the Mean and the LatentVariance of [Model.Predict].
//
// It needs a model of numeric targets, fitted by Exact, SGPR or SVGP.
func (m *Model) Draw(seed uint64) (*Function, error) {
	if err := m.check(); err != nil {
		return nil, err
	}
	f := &Function{model: m}
	for target, p := range m.parts {
		q, err := m.expansion(target)
		if err != nil {
			return nil, err
		}
		random := rng.New(rng.Key(seed, uint64(target)))
		prior := p.fn.Draw(p.theta, random)
		z, _ := q.Terms()
		values := make([]float64, z.Rows)
		prior.At(values, matrix{}, z)
		f.paths = append(f.paths, path{prior, z, q.Correct(values, random)})
	}
	return f, nil
}

// At returns the function's values at the rows of x, with a column for each target.
func (f *Function) At(ctx context.Context, x mat.Matrix) (*mat.Dense, error) {
	if f == nil || f.model == nil {
		return nil, errNotDrawn
	}
	m := f.model
	rows, err := m.predictor().Standardise(x)
	if err != nil {
		return nil, err
	}
	out := mat.NewDense(rows.Rows, len(f.paths), nil)
	err = m.inBlocks(ctx, rows.Rows, func(first, n int) {
		block := linalg.Rows(rows, first, n)
		values := make([]float64, n)
		for target, path := range f.paths {
			p := m.parts[target]
			cross := blas.NewMatrix[float64](n, path.z.Rows, nil)
			p.fn.Evaluator(1).Cross(cross, p.theta, block, path.z)
			path.prior.At(values, matrix{}, block)
			linalg.Gemv(blas.NoTrans, 1, cross, path.weights, 1, values, &blas.Options{Threads: 1})
			for i, v := range values {
				out.Set(first+i, target, m.value(target, v))
			}
		}
	})
	if err != nil {
		return nil, err
	}
	for i, v := range out.RawMatrix().Data {
		if math.IsNaN(v) {
			return nil, fmt.Errorf("the function overflows at row %d (counting from 0)", i/len(f.paths))
		}
	}
	return out, nil
}

// Gradient returns the gradient of a target, counted from 0, at each row of x.
func (f *Function) Gradient(ctx context.Context, x mat.Matrix, target int) (*mat.Dense, error) {
	if f == nil || f.model == nil {
		return nil, errNotDrawn
	}
	m := f.model
	if err := m.checkTarget(target); err != nil {
		return nil, err
	}
	rows, err := m.predictor().Standardise(x)
	if err != nil {
		return nil, err
	}
	path := f.paths[target]
	dx := zerosLike(rows)
	err = m.inBlocks(ctx, rows.Rows, func(first, n int) {
		block, dBlock := linalg.Rows(rows, first, n), linalg.Rows(dx, first, n)
		path.prior.At(make([]float64, n), dBlock, block)
		m.parts[target].foldWeights(dBlock, path.z, path.weights, block)
	})
	if err != nil {
		return nil, err
	}
	if m.exponential(target) {
		values, err := f.At(ctx, x)
		if err != nil {
			return nil, err
		}
		for i := range dx.Rows {
			floats.Scale(values.At(i, target), dx.Row(i))
		}
	}
	return m.restoreGradient(dx, x, m.y.Unit(target))
}
