package dgpep

import (
	"fmt"
	"math"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/num/linalg"
	"github.com/arcgp/arcgp/svi"
)

var errImproper = fmt.Errorf("%w: the tied factor no longer gives a distribution; a smaller learning rate may help", svi.ErrDiverged)

// A cavity is N(μ, Σ) over one output's whitened inducing variables: the prior
// times n − 1 copies of the tied factor. It determines that factor, and with
// E = I − Σ/n and ρ = 1 − 1/n the posterior is N(E⁻¹μ, ρE⁻¹Σ).
//
// The normalisers in the energy, (1 − n)·φ(posterior) + n·φ(cavity) − φ(prior),
// then come to
//
//	½·log|Σ| + ½(n − 1)·log|E/ρ| − ½·μᵀE⁻¹μ,
//
// in which nothing large cancels. As n grows it tends to −KL(cavity ‖ prior).
//
// The parameters are μ, and then a lower triangle, row by row, that gives
// Σ = C·Cᵀ: C's diagonal is the exponential of the triangle's, and multiplies the
// rest of its row. A step of a given size thus changes Σ by a like share whether
// the data say much or little.
type cavity struct {
	rows    float64   // n
	root    Matrix    // C
	inverse Matrix    // E⁻¹
	mean    []float64 // E⁻¹μ

	energy float64
	err    error
}

func cavitySize(size int) int { return size + linalg.PackedSize(size) }

func newCavity(size, rows int) cavity {
	return cavity{
		rows: float64(rows), mean: make([]float64, size),
		root: blas.NewMatrix[float64](size, size, nil), inverse: blas.NewMatrix[float64](size, size, nil),
	}
}

// triangleRow returns row i of the triangle in a cavity's parameters.
func triangleRow(params []float64, size, i int) []float64 { return linalg.PackedRow(params[size:], i) }

// unpack sets mean to μ and excess to Σ − I, and computes the energy.
func (c *cavity) unpack(mean []float64, excess Matrix, params []float64) {
	size := len(mean)
	copy(mean, params)
	c.energy = 0
	for i := range size {
		packed, row := triangleRow(params, size, i), c.root.Row(i)
		row[i] = math.Exp(packed[i])
		vector.Scale(row[:i], packed, row[i])
		c.energy += packed[i]
	}
	linalg.Syrk(plain, 1, c.root, 0, linalg.Lower(excess), serial)
	linalg.Symmetrize(excess)
	vector.Scale(c.inverse.Data, excess.Data, -1/c.rows)
	linalg.AddDiagonal(c.inverse, 1)
	linalg.AddDiagonal(excess, -1)

	c.err = nil
	if linalg.Cholesky(c.inverse, serial) != nil {
		c.err = errImproper
		return
	}
	c.energy += (c.rows - 1) / 2 * (linalg.LogDet(c.inverse) - float64(size)*math.Log1p(-1/c.rows))
	linalg.CholInverse(c.inverse, serial)
	linalg.Gemv(plain, 1, c.inverse, mean, 0, c.mean, serial)
	c.energy -= vector.Dot(mean, c.mean) / 2
}

// fold sets grad to the gradient of a loss less weight times the energy, given the
// loss's derivatives for μ and for the lower triangle of Σ. It overwrites the latter.
func (c *cavity) fold(grad, dMean []float64, dCovariance Matrix, weight float64) {
	size := len(dMean)
	copy(grad, dMean)
	vector.Axpy(grad[:size], c.mean, weight)
	for i, m := range c.mean {
		row := dCovariance.Row(i)[:i+1]
		vector.Axpy(row, c.inverse.Row(i), weight*(1-1/c.rows)/2)
		vector.Axpy(row, c.mean, weight*m/(2*c.rows))
	}
	linalg.Symmetrize(dCovariance)
	dRoot := c.inverse
	linalg.Gemmt(plain, plain, 2, dCovariance, c.root, 0, linalg.Lower(dRoot), serial)
	for i := range size {
		packed := triangleRow(grad, size, i)
		row := c.root.Row(i)[:i+1]
		d := dRoot.Row(i)
		vector.Scale(packed[:i], d, row[i])
		packed[i] = vector.Dot(row, d) - weight
	}
}

// include turns the mean and excess that unpack gave into the posterior's.
func (c *cavity) include(mean []float64, excess Matrix) {
	copy(mean, c.mean)
	covariance := linalg.Clone(excess)
	linalg.AddDiagonal(covariance, 1)
	blas.Gemm(plain, plain, 1-1/c.rows, c.inverse, covariance, 0, excess, serial)
	linalg.Symmetrize(excess)
	linalg.AddDiagonal(excess, -1)
}
