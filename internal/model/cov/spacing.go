package cov

import (
	"math"
	"slices"
)

// PeriodsBelowSpacing returns the given periods that are shorter than the least distance
// between the rows of x. No such cycle can be seen, so its unit is most likely a slip.
func (f *Function) PeriodsBelowSpacing(x Matrix) []Parameter {
	var short []Parameter
	for _, p := range f.params {
		given := p.Key == Period && p.Value > 0
		if given && !p.idle && math.Exp(p.start) < leastSpacing(column(x, p.input)) {
			short = append(short, p.Parameter)
		}
	}
	return short
}

// leastSpacing returns the least distance between different values, which it sorts, or 0
// if all are the same.
func leastSpacing(values []float64) float64 {
	slices.Sort(values)
	values = slices.Compact(values)
	if len(values) < 2 {
		return 0
	}
	least := math.Inf(1)
	for i := range values[1:] {
		least = min(least, values[i+1]-values[i])
	}
	return least
}
