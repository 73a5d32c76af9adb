package gp

import (
	"context"
	"errors"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/num/linalg"
	"github.com/arcgp/arcgp/internal/num/rng"
	"github.com/arcgp/arcgp/internal/sys/memlimit"
)

// Covariance returns the posterior covariance, without noise, between the rows
// of x for the given target column, counted from 0. It is in the target's
// units, or for classes in those of the latent function.
//
// It needs a model fitted by Exact, Laplace, EP or VI.
func (m *Model) Covariance(ctx context.Context, x mat.Matrix, target int) (*mat.SymDense, error) {
	mean, c, err := m.joint(ctx, x, target, 0)
	if err != nil {
		return nil, err
	}
	if m.classes == 0 {
		m.restoreCovariance(c, mean, target)
	}
	return mat.NewSymDense(c.Rows, c.Data), nil
}

// DrawAt draws n functions from the posterior, without noise, and returns their
// values at the rows of x, one function to a column. Its units and needs are
// those of [Model.Covariance].
func (m *Model) DrawAt(ctx context.Context, x mat.Matrix, target, n int, seed uint64) (*mat.Dense, error) {
	if n < 1 {
		return nil, fmt.Errorf("cannot draw %d functions", n)
	}
	mean, c, err := m.joint(ctx, x, target, n)
	if err != nil {
		return nil, err
	}
	o := &blas.Options{Threads: m.threads}
	root := blas.NewMatrix[float64](c.Rows, c.Rows, nil)
	// Where the posterior is all but certain, c is mostly rounding error, and
	// its own diagonal is no scale for the jitter.
	linalg.AddDiagonal(c, 1e-9)
	if _, err := linalg.CholeskyJitter(root, c, o); err != nil {
		return nil, fmt.Errorf("the posterior covariance: %w", err)
	}
	draws := blas.NewMatrix[float64](c.Rows, n, nil)
	rng.Normal(draws.Data, rng.Key(seed, uint64(target)))
	linalg.Trmm(linalg.Left, blas.NoTrans, 1, linalg.Lower(root), draws, o)
	for i, v := range draws.Data {
		draws.Data[i] = v + mean[i/n]
		if m.classes == 0 {
			draws.Data[i] = m.value(target, draws.Data[i])
		}
	}
	return mat.NewDense(c.Rows, n, draws.Data), nil
}

// joint returns the standardised moments at x, if they fit in memory beside
// the given number of draws.
func (m *Model) joint(ctx context.Context, x mat.Matrix, target, draws int) (mean []float64, covariance matrix, err error) {
	if err := m.checkTarget(target); err != nil {
		return nil, matrix{}, err
	}
	q, ok := m.parts[target].posterior.(sitePosterior)
	if !ok {
		return nil, matrix{}, fmt.Errorf("method %s gives no joint posterior; exact, laplace, ep or vi would", m.report.Method)
	}
	z, err := m.predictor().Standardise(x)
	if err != nil {
		return nil, matrix{}, err
	}
	need := 8 * float64(z.Rows) * (2*float64(z.Rows+m.rows) + float64(draws))
	if err := errors.Join(ctx.Err(), fitsIn(memlimit.Default(), need, z.Rows)); err != nil {
		return nil, matrix{}, err
	}
	mean, covariance = q.Joint(z, m.threads)
	return mean, covariance, nil
}
