package dense

import (
	"context"
	"fmt"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/model/cov"
	"github.com/arcgp/arcgp/internal/num/linalg"
	"github.com/arcgp/arcgp/internal/num/pool"
)

// Sites are what inference leaves behind, one value of each for a training row.
type Sites struct {
	Alpha     []float64 // the posterior mean is K·Alpha
	Precision []float64 // the diagonal of W
}

// A Posterior predicts from sites. It never changes, and is safe for
// concurrent use.
type Posterior struct {
	Sites
	Theta  []float64
	X      cov.Matrix
	Jitter float64 // what the diagonal of K needed for the factorisation

	fn      *cov.Function
	factor  func() *factor
	scratch pool.Free[latentScratch]
}

// NewPosterior returns the posterior of the sites s at the rows x, under the
// covariance fn with parameters theta. It keeps its arguments.
func NewPosterior(fn *cov.Function, theta []float64, x cov.Matrix, s Sites, threads int) (*Posterior, error) {
	return NewPosteriorBy(context.Background(), fn, theta, x, s, threads)
}

// NewPosteriorBy is like NewPosterior. If ctx ends during a long factorisation, it
// leaves that for the posterior's first use.
func NewPosteriorBy(ctx context.Context, fn *cov.Function, theta []float64, x cov.Matrix, s Sites, threads int) (*Posterior, error) {
	p := &Posterior{Sites: s, Theta: theta, X: x, fn: fn}
	ctx = interruptible(ctx, x)
	f, jitter, err := p.factorise(ctx, threads)
	switch {
	case err == nil:
		p.Jitter = jitter
		p.factor = func() *factor { return f }
	case ctx.Err() != nil:
		p.factor = sync.OnceValue(func() *factor { return p.factoriseLate(threads) })
	default:
		return nil, fmt.Errorf("the posterior covariance: %w", err)
	}
	return p, nil
}

// factoriseLate has nobody to report to. Should it fail, the variances are the prior's.
func (p *Posterior) factoriseLate(threads int) *factor {
	f, _, err := p.factorise(context.Background(), threads)
	if err != nil {
		return priorFactor(p.X.Rows)
	}
	return f
}

func (p *Posterior) factorise(ctx context.Context, threads int) (f *factor, jitter float64, err error) {
	if err := ctx.Err(); err != nil {
		return nil, 0, err
	}
	n := p.X.Rows
	e := p.fn.Evaluator(threads)
	o := &blas.Options{Threads: threads}
	k := blas.NewMatrix[float64](n, n, nil)
	diagonal := make([]float64, n)
	e.Watch(ctx)
	e.Gram(k, p.Theta, p.X)
	e.Diag(diagonal, p.Theta, p.X)
	// These sites were factorised once, but another CPU rounds otherwise.
	f = newFactor(n)
	err = f.set(ctx, k, p.Precision, o)
	for share := 1e-12; err != nil && share < 1e-5; share *= 100 {
		linalg.AddDiagonal(k, share*floats.Max(diagonal)-jitter)
		jitter = share * floats.Max(diagonal)
		err = f.set(ctx, k, p.Precision, o)
	}
	return f, jitter, err
}

// latentScratch is the memory of one call of Latent.
type latentScratch struct {
	kernel          *cov.Evaluator
	cross, whitened cov.Matrix // a row for each training row
}

var oneThread = &blas.Options{Threads: 1}

// Latent sets the one column of mean and variance for the rows x.
func (p *Posterior) Latent(mean, variance, x cov.Matrix) {
	s := p.scratch.Get()
	defer p.scratch.Put(s)
	if s.kernel == nil {
		s.kernel = p.fn.Evaluator(1)
	}
	linalg.Resize(&s.cross, p.X.Rows, x.Rows)
	s.kernel.Cross(s.cross, p.Theta, p.X, x)
	linalg.Gemv(blas.Trans, 1, s.cross, p.Alpha, 0, mean.Data, oneThread)

	f := p.factor()
	linalg.Resize(&s.whitened, p.X.Rows, x.Rows)
	f.whiten(s.whitened, s.cross, oneThread)
	s.kernel.Diag(variance.Data, p.Theta, x)
	f.subtractSquares(variance.Data, s.whitened)
}

// Joint returns the mean and the covariance matrix of the latent values at x.
func (p *Posterior) Joint(x cov.Matrix, threads int) (mean []float64, covariance cov.Matrix) {
	e := p.fn.Evaluator(threads)
	o := &blas.Options{Threads: threads}
	n := p.X.Rows
	m := x.Rows
	positive := p.factor().positive
	cross, v := blas.NewMatrix[float64](n, m, nil), blas.NewMatrix[float64](n, m, nil)
	mean = make([]float64, m)
	covariance = blas.NewMatrix[float64](m, m, nil)
	e.Cross(cross, p.Theta, p.X, x)
	linalg.Gemv(blas.Trans, 1, cross, p.Alpha, 0, mean, o)
	p.factor().whiten(v, cross, o)
	e.Gram(covariance, p.Theta, x)
	linalg.Syrk(blas.Trans, -1, linalg.Rows(v, 0, positive), 1, linalg.Lower(covariance), o)
	linalg.Syrk(blas.Trans, 1, linalg.Rows(v, positive, n-positive), 1, linalg.Lower(covariance), o)
	linalg.Symmetrize(covariance)
	for i := range m {
		covariance.Data[i*m+i] = max(covariance.Data[i*m+i], 0)
	}
	return mean, covariance
}
