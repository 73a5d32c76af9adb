package dense

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/model/cov"
	"github.com/arcgp/arcgp/internal/model/lik"
	"github.com/arcgp/arcgp/internal/num/linalg"
)

// A Method is a way to choose the sites.
type Method int

// The methods. All need a lik.Scalar. EP needs a log-concave lik.Tilter, and gives
// no gradient for its parameters.
const (
	Laplace Method = iota
	EP
	VI
)

// maxIterations bounds the factorisations of one evaluation.
const maxIterations = 300

// An Inference is some training rows with the memory to work on them: three
// n×n matrices. It serves one call at a time.
type Inference struct {
	// Rows may be set between calls. Laplace and VI take their weights, and no
	// method takes known noise.
	Rows lik.Rows

	// tolerance ends the iteration once a full step would move every marginal
	// by less than this share of its standard deviation.
	tolerance float64

	method  Method
	x       cov.Matrix
	y       []float64
	kernel  *cov.Evaluator
	options *blas.Options

	likelihood lik.Scalar
	k, scratch cov.Matrix
	factor     *factor

	// The latest result, from which the next evaluation starts.
	sites          Sites
	mean, variance []float64
	converged      bool
	solved         bool // there has been an iteration
}

// NewInference returns the inference for targets y at the rows x, with covariance fn.
func NewInference(m Method, fn *cov.Function, family *lik.Family, x cov.Matrix, y []float64, threads int) *Inference {
	n := len(y)
	return &Inference{
		tolerance:  1e-5,
		method:     m,
		x:          x,
		y:          y,
		kernel:     fn.Evaluator(threads),
		options:    &blas.Options{Threads: threads},
		likelihood: family.New(family.Initial()).(lik.Scalar),
		k:          blas.NewMatrix[float64](n, n, nil),
		scratch:    blas.NewMatrix[float64](n, n, nil),
		factor:     newFactor(n),
		sites:      Sites{Alpha: make([]float64, n), Precision: make([]float64, n)},
		mean:       make([]float64, n),
	}
}

// Evidence returns the method's approximation of the log marginal likelihood,
// and overwrites grad with its gradient. The params are those of the kernel and
// then those of the likelihood. If ctx ends, the sites are those of the latest iteration.
func (in *Inference) Evidence(ctx context.Context, grad, params []float64) (value float64, err error) {
	split := len(params) - in.likelihood.Family().NumParams()
	in.likelihood.Set(params[split:])
	long := interruptible(ctx, in.x)
	in.kernel.Watch(long)
	in.kernel.Gram(in.k, params[:split], in.x)
	if err := long.Err(); err != nil {
		return 0, err
	}
	linalg.Symmetrize(in.k)
	clear(grad)

	// Each method leaves the gradient with respect to K in scratch.
	if in.method == Laplace {
		value, err = in.laplace(ctx, grad[split:])
	} else {
		value, err = in.fixedPoint(ctx, grad[split:])
	}
	if err != nil {
		return 0, err
	}
	in.kernel.FoldGram(grad[:split], cov.Matrix{}, in.scratch, params[:split], in.x)
	return value, long.Err()
}

// Converged reports whether the last evaluation met the tolerance.
func (in *Inference) Converged() bool { return in.converged }

// Sites returns the posterior that the last evaluation found. They are empty if
// there has been no iteration.
func (in *Inference) Sites() Sites {
	if !in.solved {
		return Sites{}
	}
	return Sites{Alpha: slices.Clone(in.sites.Alpha), Precision: slices.Clone(in.sites.Precision)}
}

// settle makes an iterate the latest result.
func (in *Inference) settle(s Sites, mean, variance []float64) {
	in.sites, in.mean, in.variance = s, mean, variance
	in.solved = true
}

// factorise sets the factor for the precisions w.
func (in *Inference) factorise(ctx context.Context, w []float64) error {
	return in.factor.set(interruptible(ctx, in.x), in.k, w, in.options)
}

// timesK returns K·v.
func (in *Inference) timesK(v []float64) []float64 {
	product := make([]float64, len(v))
	linalg.Gemv(blas.NoTrans, 1, in.k, v, 0, product, in.options)
	return product
}

// marginalVariances returns those of the training rows under the factor.
func (in *Inference) marginalVariances(ctx context.Context) ([]float64, error) {
	variance := make([]float64, len(in.y))
	for i := range variance {
		variance[i] = in.k.Data[i*in.k.Stride+i]
	}
	in.factor.weigh(in.scratch, in.k)
	if err := forwardSolve(ctx, in.factor.l, in.scratch, in.options); err != nil {
		return nil, err
	}
	in.factor.subtractSquares(variance, in.scratch)
	for i, v := range variance {
		variance[i] = max(v, 0)
	}
	return variance, nil
}

// shifts returns those of the sites with precisions w that keep the latest mean.
func (in *Inference) shifts(w []float64) []float64 {
	shift := floats.MulTo(make([]float64, len(w)), w, in.mean)
	floats.Add(shift, in.sites.Alpha)
	return shift
}

func positivePart(w []float64) []float64 {
	clipped := make([]float64, len(w))
	for i, v := range w {
		clipped[i] = max(v, 0)
	}
	return clipped
}
