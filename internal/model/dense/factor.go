package dense

import (
	"context"
	"math"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/model/cov"
	"github.com/arcgp/arcgp/internal/num/linalg"
)

// A factor represents R without inverting K or W. Precisions may be zero or,
// as under a heavy-tailed likelihood, negative.
//
// Put the rows with negative precision last, and let S = |W|^½ and J = sign W.
// Then R = S·(J + S·K·S)⁻¹·S, and J + S·K·S = L·J·Lᵀ for a lower triangular L
// exactly when the posterior covariance is positive definite.
type factor struct {
	order    []int     // the training row at each position
	root     []float64 // S, by position
	positive int       // the number of positions with J = 1
	l        cov.Matrix
}

// newFactor returns room for a factor of n rows.
func newFactor(n int) *factor {
	return &factor{order: make([]int, n), root: make([]float64, n), l: blas.NewMatrix[float64](n, n, nil)}
}

// priorFactor returns the factor of n sites without precision, for which R is 0.
func priorFactor(n int) *factor {
	f := newFactor(n)
	f.positive = n
	for i := range f.order {
		f.order[i] = i
	}
	linalg.Identity(f.l)
	return f
}

// set factorises for the covariance k, of which it reads the lower triangle,
// and the precisions w. It fails if they give no proper Gaussian.
func (f *factor) set(ctx context.Context, k cov.Matrix, w []float64, o *blas.Options) error {
	n := len(w)
	f.positive = 0
	last := n
	for i, v := range w {
		if v < 0 {
			last--
			f.order[last] = i
		} else {
			f.order[f.positive] = i
			f.positive++
		}
	}
	for a, i := range f.order {
		if a%panelOrder == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		f.root[a] = math.Sqrt(math.Abs(w[i]))
		row := f.l.Row(a)
		for b, j := range f.order[:a+1] {
			row[b] = f.root[a] * f.root[b] * k.Data[max(i, j)*k.Stride+min(i, j)]
		}
	}
	p := f.positive
	head := linalg.View(f.l, 0, 0, p, p)
	side := linalg.View(f.l, p, 0, n-p, p)
	tail := linalg.View(f.l, p, p, n-p, n-p)
	linalg.AddDiagonal(head, 1)
	if err := cholesky(ctx, head, o); err != nil || p == n {
		return err
	}
	linalg.Trsm(linalg.Right, blas.Trans, 1, linalg.Lower(head), side, o)
	linalg.Syrk(blas.NoTrans, 1, side, -1, linalg.Lower(tail), o)
	linalg.AddDiagonal(tail, 1)
	return cholesky(ctx, tail, o)
}

// logDet returns log |I + K·W|.
func (f *factor) logDet() float64 { return linalg.LogDet(f.l) }

func (f *factor) sign(position int) float64 {
	if position < f.positive {
		return 1
	}
	return -1
}

// whiten sets v to L⁻¹·S·b, so that bᵀ·R·b = vᵀ·J·v.
func (f *factor) whiten(v, b cov.Matrix, o *blas.Options) {
	f.weigh(v, b)
	linalg.Trsm(linalg.Left, blas.NoTrans, 1, linalg.Lower(f.l), v, o)
}

// weigh sets v to S·b, by position.
func (f *factor) weigh(v, b cov.Matrix) {
	for a, i := range f.order {
		row := v.Row(a)
		for j, e := range b.Row(i) {
			row[j] = f.root[a] * e
		}
	}
}

// subtractSquares takes vᵀ·J·v from the variance of each column v of whitened.
func (f *factor) subtractSquares(variance []float64, whitened cov.Matrix) {
	for a := range f.order {
		sign := f.sign(a)
		for j, v := range whitened.Row(a) {
			variance[j] -= sign * v * v
		}
	}
}

// solve returns (I + W·K)⁻¹·b. Given the sites' shifts W·μ, that is α.
// k holds both triangles.
func (f *factor) solve(k cov.Matrix, b []float64, o *blas.Options) []float64 {
	// The result is both b − R·K·b, which cancels where a site is strong, and
	// R·W⁻¹·b, which overflows where it is weak. Each row takes the safe form.
	n := len(b)
	x, strong, v := make([]float64, n), make([]float64, n), make([]float64, n)
	for a, i := range f.order {
		w := f.root[a] * f.root[a]
		if w*k.Data[i*k.Stride+i] > 1 {
			strong[i] = f.sign(a) * b[i] / w
		} else {
			x[i] = b[i]
		}
	}
	linalg.Gemv(blas.NoTrans, -1, k, x, 1, strong, o)
	f.whiten(linalg.Column(v), linalg.Column(strong), o)
	for a := f.positive; a < n; a++ {
		v[a] = -v[a]
	}
	linalg.Trsm(linalg.Left, blas.Trans, 1, linalg.Lower(f.l), linalg.Column(v), o)
	for a, i := range f.order {
		x[i] += f.root[a] * v[a]
	}
	return x
}

// gradient sets the lower triangle of dK to (α·αᵀ − R)/2, the gradient of the
// log evidence with respect to K while the sites stay fixed. It destroys f.
func (f *factor) gradient(ctx context.Context, dK cov.Matrix, alpha []float64, o *blas.Options) error {
	// L⁻ᵀ·J·L⁻¹ is L⁻ᵀ·L⁻¹, less twice the part from the last rows of L⁻¹.
	n, p := len(alpha), f.positive
	last := linalg.Rows(dK, 0, n-p)
	linalg.Scale(last, 0)
	linalg.Identity(linalg.Columns(last, p, n-p))
	linalg.Trsm(linalg.Right, blas.NoTrans, 1, linalg.Lower(f.l), last, o)
	if err := cholInverse(ctx, f.l, o); err != nil {
		return err
	}
	linalg.Syrk(blas.Trans, -2, last, 1, linalg.Lower(f.l), o)
	for a, i := range f.order {
		row := f.l.Row(a)
		for b, j := range f.order[:a+1] {
			dK.Data[max(i, j)*dK.Stride+min(i, j)] = (alpha[i]*alpha[j] - f.root[a]*f.root[b]*row[b]) / 2
		}
	}
	return nil
}
