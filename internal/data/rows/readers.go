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

// InMemory returns the table whose inputs are x and whose targets are y.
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
	return s
}

func isNil(m mat.Matrix) bool {
	v := reflect.ValueOf(m)
	return m == nil || v.Kind() == reflect.Pointer && v.IsNil()
}

type matrices struct{ x, y mat.Matrix }

func (m matrices) read(dst Block[float64], first int) error {
	copyRows(dst.X, m.x, first)
	copyRows(dst.Y, m.y, first)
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
