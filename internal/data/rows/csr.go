package rows

import (
	"slices"

	"gonum.org/v1/gonum/mat"
)

// A CSR is a matrix of compressed sparse rows, which grows a row at a time. It is
// a [mat.RowNonZeroDoer].
type CSR struct {
	cols   int
	starts []int // of each row in index and value, and of the end
	index  []int32
	value  []float64
}

// NewCSR returns a matrix without rows, with room for so many rows and non-zeros.
func NewCSR(cols, rows, nonZeros int) *CSR {
	return &CSR{
		cols:   cols,
		starts: make([]int, 1, rows+1),
		index:  make([]int32, 0, nonZeros),
		value:  make([]float64, 0, nonZeros),
	}
}

// SparseBytes returns the memory that a CSR takes.
func SparseBytes(rows, nonZeros int) float64 { return 8*float64(rows) + 12*float64(nonZeros) }

// Append adds a copy of a sparse row.
func (m *CSR) Append(r Row) {
	m.index = append(m.index, r.Index...)
	m.value = append(m.value, r.Value...)
	m.starts = append(m.starts, len(m.index))
}

// appendRun adds a copy of n rows of src, from row first on.
func (m *CSR) appendRun(src *CSR, first, n int) {
	from, to := src.starts[first], src.starts[first+n]
	shift := len(m.index) - from
	m.index = append(m.index, src.index[from:to]...)
	m.value = append(m.value, src.value[from:to]...)
	for _, end := range src.starts[first+1:][:n] {
		m.starts = append(m.starts, end+shift)
	}
}

// entries returns the columns and the values of row i.
func (m *CSR) entries(i int) (index []int32, value []float64) {
	from, to := m.starts[i], m.starts[i+1]
	return m.index[from:to:to], m.value[from:to:to]
}

// AppendOnes adds a row that is 1 in the given columns, which increase.
func (m *CSR) AppendOnes(columns []int32) {
	for range columns {
		m.value = append(m.value, 1)
	}
	m.index = append(m.index, columns...)
	m.starts = append(m.starts, len(m.index))
}

// Reset removes all rows, and keeps their memory.
func (m *CSR) Reset() {
	m.starts = m.starts[:1]
	m.index = m.index[:0]
	m.value = m.value[:0]
}

// Row returns row i, which shares its values with m.
func (m *CSR) Row(i int) Row {
	index, value := m.entries(i)
	return Row{Index: index, Value: value, Weight: 1}
}

// Dims returns the numbers of rows and columns.
func (m *CSR) Dims() (rows, cols int) { return len(m.starts) - 1, m.cols }

// At returns one element. It panics if that is out of range.
func (m *CSR) At(i, j int) float64 {
	if j < 0 || j >= m.cols {
		panic(mat.ErrColAccess)
	}
	row := m.Row(i)
	k, found := slices.BinarySearch(row.Index, int32(j))
	if !found {
		return 0
	}
	return row.Value[k]
}

// T returns the transpose, which shares its values with m.
func (m *CSR) T() mat.Matrix { return mat.Transpose{Matrix: m} }

// DoRowNonZero calls fn for each non-zero of row i, from left to right.
func (m *CSR) DoRowNonZero(i int, fn func(i, j int, v float64)) {
	row := m.Row(i)
	for k, v := range row.Value {
		if v != 0 {
			fn(i, int(row.Index[k]), v)
		}
	}
}
