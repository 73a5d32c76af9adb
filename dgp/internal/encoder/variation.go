package encoder

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// A Sensitivity is how a prediction at one row depends on its inputs.
type Sensitivity struct {
	cells  []Cell
	dCells []float64
	jumps  []float64 // what each number's single value adds
}

// Sensitivity keeps the result of Pull for a row, with the dx that it took.
func (e *Encoder) Sensitivity(dCells, dx []float64, r *Row) Sensitivity {
	s := Sensitivity{cells: slices.Clone(r.Cells), dCells: dCells, jumps: make([]float64, len(e.Numbers))}
	if e.model == nil {
		return s
	}
	dSums := dx[len(e.Numbers):e.Shared()]
	for i := range e.Numbers {
		if column, ok := e.valueColumn(r, i); ok {
			s.jumps[i] = e.byColumn(dSums, column)
		}
	}
	return s
}

// Variation returns how much each input moves the prediction over some rows, up
// to a common factor.
//
// For a number that is the root mean square of the gradient, times the number's
// spread. For a sparse input it is that of the gradient times the value. The
// levels of a category share what they would have as one input, lest their
// number alone make it seem to matter.
func (e *Encoder) Variation(rows []Sensitivity) []float64 {
	squares := make([]float64, e.Len())
	column := make([]float64, len(rows))
	for i, n := range e.Numbers {
		for r, row := range rows {
			column[r] = row.cells[i].Scaled
		}
		variance := stat.PopVariance(column, nil)
		for _, row := range rows {
			squares[n.Input] += row.dCells[i]*row.dCells[i]*variance + row.jumps[i]*row.jumps[i]
		}
	}
	for _, row := range rows {
		for i := len(e.Numbers); i < len(row.cells); i++ {
			change := row.dCells[i] * row.cells[i].Scaled
			squares[row.cells[i].Input] += change * change
		}
	}
	variation := make([]float64, e.Len())
	for j, square := range squares {
		variation[j] = math.Sqrt(max(square, 0))
	}
	for _, c := range e.Categories {
		levels := variation[c.First:][:c.Levels]
		sum := floats.Sum(levels)
		if sum > 0 {
			floats.Scale(floats.Norm(levels, 2)/sum, levels)
		}
	}
	return variation
}
