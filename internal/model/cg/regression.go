// Package cg does GP regression with products by A = K + D alone, where the diagonal
// D holds the rows' noise variances.
//
// Conjugate gradients solve for the targets and for random probes z in one
// block. The probes' solutions estimate the trace in the gradient, and their
// coefficients the log determinant (Gardner et al., 2018). K need not be
// stored, so memory is linear in the rows.
package cg

import (
	"context"
	"math"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/model/cov"
	"github.com/arcgp/arcgp/internal/model/lik"
	"github.com/arcgp/arcgp/internal/num/linalg"
	"github.com/arcgp/arcgp/internal/num/rng"
)

// Settings say how much work and memory to spend.
type Settings struct {
	Rank       int       // of the preconditioner, at most
	Probes     int       // for Evidence
	Tolerance  float64   // on the root mean square of each residual, in units of the noise
	Iterations int       // at most
	Store      bool      // keep K, instead of computing its tiles for every product
	PivotsBy   time.Time // no pivot is added after this, unless it is zero
	Seed       uint64
	Threads    int
	Progress   func(iteration int, residual float64) // may be nil
}

// Defaults returns the settings for n rows, with the given number of bytes
// for K and for the preconditioner each.
func Defaults(n int, memory int64) Settings {
	rows := int(min(memory/8/int64(n), int64(n))) // of length n that fit
	return Settings{
		// At this rank the preconditioner costs as much as a few products.
		Rank:   min(rows, max(n/16, 100), 1000),
		Probes: 15, Tolerance: 0.03, Iterations: 1000, Store: rows == n,
	}
}

// A Regression is some training rows with the memory to work on them. It serves
// one call at a time.
type Regression struct {
	Rows lik.Rows // may be set between calls

	settings Settings
	x        cov.Matrix
	y        []float64
	kernel   *cov.Evaluator
	options  *blas.Options

	signs  cov.Matrix // from which the probes are made; fixed, so that Evidence is a function
	k      cov.Matrix // if stored
	factor cov.Matrix // room for the preconditioner
	pivots []int      // fixed as they are chosen, so that Evidence is continuous

	theta    []float64
	noise    float64
	diagonal []float64 // of D
	last     Solution
}

// A Solution is α ≈ A⁻¹·y, and how it was found.
type Solution struct {
	Alpha      []float64
	Pivots     []int
	Iterations int
	Residual   float64 // in the units of Settings.Tolerance
}

// New returns the regression of y on x with covariance fn.
func New(fn *cov.Function, x cov.Matrix, y []float64, s Settings) *Regression {
	n := len(y)
	r := &Regression{
		settings: s, x: x, y: y, kernel: fn.Evaluator(s.Threads), options: &blas.Options{Threads: s.Threads},
		signs: blas.NewMatrix[float64](s.Probes, n+s.Rank, nil), factor: blas.NewMatrix[float64](s.Rank, n, nil),
	}
	random := rng.New(rng.Key(s.Seed))
	for i := range r.signs.Data {
		r.signs.Data[i] = float64(2*random.IntN(2) - 1)
	}
	if s.Store {
		r.k = blas.NewMatrix[float64](n, n, nil)
	}
	return r
}

// set takes the kernel's parameters, followed by the log of the noise variance.
func (r *Regression) set(ctx context.Context, params []float64) (*preconditioner, error) {
	last := len(params) - 1
	r.theta = params[:last]
	r.noise = math.Exp(params[last])
	r.diagonal = Variances(r.Rows, len(r.y), r.noise)
	r.kernel.Watch(ctx)
	if r.settings.Store {
		r.kernel.Cross(r.k, r.theta, r.x, r.x)
	}
	return r.precondition(ctx)
}

func (r *Regression) kernelRow(dst []float64, i int) {
	if r.settings.Store {
		copy(dst, r.k.Row(i))
	} else {
		r.kernel.Cross(linalg.Shaped(dst, 1, len(dst)), r.theta, linalg.Rows(r.x, i, 1), r.x)
	}
}

