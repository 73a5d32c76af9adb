package inducing

import (
	"math"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/model/cov"
	"github.com/arcgp/arcgp/internal/num/linalg"
)

// Matrix is the only kind that this package computes with.
type Matrix = blas.Matrix[float64]

// Features define the inducing variables, given a vector of parameters.
type Features interface {
	// Shape says that the variables fall into uncorrelated groups of one size.
	Shape() (groups, size int)

	// Bounds returns the range of each parameter.
	Bounds() (lo, hi []float64)

	// fixed reports whether, on training rows, Kuf does not depend on the
	// parameters and k(x, x) does not depend on x.
	fixed() bool

	covariances(threads int) covariances
}

// covariances computes Kuu (a group's lower triangle), Kuf and the diagonal of
// Kff. Each fold adds to grad, given the derivative with respect to one of them.
type covariances interface {
	gram(k Matrix, params []float64, group int)
	cross(k Matrix, params []float64, x Matrix)
	diag(k, params []float64, x Matrix)

	foldGram(grad []float64, dk Matrix, params []float64, group int)
	foldCross(grad []float64, dk Matrix, params []float64, x Matrix)
	foldDiag(grad, dk, params []float64, x Matrix)
}

// Points are the values of the process at learned locations. The parameters are
// the kernel's, and then the locations, row by row.
type Points struct {
	Kernel        *cov.Function
	Count, Inputs int

	// Nugget is the share by which the diagonal of Kuu is raised, so that
	// points may come together. The bound stays a bound.
	Nugget float64
}

// Shape returns a single group.
func (p Points) Shape() (groups, size int) { return 1, p.Count }

// Bounds returns the kernel's bounds, and none on the locations.
func (p Points) Bounds() (lo, hi []float64) {
	lo, hi = p.Kernel.Bounds()
	for range p.Count * p.Inputs {
		lo, hi = append(lo, math.Inf(-1)), append(hi, math.Inf(1))
	}
	return lo, hi
}

// Split views the parts of a vector that is laid out as the parameters are.
func (p Points) Split(params []float64) (theta []float64, z Matrix) {
	n := p.Kernel.NumParams()
	return params[:n], linalg.Shaped(params[n:], p.Count, p.Inputs)
}

func (Points) fixed() bool { return false }

func (p Points) covariances(threads int) covariances {
	return pointCovariances{p, p.Kernel.Evaluator(threads)}
}

type pointCovariances struct {
	Points
	kernel *cov.Evaluator
}

func (c pointCovariances) gram(k Matrix, params []float64, _ int) {
	theta, z := c.Split(params)
	c.kernel.Gram(k, theta, z)
	c.addNugget(k)
}

func (c pointCovariances) addNugget(k Matrix) {
	for i := range k.Rows {
		k.Data[i*k.Stride+i] *= 1 + c.Nugget
	}
}

func (c pointCovariances) cross(k Matrix, params []float64, x Matrix) {
	theta, z := c.Split(params)
	c.kernel.Cross(k, theta, z, x)
}

func (c pointCovariances) diag(k, params []float64, x Matrix) {
	theta, _ := c.Split(params)
	c.kernel.Diag(k, theta, x)
}

func (c pointCovariances) foldGram(grad []float64, dk Matrix, params []float64, _ int) {
	theta, z := c.Split(params)
	dTheta, dz := c.Split(grad)
	c.addNugget(dk)
	c.kernel.FoldGram(dTheta, dz, dk, theta, z)
}

func (c pointCovariances) foldCross(grad []float64, dk Matrix, params []float64, x Matrix) {
	theta, z := c.Split(params)
	dTheta, dz := c.Split(grad)
	c.kernel.FoldCross(dTheta, dz, Matrix{}, dk, theta, z, x)
}

func (c pointCovariances) foldDiag(grad, dk, params []float64, x Matrix) {
	theta, _ := c.Split(params)
	dTheta, _ := c.Split(grad)
	c.kernel.FoldDiag(dTheta, Matrix{}, dk, theta, x)
}

// Additive is the Fourier features of a sum of Matérn processes, one for each
// input. The parameters are each input's log variance and log length scale in
// turn. Training rows must lie inside the bases' intervals.
type Additive []FourierBasis

// Shape returns a group for each input.
func (a Additive) Shape() (groups, size int) { return len(a), a[0].Size() }

// Bounds lets an input's variance vanish, and keeps its length scale where Kuu
// is well conditioned.
func (a Additive) Bounds() (lo, hi []float64) {
	for _, b := range a {
		logWidth := math.Log(b.To - b.From)
		lo, hi = append(lo, -20, logWidth-10), append(hi, 10, logWidth+2)
	}
	return lo, hi
}

func (Additive) fixed() bool { return true }

func (a Additive) covariances(int) covariances { return &additiveCovariances{bases: a} }

type additiveCovariances struct {
	bases Additive
	byRow Matrix // one input's features, before they are transposed
}

func (c *additiveCovariances) gram(k Matrix, params []float64, group int) {
	c.bases[group].Covariance(k, params[2*group], params[2*group+1])
}

func (c *additiveCovariances) cross(k Matrix, params []float64, x Matrix) {
	_, size := c.bases.Shape()
	linalg.Resize(&c.byRow, x.Rows, size)
	for j, basis := range c.bases {
		for i := range x.Rows {
			basis.Features(c.byRow.Row(i), x.Data[i*x.Stride+j], params[2*j+1])
		}
		linalg.Transpose(linalg.View(k, j*size, 0, size, x.Rows), c.byRow)
	}
}

func (c *additiveCovariances) diag(k, params []float64, _ Matrix) {
	var variance float64
	for j := range c.bases {
		variance += math.Exp(params[2*j])
	}
	fill(k, variance)
}

func (c *additiveCovariances) foldGram(grad []float64, dk Matrix, params []float64, group int) {
	dVariance, dLength := c.bases[group].Backward(dk, params[2*group], params[2*group+1])
	grad[2*group] += dVariance
	grad[2*group+1] += dLength
}

func (*additiveCovariances) foldCross([]float64, Matrix, []float64, Matrix) {}

func (c *additiveCovariances) foldDiag(grad, dk, params []float64, _ Matrix) {
	sum := vector.Sum(dk)
	for j := range c.bases {
		grad[2*j] += sum * math.Exp(params[2*j])
	}
}
