package cov

import (
	"github.com/arcgp/arcgp/internal/num/linalg"
	"github.com/arcgp/arcgp/internal/num/simd"
)

// An embedding is one leaf's view of the rows on one side of a covariance matrix.
//
// Its rows are (u, |u|², 1) on the left and (−2u, 1, |u|²) on the right, so
// that the product of one with the other is a squared distance.
type embedding struct {
	right  bool
	rows   Matrix
	scalar Matrix  // 2×n: the weights, and the norms of a spherical leaf
	shape  float64 // of the leaf's profile, if it has one
	sums   []sums  // one for each lane that writes to this side
	u, du  []float64

	// logShape is 1×n: each row's share of the gradient by the log of the shape.
	// Only the left side, whose rows each belong to one lane, collects it.
	logShape Matrix
}

// sums collect a gradient over the tiles.
type sums struct {
	pull      Matrix // the other side's rows, weighted by the gradient by the squared distance
	logWeight Matrix // 1×n: the gradient by log w
}

func (m *embedding) weights() []float64 { return m.scalar.Row(0) }
func (m *embedding) norms() []float64   { return m.scalar.Row(1) }

func (m *embedding) set(l *leaf, x Matrix, factors []float64) {
	p := l.width()
	f := l.split(factors)
	if l.Shape != nil {
		m.shape = f.shape[0]
	}
	linalg.Resize(&m.rows, x.Rows, p+2)
	linalg.Resize(&m.scalar, 2, x.Rows)
	weights, norms := m.weights(), m.norms()
	for i := range x.Rows {
		row := m.rows.Row(i)
		u := row[:p]
		weights[i], norms[i] = l.embed(u, x.Row(i), &f)
		norm2 := dot(u, u)
		row[p], row[p+1] = norm2, 1
		if m.right {
			row[p], row[p+1] = 1, norm2
			for j := range u {
				u[j] *= -2
			}
		}
	}
}

func (m *embedding) clearSums(lanes int) {
	m.sums = m.sums[:cap(m.sums)]
	for len(m.sums) < lanes {
		m.sums = append(m.sums, sums{})
	}
	m.sums = m.sums[:lanes]
	for i := range m.sums {
		linalg.Reset(&m.sums[i].pull, m.rows.Rows, m.rows.Cols)
		linalg.Reset(&m.sums[i].logWeight, 1, m.rows.Rows)
	}
	if !m.right {
		linalg.Reset(&m.logShape, 1, m.rows.Rows)
	}
}

// fold adds the sums' effect to dSlots, and to dx unless that is empty.
func (m *embedding) fold(l *leaf, dSlots []float64, dx, x Matrix, factors []float64) {
	total := m.sums[0]
	for _, s := range m.sums[1:] {
		simd.Kernels[float64]().Axpy(total.pull.Data, s.pull.Data, 1)
		simd.Kernels[float64]().Axpy(total.logWeight.Data, s.logWeight.Data, 1)
	}
	p := l.width()
	d, f := l.split(dSlots), l.split(factors)
	if l.Shape != nil && !m.right {
		d.shape[0] += simd.Kernels[float64]().Sum(m.logShape.Data)
	}
	// The gradient by u is 2·Σ slope·(u − v), and pull holds both of its sums.
	own, other := 1.0, 1.0 // what turns this side's rows into u, and the other's into −2v
	ones := p              // the other side's column of ones
	if m.right {
		own, other = -0.5, -2
		ones = p + 1
	}
	norms := m.norms()
	for i := range x.Rows {
		pull := total.pull.Row(i)
		for j, v := range m.rows.Row(i)[:p] {
			m.u[j] = own * v
			m.du[j] = 2*pull[ones]*m.u[j] + other*pull[j]
		}
		l.fold(&d, dx.Row(i), m.du, total.logWeight.Data[i], m.u, x.Row(i), norms[i], &f)
	}
}
