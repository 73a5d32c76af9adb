package rows

import (
	"errors"
	"fmt"
	"reflect"

	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/blas"
)

// A RowReader fills x and y, row-major, with consecutive rows from first on. It is
// safe for concurrent use.
type RowReader interface {
	ReadRows(x, y []float64, first int) error
}

// Stream returns the table that r reads on demand, within the budget.
func Stream(r RowReader, rows, inputs, targets int, budget Budget) *Source {
	budget.streamed = true
	if r == nil {
		return newSource(nil, rows, inputs, targets, budget)
	}
	return newSource(onDemand{r}, rows, inputs, targets, budget)
}

type onDemand struct{ RowReader }

func (r onDemand) read(dst Block[float64], first int) error {
	return r.ReadRows(dst.X.Data, dst.Y.Data, first)
}

// A SparseReader appends n consecutive rows from first on to x, and fills y,
// row-major, with their targets. It is safe for concurrent use.
type SparseReader interface {
	ReadSparse(x *CSR, y []float64, first, n int) error
	NonZeros() int // of all rows
}

// StreamSparse returns the sparse table that r reads on demand, within the budget.
func StreamSparse(r SparseReader, rows, inputs, targets int, budget Budget) *Source {
	budget.streamed = true
	s := newSource(sparseOnDemand{r}, rows, inputs, targets, budget)
	s.sparse = true
	s.rowValues = r.NonZeros() / max(rows, 1)
	return s
}

type sparseOnDemand struct{ SparseReader }

func (r sparseOnDemand) read(dst Block[float64], first int) error {
	return r.ReadSparse(dst.sparse, dst.Y.Data, first, dst.Len())
}

// InMemory returns the table whose inputs are x and whose targets are y. It is
// sparse if x is a [mat.RowNonZeroDoer].
func InMemory(x, y mat.Matrix, budget Budget) *Source {
	if isNil(x) || isNil(y) {
		s := newSource(nil, 0, 0, 0, budget)
		if !isNil(x) {
			s.err = errors.New("the training targets are nil")
		}
		return s
	}
	rows, inputs := x.Dims()
	yRows, targets := y.Dims()
	s := newSource(matrices{x, y}, rows, inputs, targets, budget)
	if rows != yRows {
		s.err = fmt.Errorf("the inputs have %d rows but the targets have %d", rows, yRows)
	}
	if _, sparse := x.(mat.RowNonZeroDoer); sparse && s.err == nil {
		s.sparse = true
		s.rowValues = typicalNonZeros(x)
	}
	return s
}

// typicalNonZeros returns the mean length of some rows from all over x.
func typicalNonZeros(x mat.Matrix) int {
	rows, _ := x.Dims()
	probes := min(rows, 64)
	var r MatrixReader
	total := 0
	for k := range probes {
		total += len(r.Row(x, k*(rows/probes)).Value)
	}
	return total / probes
}

func isNil(m mat.Matrix) bool {
	v := reflect.ValueOf(m)
	return m == nil || v.Kind() == reflect.Pointer && v.IsNil()
}

type matrices struct{ x, y mat.Matrix }

func (m matrices) read(dst Block[float64], first int) error {
	copyRows(dst.Y, m.y, first)
	if dst.sparse == nil {
		copyRows(dst.X, m.x, first)
		return nil
	}
	if own, ok := m.x.(*CSR); ok {
		dst.sparse.appendRun(own, first, dst.Len())
		return nil
	}
	var r MatrixReader
	for i := first; i < first+dst.Len(); i++ {
		row := r.Row(m.x, i)
		if !row.Within(dst.X.Cols) {
			return fmt.Errorf("the inputs hold a value outside their %d columns at row %d (counting from 0)", dst.X.Cols, i)
		}
		dst.sparse.Append(row)
	}
	return nil
}

func copyRows(dst blas.Matrix[float64], m mat.Matrix, first int) {
	dense, isDense := m.(mat.RawRowViewer)
	for i := range dst.Rows {
		row := dst.Row(i)
		if isDense {
			copy(row, dense.RawRowView(first+i))
			continue
		}
		for j := range row {
			row[j] = m.At(first+i, j)
		}
	}
}
