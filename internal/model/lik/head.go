package lik

import "github.com/arcgp/arcgp/internal/num/microkernel"

// A Head is a likelihood's vector form: the top of a deep GP, which takes a tile
// of rows at a time. It is a [SampledHead], an [ExpectedHead] or both, and
// serves one goroutine.
type Head[T microkernel.Float] interface {
	// Begin takes in the weight of a row, and the parameters: the first of every
	// target, then the second of every target.
	Begin(params []T, weight float64)
}

// A SampledHead reads one draw of the latent values.
type SampledHead[T microkernel.Float] interface {
	// Sampled returns the weighted negative log likelihood of the tile given the
	// planes f, sets dF to its gradient for them, and adds to t.DParams.
	Sampled(dF, f []T, t Tile[T]) float64
}

// An ExpectedHead averages over Gaussian latent values in closed form.
type ExpectedHead[T microkernel.Float] interface {
	// Expected is like Sampled, for the expectation under q.
	Expected(q Marginals[T], t Tile[T]) float64
}

// A Tile is the targets of some rows. Like the latent values they lie in planes,
// one run of Rows values for each column. The rows from Live on are padding, and
// get a zero gradient.
type Tile[T microkernel.Float] struct {
	Y          []T
	Rows, Live int
	DParams    []float64 // sums the gradient for the head's parameters
}

// plane returns column j of a tile's planes, with its padding.
func (t Tile[T]) plane(planes []T, j int) []T { return planes[j*t.Rows:][:t.Rows] }

// residuals sets plane j of dst to that of f less the targets, and returns its live part.
func (t Tile[T]) residuals(k *microkernel.Set[T], dst, f []T, j int) []T {
	r := t.plane(dst, j)
	copy(r, t.plane(f, j)[:t.Live])
	clear(r[t.Live:])
	k.Axpy(r[:t.Live], t.plane(t.Y, j), -1)
	return r[:t.Live]
}

// Marginals are planes of latent means and variances, and of a loss's gradient
// for them. GVar is twice the gradient for the variance.
type Marginals[T microkernel.Float] struct{ Mean, Variance, GMean, GVar []T }

// A HeadConfig is what a Head is made from.
type HeadConfig[T microkernel.Float] struct {
	Kernels *microkernel.Set[T]
	Targets int // or classes
	Rows    int // of the tallest tile

	// Steady is the share of a row's weight that goes to constant noise, where the
	// noise varies. Without it, training can give up on the mean of difficult rows
	// by calling them noisy.
	Steady float64

	// Offsets holds the [Offset] of each target that is a count. nil means zeros.
	Offsets []float64
}

func (c HeadConfig[T]) offsets() []float64 {
	offsets := make([]float64, c.Targets)
	copy(offsets, c.Offsets)
	return offsets
}

// HasHead reports whether the family has a vector form.
func (f *Family) HasHead() bool { return f.head32 != nil }

// NewHead returns the vector form of a family that has one.
func NewHead[T microkernel.Float](f *Family, c HeadConfig[T]) Head[T] {
	if build, ok := any(f.head32).(func(HeadConfig[T]) Head[T]); ok {
		return build(c)
	}
	return any(f.head64).(func(HeadConfig[T]) Head[T])(c)
}

// HeadInitial returns the value from which a Head's parameter i starts.
func (f *Family) HeadInitial(i int) float64 { return f.params[i].headInitial }

// HeadShape returns the value, and not its logarithm, that a Head's parameter i
// stands for. i is 1 or more.
func (f *Family) HeadShape(i int, param float64) float64 { return f.params[i].fromHead(param) }
