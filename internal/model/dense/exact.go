package dense

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/model/cov"
	"github.com/arcgp/arcgp/internal/model/lik"
	"github.com/arcgp/arcgp/internal/num/linalg"
)

// A Regression is some training rows with the memory to work on them: two n×n
// matrices. It serves one call at a time.
type Regression struct {
	Rows lik.Rows // may be set between calls

	x       cov.Matrix
	y       []float64
	kernel  *cov.Evaluator
	options *blas.Options

	a, l          cov.Matrix // A = K + noise, and its factor or inverse
	alpha         []float64  // A⁻¹·y
	noise, jitter float64
	solved        bool // alpha is that of the latest call
}

// NewRegression returns the regression of y on x with covariance fn.
func NewRegression(fn *cov.Function, x cov.Matrix, y []float64, threads int) *Regression {
	n := len(y)
	return &Regression{
		x:       x,
		y:       y,
		kernel:  fn.Evaluator(threads),
		options: &blas.Options{Threads: threads},
		a:       blas.NewMatrix[float64](n, n, nil),
		l:       blas.NewMatrix[float64](n, n, nil),
		alpha:   make([]float64, n),
	}
}

// Evidence returns log N(y; 0, A). The params are those of the kernel, and then
// the log of the noise variance. Unless grad is nil, it gets the gradient.
func (r *Regression) Evidence(ctx context.Context, grad, params []float64) (value float64, err error) {
	last := len(params) - 1
	theta := params[:last]
	r.noise = math.Exp(params[last])
	r.solved = false
	long := interruptible(ctx, r.x)
	r.kernel.Watch(long)
	r.kernel.Gram(r.a, theta, r.x)
	if err := long.Err(); err != nil {
		return 0, err
	}
	for i := range r.y {
		r.a.Row(i)[i] += r.Rows.Variance(i, r.noise)
	}
	r.jitter, err = choleskyJitter(long, r.l, r.a, r.options)
	if err != nil {
		return 0, err
	}
	copy(r.alpha, r.y)
	linalg.CholSolve(r.l, linalg.Column(r.alpha), r.options)
	r.solved = true
	value = -(floats.Dot(r.y, r.alpha) + linalg.LogDet(r.l) + float64(len(r.y))*lik.LogTwoPi) / 2
	surplus, dSurplus := r.Rows.Surplus(r.noise)
	value += surplus
	if err := ctx.Err(); err != nil || grad == nil {
		return value, err
	}

	// The gradient with respect to A is (α·αᵀ − A⁻¹)/2.
	if err := cholInverse(long, r.l, r.options); err != nil {
		return 0, err
	}
	clear(grad)
	grad[last] = dSurplus
	for i, a := range r.alpha {
		row := r.l.Row(i)[:i+1]
		for j, v := range row {
			row[j] = (a*r.alpha[j] - v) / 2
		}
		grad[last] += r.noise / r.Rows.WeightOf(i) * row[i]
	}
	r.kernel.FoldGram(grad[:last], cov.Matrix{}, r.l, theta, r.x)
	return value, long.Err()
}

// Jitter returns what the last call to Evidence added to the diagonal of A.
func (r *Regression) Jitter() float64 { return r.jitter }

// Sites returns a copy of the posterior that the last call to Evidence found. They are
// empty if it did not get that far.
func (r *Regression) Sites() Sites {
	if !r.solved {
		return Sites{}
	}
	precision := make([]float64, len(r.y))
	for i := range precision {
		precision[i] = 1 / (r.Rows.Variance(i, r.noise) + r.jitter)
	}
	return Sites{Alpha: slices.Clone(r.alpha), Precision: precision}
}
