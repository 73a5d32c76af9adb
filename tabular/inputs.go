package tabular

import (
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/internal/data/rows"
)

// inputs is a matrix that grows a row at a time.
type inputs struct {
	width  int
	dense  []float64
	sparse *rows.CSR // or nil
	view   mat.Dense // of dense
}

// newInputs returns a matrix without rows, with room for those of s.
func newInputs(s shape, sparse bool) *inputs {
	if sparse {
		return &inputs{width: s.inputs, sparse: rows.NewCSR(s.inputs, s.rows, s.nonZeros)}
	}
	return &inputs{width: s.inputs, dense: make([]float64, 0, s.rows*s.inputs)}
}

func (m *inputs) add(x rows.Row) {
	if m.sparse != nil {
		m.sparse.Append(x)
		return
	}
	if x.Index == nil {
		m.dense = append(m.dense, x.Value...)
		return
	}
	n := len(m.dense)
	m.dense = slices.Grow(m.dense, m.width)[:n+m.width]
	x.Expand(m.dense[n:])
}

func (m *inputs) reset() {
	m.dense = m.dense[:0]
	if m.sparse != nil {
		m.sparse.Reset()
	}
}

// matrix returns the rows as they are stored. There must be some.
func (m *inputs) matrix() mat.Matrix {
	if m.sparse != nil {
		return m.sparse
	}
	return m.expanded()
}

// expanded returns the rows with their zeros written out.
func (m *inputs) expanded() *mat.Dense {
	if m.sparse != nil {
		n, _ := m.sparse.Dims()
		m.dense = slices.Grow(m.dense[:0], n*m.width)[:n*m.width]
		for i := range n {
			m.sparse.Row(i).Expand(m.dense[i*m.width:][:m.width])
		}
	}
	m.view.SetRawMatrix(blas64.General{Rows: len(m.dense) / m.width, Cols: m.width, Stride: m.width, Data: m.dense})
	return &m.view
}

// queries are rows to predict, with all that a model may ask about them.
type queries struct {
	*inputs
	gaps    *rows.CSR
	noiseSD []float64
	gapped  mat.Matrix // of the above, once it has been asked for
}

func newQueries(s shape, sparse bool) *queries {
	return &queries{inputs: newInputs(s, sparse), gaps: rows.NewCSR(s.inputs, s.rows, 0)}
}

func (q *queries) add(x rows.Row) {
	q.inputs.add(x)
	q.gaps.AppendOnes(x.Gaps)
	q.noiseSD = append(q.noiseSD, x.NoiseSD)
}

func (q *queries) reset() {
	q.inputs.reset()
	q.gaps.Reset()
	q.noiseSD = q.noiseSD[:0]
}

// matrix returns the rows as models take them. There must be some.
func (q *queries) matrix() mat.Matrix {
	x := q.inputs.matrix()
	if q.gapped == nil {
		q.gapped = rows.WithGaps(x, q.gaps)
	}
	return q.gapped
}
