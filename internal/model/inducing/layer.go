package inducing

import (
	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/num/linalg"
)

// Moments are means and variances, or the derivatives with respect to them, with
// a row for each function and a column for each data row.
type Moments struct{ Mean, Variance Matrix }

// Resize calls [linalg.Resize] on both matrices.
func (m *Moments) Resize(functions, rows int) {
	linalg.Resize(&m.Mean, functions, rows)
	linalg.Resize(&m.Variance, functions, rows)
}

// Floor lifts the variances that rounding has left at or below zero.
func (m *Moments) Floor() {
	for i, v := range m.Variance.Data {
		m.Variance.Data[i] = max(v, 1e-12)
	}
}

// A Layer computes the marginals of functions that share a Prior, and their gradients.
type Layer struct {
	*Prior

	// forwardOnly is set by those who will not call Backward, to save memory.
	forwardOnly bool

	x, a   Matrix
	spread []Matrix // (Σ − I)·A for each function
	diag   Matrix
	work   Matrix // shaped like a
	w      Matrix
}

// Forward resizes out and fills it with the marginals under q at the rows of x.
// Rounding may leave a variance a little below zero.
func (l *Layer) Forward(out *Moments, q Gaussians, x Matrix) {
	l.x = x
	l.Project(&l.a, x)
	linalg.Resize(&l.diag, 1, x.Rows)
	l.cov.diag(l.diag.Data, l.params, x)

	out.Resize(len(q.Excess), x.Rows)
	blas.Gemm(blas.NoTrans, blas.NoTrans, 1, q.Mean, l.a, 0, out.Mean, l.options)
	for len(l.spread) < len(q.Excess) {
		l.spread = append(l.spread, Matrix{})
	}
	for f, excess := range q.Excess {
		spread := &l.spread[f]
		if l.forwardOnly {
			spread = &l.work
		}
		linalg.Resize(spread, l.a.Rows, x.Rows)
		blas.Gemm(blas.NoTrans, blas.NoTrans, 1, excess, l.a, 0, *spread, l.options)
		variance := out.Variance.Row(f)
		copy(variance, l.diag.Data)
		for i := range l.a.Rows {
			vector.MulAdd(variance, l.a.Row(i), spread.Row(i))
		}
	}
}

// Backward is the reverse of the last Forward. It adds to grad the derivative
// with respect to the features' parameters, with q held still.
func (l *Layer) Backward(grad []float64, q Gaussians, d Moments) {
	// dA = μ·dMean + 2(Σ − I)·A·diag(dVariance), summed over the functions.
	linalg.Resize(&l.work, l.a.Rows, l.a.Cols)
	dA := l.work
	twice := l.diag.Data // a function's dVariance, doubled
	blas.Gemm(blas.Trans, blas.NoTrans, 1, q.Mean, d.Mean, 0, dA, l.options)
	for f := range q.Excess {
		vector.Scale(twice, d.Variance.Row(f), 2)
		for i := range dA.Rows {
			vector.MulAdd(dA.Row(i), l.spread[f].Row(i), twice)
		}
	}

	linalg.Resize(&l.w, l.Root.Rows, l.Root.Cols)
	for g := range l.groups() {
		linalg.Gemmt(blas.NoTrans, blas.Trans, 1, l.group(dA, g), l.group(l.a, g), 0, linalg.Lower(l.group(l.w, g)), l.options)
	}
	l.FoldRoot(grad, l.w)
	if !l.features.fixed() {
		l.Solve(blas.Trans, dA)
		l.cov.foldCross(grad, dA, l.params, l.x)
	}

	dDiag := l.diag.Data
	clear(dDiag)
	for f := range q.Excess {
		vector.Axpy(dDiag, d.Variance.Row(f), 1)
	}
	l.cov.foldDiag(grad, dDiag, l.params, l.x)
}

// BackwardQ sets dq to the derivative with respect to the last Forward's q. It
// fills only the lower triangles.
func (l *Layer) BackwardQ(dq Gaussians, d Moments) {
	blas.Gemm(blas.NoTrans, blas.Trans, 1, d.Mean, l.a, 0, dq.Mean, l.options)
	linalg.Resize(&l.work, l.a.Rows, l.a.Cols)
	for f, dExcess := range dq.Excess {
		for i := range l.a.Rows {
			vector.Mul(l.work.Row(i), l.a.Row(i), d.Variance.Row(f))
		}
		linalg.Gemmt(blas.NoTrans, blas.Trans, 1, l.work, l.a, 0, linalg.Lower(dExcess), l.options)
	}
}
