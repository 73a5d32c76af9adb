// Package cov computes covariance matrices, and folds a gradient with respect
// to such a matrix into gradients with respect to parameters and inputs.
//
// Every leaf of a kernel expression is a [family.Family], of the one form
//
//	k(x, z) = w(x)·w(z)·g(|u(x) − u(z)|²).
//
// The embedding u and the weight w are computed once for each row. What is left
// for each pair is one matrix product for the distances, and the profile g in
// vector code, both on tiles that stay in cache. No matrix is ever stored for a
// parameter.
package cov

import "github.com/arcgp/arcgp/blas"

// Matrix is the type of covariance matrices and of inputs, one to a row.
type Matrix = blas.Matrix[float64]

// A Function is a Spec for some inputs. It never changes.
//
// Its parameters θ are those of its leaves, from left to right. A leaf has the
// log of its variance, the log of a length scale for each of its inputs (but not
// if unscaled), the log of a period for each (only if circular), and the logs of
// the bias and of the profile's shape, if it has those.
//
// θ leaves out what the Spec fixes, and holds a shared length scale once. So those
// who learn θ need know nothing of a Spec's arguments.
type Function struct {
	inputs int
	nodes  []node // children before parents, so the root is last
	leaves []*leaf

	params []param
	free   []int  // the index in params of each element of θ
	slots  []slot // laid out as θ would be with nothing fixed or shared
}

// A node is a leaf, or the Sum or Product of two earlier nodes.
type node struct {
	operator    Operator
	left, right int
}

// width returns the number of values that an Evaluator keeps for each row.
func (f *Function) width() int {
	width := 0
	for _, l := range f.leaves {
		width += l.width() + 3
	}
	return width
}

// factors sets dst, which has an element for each slot, to what the leaves multiply by.
func (f *Function) factors(dst, theta []float64) {
	f.expand(dst, theta)
	for _, l := range f.leaves {
		l.factors(dst)
	}
}
