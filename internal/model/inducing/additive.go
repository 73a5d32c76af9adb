package inducing

import (
	"math"

	"github.com/arcgp/arcgp/internal/num/linalg"
)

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
