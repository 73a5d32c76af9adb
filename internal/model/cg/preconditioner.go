package cg

import (
	"context"
	"math"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/model/cov"
	"github.com/arcgp/arcgp/internal/num/linalg"
)

// A preconditioner is P = Lᵀ·L + D, where the rows of L are the first
// steps of a Cholesky factorisation of K with pivoting. It is kept as S·(L̃ᵀ·L̃ + I)·S,
// where S is the root of D.
type preconditioner struct {
	l       cov.Matrix // L̃, rank×n
	core    cov.Matrix // the Cholesky factor of L̃·L̃ᵀ + I
	sd      []float64  // the diagonal of S
	options *blas.Options
}

// precondition builds P for the current parameters. A new pivot is the row that
// the earlier ones explain least. It stops short of the rank once what is left
// of K is small beside the noise.
func (r *Regression) precondition(ctx context.Context) (*preconditioner, error) {
	n := len(r.y)
	p := &preconditioner{sd: make([]float64, n), options: r.options}
	left := make([]float64, n)                // the diagonal of K − Lᵀ·L
	earlier := make([]float64, r.factor.Rows) // the pivot's column of L
	r.kernel.Diag(left, r.theta, r.x)
	negligible := max(1e-3*floats.Min(r.diagonal)/float64(n), 1e-13*floats.Max(left))
	for k := range r.factor.Rows {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if k == len(r.pivots) {
			late := k >= MaxAnchors && !r.settings.PivotsBy.IsZero() && time.Now().After(r.settings.PivotsBy)
			if late || floats.Max(left) <= negligible {
				break
			}
			r.pivots = append(r.pivots, floats.MaxIdx(left))
		}
		pivot := r.pivots[k]
		row := r.factor.Row(k)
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
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	rank := len(r.pivots)
	p.l = linalg.Rows(r.factor, 0, rank)
	p.core = blas.NewMatrix[float64](rank, rank, nil)
	for i, v := range r.diagonal {
		p.sd[i] = math.Sqrt(v)
	}
	p.divide(p.l)
	linalg.Syrk(blas.NoTrans, 1, p.l, 0, linalg.Lower(p.core), r.options)
	linalg.AddDiagonal(p.core, 1)
	return p, linalg.Cholesky(p.core, r.options)
}

// divide multiplies the rows of v by S⁻¹.
func (p *preconditioner) divide(v cov.Matrix) {
	for k := range v.Rows {
		floats.Div(v.Row(k), p.sd)
	}
}

// solve sets the rows of dst to P⁻¹ times those of v, by Woodbury's identity.
func (p *preconditioner) solve(dst, v cov.Matrix) {
	linalg.Copy(dst, v)
	p.divide(dst)
	inner := blas.NewMatrix[float64](p.l.Rows, v.Rows, nil)
	blas.Gemm(blas.NoTrans, blas.Trans, 1, p.l, dst, 0, inner, p.options)
	linalg.CholSolve(p.core, inner, p.options)
	blas.Gemm(blas.Trans, blas.NoTrans, -1, inner, p.l, 1, dst, p.options)
	p.divide(dst)
}

func (p *preconditioner) logDet() float64 {
	logDet := linalg.LogDet(p.core)
	for _, sd := range p.sd {
		logDet += 2 * math.Log(sd)
	}
	return logDet
}

// colour sets the rows of dst to probes of covariance P. Each row of signs has
// n + rank or more elements, which are uncorrelated and of variance 1.
func (p *preconditioner) colour(dst, signs cov.Matrix) {
	n := dst.Cols
	linalg.Copy(dst, linalg.Columns(signs, 0, n))
	blas.Gemm(blas.NoTrans, blas.NoTrans, 1, linalg.Columns(signs, n, p.l.Rows), p.l, 1, dst, p.options)
	for k := range dst.Rows {
		floats.Mul(dst.Row(k), p.sd)
	}
}
