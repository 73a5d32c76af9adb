package rff

import (
	"math"

	"github.com/arcgp/arcgp/internal/model/cov/family"
	"github.com/arcgp/arcgp/internal/num/microkernel"
	"github.com/arcgp/arcgp/internal/num/rng"
)

// Float is an element type that a network can compute in.
type Float = microkernel.Float

// A Model is a network's parameters and the random numbers fixed with them.
type Model[T Float] struct {
	*Layout
	Params  []T
	Eps     []T // behind every layer's Ω
	Stretch []T // each layer's family.Stretch, or nil
}

// NewModel returns a model with q at the prior, unit kernel variances,
// length scales of √inputs and the likelihood's own start.
func NewModel[T Float](s Spec, key uint64) *Model[T] {
	l := NewLayout(s)
	m := &Model[T]{Layout: l, Params: microkernel.Aligned[T](l.Size), Eps: make([]T, l.EpsSize)}
	rng.Normal(m.Eps, rng.Key(key, 0))
	m.Stretch = family.Stretch[T](s.Kernel, len(l.Layers)*s.Features, rng.New(rng.Key(key, 1)))
	for i := range s.Likelihood.NumParams() {
		Fill(m.Params[l.NoiseParam(i, 0):][:s.Targets], T(s.Likelihood.HeadInitial(i)))
	}
	for _, y := range l.Layers {
		logLength := T(math.Log(float64(y.Inputs)) / 2)
		Fill(In(m.Params, y.LogLength), logLength)
		if !s.Whitened {
			Fill(In(m.Params, y.OmegaLogVar), -2*logLength)
		}
	}
	return m
}

// Convert returns a copy of m in another element type.
func Convert[U, T Float](m *Model[T]) *Model[U] {
	return &Model[U]{m.Layout, ConvertSlice[U](m.Params), ConvertSlice[U](m.Eps), ConvertSlice[U](m.Stretch)}
}

// ConvertSlice returns a copy of src in another element type, or nil for nil.
func ConvertSlice[U, T Float](src []T) []U {
	if src == nil {
		return nil
	}
	dst := microkernel.Aligned[U](len(src))
	for i, v := range src {
		dst[i] = U(v)
	}
	return dst
}

// Fill sets every element of x to v.
func Fill[T Float](x []T, v T) {
	for i := range x {
		x[i] = v
	}
}
