package gp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/model"
	"github.com/arcgp/arcgp/internal/num/linalg"
	"github.com/arcgp/arcgp/internal/num/pool"
)

// Gradient returns the gradients of the Mean and the LatentVariance that
// [Model.Predict] gives for a numeric target, counted from 0. Each has a row for
// each row of x.
//
// It needs a model fitted by Exact, SGPR or SVGP.
func (m *Model) Gradient(ctx context.Context, x mat.Matrix, target int) (mean, variance *mat.Dense, err error) {
	q, err := m.expansion(target)
	if err != nil {
		return nil, nil, err
	}
	rows, err := m.predictor().Standardise(x)
	if err != nil {
		return nil, nil, err
	}
	p := m.parts[target]
	z, weights := q.Terms()
	dMean, dVariance := zerosLike(rows), zerosLike(rows)
	err = m.inBlocks(ctx, rows.Rows, func(first, n int) {
		block, dBlock := linalg.Rows(rows, first, n), linalg.Rows(dVariance, first, n)
		p.foldWeights(linalg.Rows(dMean, first, n), z, weights, block)

		e := p.fn.Evaluator(1)
		dTheta := make([]float64, len(p.theta))
		dK := blas.NewMatrix[float64](z.Rows, n, nil)
		e.Cross(dK, p.theta, z, block)
		q.Explain(dK)
		linalg.Scale(dK, -2)
		e.FoldCross(dTheta, matrix{}, dBlock, dK, p.theta, z, block)
		e.FoldDiag(dTheta, dBlock, ones(n), p.theta, block)
	})
	if err != nil {
		return nil, nil, err
	}
	unit := m.y.Unit(target)
	mean, meanErr := m.restoreGradient(dMean, x, unit)
	variance, varianceErr := m.restoreGradient(dVariance, x, unit*unit)
	err = cmp.Or(meanErr, varianceErr)
	if err == nil && m.exponential(target) {
		err = m.exponentiateGradients(ctx, mean, variance, x, target)
	}
	if err != nil {
		return nil, nil, err
	}
	return mean, variance, nil
}

// expansion returns the posterior of a target, if it has gradients and draws.
func (m *Model) expansion(target int) (model.Expansion, error) {
	if err := m.checkTarget(target); err != nil {
		return nil, err
	}
	if m.classes > 0 {
		return nil, errors.New("a draw or a gradient needs a numeric target, and this model has classes")
	}
	switch m.report.Method {
	case Exact{}.String():
		return m.parts[target].posterior.(sitePosterior), nil
	case SGPR{}.String(), SVGP{}.String():
		return m.parts[target].posterior.(pointsPosterior).expansion()
	}
	return nil, fmt.Errorf("method %s gives no draws or gradients; exact, sgpr, svgp or dgp would", m.report.Method)
}

// foldWeights adds to dx the gradient of K(x, z)·weights at each row of x.
func (p *part) foldWeights(dx, z matrix, weights []float64, x matrix) {
	dK := blas.NewMatrix[float64](z.Rows, x.Rows, nil)
	linalg.AddOuter(dK, 1, weights, ones(x.Rows))
	p.fn.Evaluator(1).FoldCross(make([]float64, len(p.theta)), matrix{}, dx, dK, p.theta, z, x)
}

// inBlocks calls visit, concurrently, on runs of n rows that together make up all.
func (m *Model) inBlocks(ctx context.Context, rows int, visit func(first, n int)) error {
	blocks := (rows + model.BlockRows - 1) / model.BlockRows
	pool.For(m.threads, blocks, func(b, _ int) {
		first := b * model.BlockRows
		if ctx.Err() == nil {
			visit(first, min(model.BlockRows, rows-first))
		}
	})
	return ctx.Err()
}

// restoreGradient takes the gradient at x of something with the given unit to the
// user's units, in place.
func (m *Model) restoreGradient(d matrix, x mat.Matrix, unit float64) (*mat.Dense, error) {
	for i := range d.Rows {
		row := d.Row(i)
		for j := range row {
			row[j] *= unit / m.x.Unit(j)
			if m.x.Constant(j) {
				row[j] = 0
			}
		}
		for _, j := range m.logs.Inputs {
			row[j] /= x.At(i, j)
		}
	}
	gradient := mat.NewDense(d.Rows, d.Cols, d.Data)
	if err := checkGradient(gradient); err != nil {
		return nil, err
	}
	return gradient, nil
}

func checkGradient(d *mat.Dense) error {
	raw := d.RawMatrix()
	for k, v := range raw.Data {
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return fmt.Errorf("the gradient overflows at row %d (counting from 0)", k/raw.Stride)
		}
	}
	return nil
}

func zerosLike(a matrix) matrix { return blas.NewMatrix[float64](a.Rows, a.Cols, nil) }
