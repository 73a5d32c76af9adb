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

import (
	"fmt"
	"math"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/model/cov/family"
)

// Matrix is the type of covariance matrices and of inputs, one to a row.
type Matrix = blas.Matrix[float64]

// A Function is a Spec for some number of inputs. It never changes.
//
// Its parameters θ are those of its leaves, from left to right. A leaf has the
// log of its variance, the log of a length scale for each input (but not
// if unscaled), the log of a period for each input (only if circular), and the
// logs of the bias and of the profile's shape, if it has those.
type Function struct {
	inputs, params int
	nodes          []node // children before parents, so the root is last
	leaves         []*leaf
}

// A node is a leaf, or the Sum or Product of two earlier nodes.
type node struct {
	operator    Operator
	left, right int
}

// New returns the function s of the given number of inputs.
//
// With bias, the arc-cosine and linear kernels see one more input, a learned
// constant. Without it, their functions are all 0 at the origin.
func New(s Spec, inputs int, bias bool) *Function {
	f := &Function{inputs: inputs}
	f.add(s, bias)
	return f
}

// add appends the nodes of s, and returns the index of the last.
func (f *Function) add(s Spec, bias bool) int {
	if s.Operator.isLeaf() {
		l := newLeaf(s.Family, f.inputs, bias)
		l.node = len(f.nodes)
		l.offset = f.params
		f.params += l.numParams()
		f.leaves = append(f.leaves, l)
		f.nodes = append(f.nodes, node{})
		return l.node
	}
	left := f.add(s.Terms[0], bias)
	for _, t := range s.Terms[1:] {
		right := f.add(t, bias)
		f.nodes = append(f.nodes, node{s.Operator, left, right})
		left = len(f.nodes) - 1
	}
	return left
}

// NumParams returns the length of θ.
func (f *Function) NumParams() int { return f.params }

// width returns the number of values that an Evaluator keeps for each row.
func (f *Function) width() int {
	width := 0
	for _, l := range f.leaves {
		width += l.width() + 3
	}
	return width
}

// Initial returns a θ from which to start on standardised inputs.
func (f *Function) Initial() []float64 {
	theta := make([]float64, f.params)
	logInputs := math.Log(float64(max(f.inputs, 1)))
	seen := make(map[*family.Family]float64)
	for _, l := range f.leaves {
		// Leaves that started alike would stay alike.
		p := l.split(theta)
		floats.AddConst(logInputs/2-seen[l.Family], p.scales)
		seen[l.Family] = math.Mod(seen[l.Family]+1, 4)
		if l.Unscaled {
			p.variance[0] = -logInputs
		}
		if l.Shape != nil {
			p.shape[0] = math.Log(l.Shape.Start)
		}
	}
	return theta
}

// Bounds returns the range in which to look for θ on standardised data.
func (f *Function) Bounds() (lo, hi []float64) {
	lo, hi = make([]float64, f.params), make([]float64, f.params)
	floats.AddConst(math.Log(1e-5), lo)
	floats.AddConst(math.Log(1e5), hi)
	return lo, hi
}

// Validate returns an error unless theta is safe to evaluate.
func (f *Function) Validate(theta []float64) error {
	if len(theta) != f.params {
		return fmt.Errorf("the kernel has %d parameters, not %d", f.params, len(theta))
	}
	for i, v := range theta {
		if !(math.Abs(v) <= 40) {
			return fmt.Errorf("the log of kernel parameter %d is %g, which is out of range", i+1, v)
		}
	}
	return nil
}

// LengthScales returns, for each leaf that has them, the part of theta that
// holds the logs of its length scales.
func (f *Function) LengthScales(theta []float64) [][]float64 {
	var parts [][]float64
	for _, l := range f.leaves {
		if !l.Unscaled {
			parts = append(parts, l.split(theta).scales)
		}
	}
	return parts
}

// Relevance returns each input's share of the inverse length scales, with
// leaves weighted by their standard deviations. It is nil if there are none.
func (f *Function) Relevance(theta []float64) []float64 {
	shares := make([]float64, f.inputs)
	for _, l := range f.leaves {
		p := l.split(theta)
		for j, logScale := range p.scales {
			shares[j] += math.Exp(p.variance[0]/2 - logScale)
		}
	}
	total := floats.Sum(shares)
	if total == 0 {
		return nil
	}
	floats.Scale(1/total, shares)
	return shares
}

// Describe returns theta for people to read.
func (f *Function) Describe(theta []float64) string {
	texts := make([]string, len(f.leaves))
	for i, l := range f.leaves {
		p := l.split(theta)
		texts[i] = l.Name + describe(": variance", p.variance) +
			describe(", length scales", p.scales) + describe(", periods", p.periods) + describe(", bias", p.bias)
		if l.Shape != nil {
			texts[i] += describe(", "+l.Shape.Name, p.shape)
		}
	}
	return strings.Join(texts, "; ")
}

func describe(label string, logs []float64) string {
	switch {
	case len(logs) == 0:
		return ""
	case len(logs) > 10:
		return fmt.Sprintf("%s from %.3g to %.3g", label, math.Exp(floats.Min(logs)), math.Exp(floats.Max(logs)))
	}
	words := []string{label}
	for _, v := range logs {
		words = append(words, fmt.Sprintf("%.3g", math.Exp(v)))
	}
	return strings.Join(words, " ")
}
