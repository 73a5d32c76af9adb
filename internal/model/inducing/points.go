package inducing

import (
	"math"

	"github.com/arcgp/arcgp/internal/model/cov"
	"github.com/arcgp/arcgp/internal/num/linalg"
)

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
