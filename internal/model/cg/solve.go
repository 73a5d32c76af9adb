package cg

import (
	"context"
	"math"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/model/cov"
	"github.com/arcgp/arcgp/internal/num/linalg"
	"github.com/arcgp/arcgp/internal/num/simd"
)

// An operator sets each row of dst to a symmetric matrix times that row of v.
type operator func(dst, v cov.Matrix)

// A block runs preconditioned conjugate gradients on several right-hand sides,
// one to a row, so that an iteration needs one product for all of them.
type block struct {
	multiply, precondition operator

	x, r, z, p, ap cov.Matrix
	rz, start      []float64 // rᵀ·P⁻¹·r now and at first, by row
	lanczos        []lanczos
	iterations     int
}

func newBlock(multiply, precondition operator, b cov.Matrix) *block {
	t := b.Rows
	s := &block{
		multiply:     multiply,
		precondition: precondition,
		x:            blas.NewMatrix[float64](t, b.Cols, nil),
		r:            linalg.Clone(b),
		z:            blas.NewMatrix[float64](t, b.Cols, nil),
		ap:           blas.NewMatrix[float64](t, b.Cols, nil),
		rz:           make([]float64, t),
		start:        make([]float64, t),
		lanczos:      make([]lanczos, t),
	}
	precondition(s.z, s.r)
	s.p = linalg.Clone(s.z)
	for i := range t {
		s.rz[i] = dotRows(s.r, s.z, i)
	}
	copy(s.start, s.rz)
	return s
}

func dotRows(a, b cov.Matrix, i int) float64 {
	return simd.Kernels[float64]().Dot(a.Row(i), b.Row(i))
}

// step takes one iteration, and reports whether any row could still move. If ctx ends, it
// leaves the iterate as it is.
func (s *block) step(ctx context.Context) (moved bool) {
	vec := simd.Kernels[float64]()
	s.multiply(s.ap, s.p)
	if ctx.Err() != nil {
		return false
	}
	s.iterations++
	lengths := make([]float64, len(s.rz))
	for i, rz := range s.rz {
		// A row stops for good when it is solved, or rounding takes over.
		curvature := dotRows(s.p, s.ap, i)
		if curvature > 0 && rz > 1e-30*s.start[i] {
			moved = true
			lengths[i] = rz / curvature
			vec.Axpy(s.x.Row(i), s.p.Row(i), lengths[i])
			vec.Axpy(s.r.Row(i), s.ap.Row(i), -lengths[i])
		}
	}
	s.precondition(s.z, s.r)
	for i, length := range lengths {
		if length == 0 {
			continue
		}
		rz := dotRows(s.r, s.z, i)
		ratio := rz / s.rz[i]
		p := s.p.Row(i)
		vec.Scale(p, p, ratio)
		vec.Axpy(p, s.z.Row(i), 1)
		s.rz[i] = rz
		s.lanczos[i] = append(s.lanczos[i], coefficients{length, ratio})
	}
	return moved
}

// run iterates until the residual is within the tolerance, or it can go no further.
func (s *block) run(ctx context.Context, c Settings, residual func() float64) error {
	for residual() > c.Tolerance && s.iterations < c.Iterations && ctx.Err() == nil {
		if !s.step(ctx) {
			break
		}
		if c.Progress != nil {
			c.Progress(s.iterations, residual())
		}
	}
	return ctx.Err()
}

// coefficients are the two scalars of one iteration.
type coefficients struct{ length, ratio float64 }

// A lanczos is the coefficients of a row's iterations. They spell out the
// tridiagonal T that Lanczos' method would find for P^−½·A·P^−½.
type lanczos []coefficients

// log returns the first element of log T.
//
// It integrates log t = ∫ (1/(1 + s) − 1/(t + s)) ds by the trapezoid rule in
// log s. The first element of (T + s·I)⁻¹ is a continued fraction, so the cost
// is linear in the iterations where that of eigenvectors would be cubic.
func (l lanczos) log() float64 {
	if len(l) == 0 {
		return 0
	}
	const step = 0.5
	var sum float64
	for u := -55.0; u < 70; u += step {
		// T is factorised already, so each level needs no subtraction.
		s := math.Exp(u)
		t := 1 / l[len(l)-1].length
		for k := len(l) - 2; k >= 0; k-- {
			t = (t + s) / (l[k].length*(t+s) + l[k].ratio)
		}
		sum += s * (t - 1) / ((1 + s) * (t + s))
	}
	return step * sum
}
