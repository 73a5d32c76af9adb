package cg

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/model/cov"
	"github.com/arcgp/arcgp/internal/num/linalg"
)

// A preconditioner is P = Lᵀ·L + noise·I, where the rows of L are the first
// steps of a Cholesky factorisation of K with pivoting.
type preconditioner struct {
	l       cov.Matrix // rank×n
	core    cov.Matrix // the Cholesky factor of L·Lᵀ + noise·I
	noise   float64
	options *blas.Options
}

// precondition builds P for the current parameters. A new pivot is the row that
// the earlier ones explain least. It stops short of the rank once what is left
// of K is small beside the noise.
func (r *Regression) precondition(ctx context.Context) (*preconditioner, error) {
	n := len(r.y)
	p := &preconditioner{noise: r.noise, options: r.options}
	left, earlier := make([]float64, n), make([]float64, r.factor.Rows)
	r.kernel.Diag(left, r.theta, r.x)
	negligible := max(1e-3*r.noise/float64(n), 1e-13*floats.Max(left))
	for k := range r.factor.Rows {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if k == len(r.pivots) {
			if floats.Max(left) <= negligible {
				break
			}
			r.pivots = append(r.pivots, floats.MaxIdx(left))
		}
		pivot, row := r.pivots[k], r.factor.Row(k)
		if left[pivot] <= negligible {
			clear(row)
			continue
		}
		scale := 1 / math.Sqrt(left[pivot])
		r.kernelRow(row, pivot)
		for j := range k {
			earlier[j] = r.factor.Data[j*n+pivot]
		}
		linalg.Gemv(blas.Trans, -scale, linalg.Rows(r.factor, 0, k), earlier[:k], scale, row, r.options)
		for i, v := range row {
			left[i] -= v * v
		}
		left[pivot] = 0
	}
	rank := len(r.pivots)
	p.l, p.core = linalg.Rows(r.factor, 0, rank), blas.NewMatrix[float64](rank, rank, nil)
	linalg.Syrk(blas.NoTrans, 1, p.l, 0, linalg.Lower(p.core), r.options)
	linalg.AddDiagonal(p.core, r.noise)
	return p, linalg.Cholesky(p.core, r.options)
}

// solve sets the rows of dst to P⁻¹ times those of v, by Woodbury's identity.
func (p *preconditioner) solve(dst, v cov.Matrix) {
	inner := blas.NewMatrix[float64](p.l.Rows, v.Rows, nil)
	blas.Gemm(blas.NoTrans, blas.Trans, 1, p.l, v, 0, inner, p.options)
	linalg.CholSolve(p.core, inner, p.options)
	linalg.Copy(dst, v)
	blas.Gemm(blas.Trans, blas.NoTrans, -1/p.noise, inner, p.l, 1/p.noise, dst, p.options)
}

func (p *preconditioner) logDet() float64 {
	return linalg.LogDet(p.core) + float64(p.l.Cols-p.l.Rows)*math.Log(p.noise)
}

// colour sets the rows of dst to probes of covariance P. Each row of signs has
// n + rank or more elements, which are uncorrelated and of variance 1.
func (p *preconditioner) colour(dst, signs cov.Matrix) {
	n := dst.Cols
	linalg.Copy(dst, linalg.Columns(signs, 0, n))
	blas.Gemm(blas.NoTrans, blas.NoTrans, 1, linalg.Columns(signs, n, p.l.Rows), p.l, math.Sqrt(p.noise), dst, p.options)
}
