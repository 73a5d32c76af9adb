package rows

import (
	"errors"
	"fmt"
	"reflect"

	"gonum.org/v1/gonum/mat"
)

// FromMatrices returns the table whose inputs are x and whose targets are y.
func FromMatrices(x, y mat.Matrix) *Source {
	if isNil(x) || isNil(y) {
		s := New(nil, 0, 0, 0, 0)
		if !isNil(x) {
			s.err = errors.New("the training targets are nil")
		}
		return s
	}
	rows, inputs := x.Dims()
	yRows, targets := y.Dims()
	s := New(matrices{x, y}, rows, inputs, targets, 0)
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

func (m matrices) ReadRows(x, y []float64, first int) error {
	copyRows(x, m.x, first)
	copyRows(y, m.y, first)
	return nil
}

func copyRows(dst []float64, m mat.Matrix, first int) {
	_, cols := m.Dims()
	for i := range len(dst) / cols {
		row := dst[i*cols:][:cols]
		if dense, ok := m.(mat.RawRowViewer); ok {
			copy(row, dense.RawRowView(first+i))
			continue
		}
		for j := range row {
			row[j] = m.At(first+i, j)
		}
	}
}