// multiply is the operator A.
func (r *Regression) multiply(dst, v cov.Matrix) {
	if r.settings.Store {
		// With K on the left, it is read in place and never packed.
		product := blas.NewMatrix[float64](v.Cols, v.Rows, nil)
		blas.Gemm(blas.NoTrans, blas.Trans, 1, r.k, v, 0, product, r.options)
		linalg.Transpose(dst, product)
	} else {
		r.kernel.Multiply(dst, r.theta, r.x, v)
	}
	for k := range v.Rows {
		row := dst.Row(k)
		for i, e := range v.Row(k) {
			row[i] += r.diagonal[i] * e
		}
	}
}

// Variances returns the diagonal of D for n rows, given the learned noise variance.
func Variances(rows lik.Rows, n int, noise float64) []float64 {
	variances := make([]float64, n)
	for i := range variances {
		variances[i] = rows.Variance(i, noise)
	}
	return variances
}

// Evidence estimates log N(y; 0, A), and overwrites grad with an estimate of
// its gradient. The params are those of the kernel, and then the log of the
// noise variance.
func (r *Regression) Evidence(ctx context.Context, grad, params []float64) (float64, error) {
	p, err := r.set(ctx, params)
	if err != nil {
		return 0, err
	}
	n, probes := len(r.y), r.signs.Rows
	b := blas.NewMatrix[float64](1+probes, n, nil)
	copy(b.Data, r.y)
	p.colour(linalg.Rows(b, 1, probes), r.signs)
	s := newBlock(r.multiply, p.solve, b)
	whitened := linalg.Clone(s.z)
	// Since A exceeds P, rᵀ·P⁻¹·r bounds the error of a row's quadratic form.
	residual := func() float64 { return math.Sqrt(floats.Max(s.rz) / float64(n)) }
	if err := s.run(ctx, r.settings, residual); err != nil {
		return 0, err
	}
	alpha := s.x.Row(0)
	r.last = Solution{alpha, r.pivots, s.iterations, residual()}

	logDet := p.logDet()
	for i := 1; i <= probes; i++ {
		logDet += s.start[i] * s.lanczos[i].log() / float64(probes)
	}
	// The gradient with respect to A is (α·αᵀ − A⁻¹)/2, and the mean of
	// A⁻¹·z·zᵀ·P⁻¹ over the probes stands in for A⁻¹.
	floats.Scale(-0.5/float64(probes), whitened.Data)
	floats.ScaleTo(whitened.Row(0), 0.5, alpha)
	clear(grad)
	r.kernel.FoldOuter(grad[:len(r.theta)], s.x, whitened, r.theta, r.x)
	surplus, dNoise := r.Rows.Surplus(r.noise)
	for k, v := range s.x.Data {
		dNoise += r.noise / r.Rows.WeightOf(k%n) * v * whitened.Data[k]
	}
	grad[len(r.theta)] = dNoise
	return surplus - (floats.Dot(r.y, alpha)+logDet+float64(n)*lik.LogTwoPi)/2, ctx.Err()
}

// Last returns the solution of the last call to Evidence, with the worst
// residual of its block.
func (r *Regression) Last() Solution { return r.last }

// Solve returns α for the given params. If ctx ends, it returns ctx's error
// with the iterate so far, if there is one.
func (r *Regression) Solve(ctx context.Context, params []float64) (Solution, error) {
	p, err := r.set(ctx, params)
	if err != nil {
		return Solution{}, err
	}
	s := newBlock(r.multiply, p.solve, linalg.Shaped(r.y, 1, len(r.y)))
	residual := func() float64 {
		var squares float64
		for i, v := range s.r.Row(0) {
			squares += v * v / r.diagonal[i]
		}
		return math.Sqrt(squares / float64(len(r.y)))
	}
	err = s.run(ctx, r.settings, residual)
	if err == nil {
		// The recurrence for the residual drifts, so the verdict needs a new one.
		r.multiply(s.ap, s.x)
		if ctx.Err() == nil {
			floats.SubTo(s.r.Data, r.y, s.ap.Data)
		}
	}
	return Solution{s.x.Data, r.pivots, s.iterations, residual()}, err
}
