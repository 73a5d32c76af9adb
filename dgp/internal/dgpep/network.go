// Package dgpep is the deep Gaussian process of Bui et al. (2016), "Deep Gaussian
// processes for regression using approximate expectation propagation".
//
// Each layer is a set of RBF processes that share a kernel and inducing points.
// The n rows' effect on an output's inducing variables is n copies of one tied
// Gaussian factor. Training maximises the energy
//
//	(1 − n)·φ(posterior) + n·φ(cavity) − φ(prior) + Σ log Zᵢ,
//
// where φ is a Gaussian's log normaliser, the cavity lacks one copy of the factor,
// and Zᵢ is row i's likelihood under the cavity. To find Zᵢ, a Gaussian with
// diagonal covariance is passed through the layers by matching its moments.
package dgpep

import (
	"math"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/model/cov"
	"github.com/arcgp/arcgp/internal/model/cov/family"
	"github.com/arcgp/arcgp/internal/model/inducing"
	"github.com/arcgp/arcgp/internal/model/lik"
	"github.com/arcgp/arcgp/internal/num/simd"
)

// Matrix is laid out as in package inducing.
type Matrix = inducing.Matrix

// Moments are what passes from layer to layer.
type Moments = inducing.Moments

const plain, transposed = blas.NoTrans, blas.Trans

var vector = simd.Kernels[float64]()

// Nugget is a value for Shape.Nugget that bounds the weights of the second
// moments, whose sum cancels, well enough to leave variances several digits.
const Nugget = 1e-5

// A Shape is a model without its parameters.
type Shape struct {
	Widths     []int // of the inputs, of each hidden layer and of the outputs
	Inducing   []int // points in each layer
	Likelihood *lik.Family
	Nugget     float64 // as in inducing.Points
}

// Accepts reports whether the family can be a Shape's likelihood.
func Accepts(f *lik.Family) bool { return f.Analytic || lik.Is[lik.Joint](f) }

// Layers returns the number of layers of processes.
func (s Shape) Layers() int { return len(s.Inducing) }

// Points returns the inducing variables of layer l.
func (s Shape) Points(l int) inducing.Points {
	return inducing.Points{
		Kernel: cov.New(cov.Spec{Family: family.RBF}, s.Widths[l], false),
		Count:  s.Inducing[l], Inputs: s.Widths[l], Nugget: s.Nugget,
	}
}

// noises returns how many noise variances layer l has. A hidden layer's outputs
// share one, and each regression target has its own.
func (s Shape) noises(l int) int {
	if l < s.Layers()-1 {
		return 1
	}
	return s.Widths[l+1] * s.Likelihood.NumParams()
}

// Cost estimates that of training with batches of the given size.
func (s Shape) Cost(batch int) rows.Cost {
	var values, work float64
	for l, count := range s.Inducing {
		m := float64(count)
		in := float64(s.Widths[l])
		out := float64(s.Widths[l+1])
		n := float64(batch)
		values += m*m*(9*out+6) + in*(16*m+8*n)
		work += out * (4*m*m*m + 1000*m + 1000*n) // small factorisations and draws are slow
		if l == 0 {
			values += m * n * (out + 2)
			work += 3*m*n*(m*out+in) + 100*m*in
		} else {
			values += m * m / 2 * (n + 4*in + 2*out)
			work += m * m / 2 * n * (6*in + 3*out + 50)
		}
	}
	// The first step cannot be cut short, and runs at a fraction of the peak.
	return rows.Cost{Bytes: 8 * values, Step: work, Least: 6 * work}
}

// A network passes moments forward through the layers. It is not safe for concurrent use.
type network struct {
	first   inducing.Layer
	later   []*uncertain
	moments []Moments // of each layer's outputs
}

// forward computes the moments at the rows of x and returns the last layer's,
// which have no noise in them. The later layers must have been prepared.
func (n *network) forward(x Matrix, first inducing.Gaussians, logNoise [][]float64) Moments {
	n.first.Forward(&n.moments[0], first, x)
	n.moments[0].Floor()
	for l, layer := range n.later {
		noise := math.Exp(logNoise[l][0])
		variances := n.moments[l].Variance.Data
		for i := range variances {
			variances[i] += noise
		}
		layer.forward(&n.moments[l+1], n.moments[l])
		n.moments[l+1].Floor()
	}
	return n.moments[len(n.later)]
}
