// Package scale standardises columns, and takes results back to their units.
//
// All arithmetic is in float64, so a column such as Unix time keeps its digits
// even if the result is narrowed to float32.
package scale

import "math"

// Limit bounds the magnitude of a standardised value. No training row reaches
// it, and it keeps a model's arithmetic finite on absurd input.
const Limit = 1e6

// Columns holds the location and spread of each column of some training rows.
// It never changes, and is safe for concurrent use.
type Columns struct {
	centre, unit, lo, hi []float64
}

// New returns the Columns with the given means, standard deviations, minima
// and maxima.
func New(mean, sd, lo, hi []float64) *Columns {
	n := len(mean)
	c := fromTable(make([]float64, 4*n))
	copy(c.lo, lo)
	copy(c.hi, hi)
	for j := range n {
		switch {
		case lo[j] == hi[j]:
			// The computed deviation is rounding error. A constant target
			// still needs a unit for its density to be finite.
			c.centre[j] = lo[j]
			c.unit[j] = max(1e-6, 1e-12*math.Abs(lo[j]))
		case usable(sd[j]) && lo[j] <= mean[j] && mean[j] <= hi[j]:
			c.centre[j] = mean[j]
			c.unit[j] = sd[j]
		default: // the moments overflowed or underflowed
			c.centre[j] = lo[j]/2 + hi[j]/2
			c.unit[j] = max(hi[j]/2-lo[j]/2, math.SmallestNonzeroFloat64)
		}
	}
	return c
}

// fromTable views the four rows of table as centres, units, minima and maxima.
func fromTable(table []float64) *Columns {
	n := len(table) / 4
	return &Columns{table[:n], table[n : 2*n], table[2*n : 3*n], table[3*n:]}
}

func usable(unit float64) bool { return unit > 0 && unit <= math.MaxFloat64 }

// bounded holds v within ±limit. It runs for every value that is encoded, and a branch
// that is never taken costs far less than min and max do.
func bounded(v, limit float64) float64 {
	if v > limit {
		return limit
	}
	if v < -limit {
		return -limit
	}
	return v
}

// Len returns the number of columns.
func (c *Columns) Len() int { return len(c.centre) }

// Constant reports whether column j held one value in all training rows.
func (c *Columns) Constant(j int) bool { return c.lo[j] == c.hi[j] }

// Centre returns the value of column j that standardises to 0.
func (c *Columns) Centre(j int) float64 { return c.centre[j] }

// Unit returns the size of one standardised unit of column j. It is positive.
// A log density in standardised units loses its log on the way back.
func (c *Columns) Unit(j int) float64 { return c.unit[j] }

// Bounds returns the least and greatest training values of column j.
func (c *Columns) Bounds(j int) (lo, hi float64) { return c.lo[j], c.hi[j] }

// Range returns the least and greatest training values of column j, standardised.
func (c *Columns) Range(j int) (lo, hi float64) {
	return c.Standard(j, c.lo[j]), c.Standard(j, c.hi[j])
}

// Standard returns the value v of column j in standardised units, within
// ±Limit. Unlike Apply it keeps a departure from a constant column, as the
// density of an observed target must.
func (c *Columns) Standard(j int, v float64) float64 {
	d := v - c.centre[j]
	if math.IsInf(d, 0) {
		return bounded(v/c.unit[j]-c.centre[j]/c.unit[j], Limit)
	}
	return bounded(d/c.unit[j], Limit)
}

// Apply standardises row into dst, which may be row itself. A constant column
// gives 0 whatever its value, since training says nothing about its effect.
func Apply[T float32 | float64](c *Columns, dst []T, row []float64) {
	for j, v := range row[:c.Len()] {
		if c.Constant(j) {
			dst[j] = 0
		} else {
			dst[j] = T(c.Standard(j, v))
		}
	}
}

// Restore is the inverse of Standard. Its result is finite.
func (c *Columns) Restore(j int, z float64) float64 {
	return bounded(c.centre[j]+z*c.unit[j], math.MaxFloat64)
}

// RestoreVariance takes a variance or covariance back to the units of column
// j. Its result is finite.
func (c *Columns) RestoreVariance(j int, v float64) float64 {
	return bounded(v*c.unit[j]*c.unit[j], math.MaxFloat64)
}

// Outside reports whether some value of row lies beyond its column's training
// range by more than half the range's width. Constant columns do not count.
func (c *Columns) Outside(row []float64) bool {
	for j, v := range row[:c.Len()] {
		if c.FarOut(j, v) {
			return true
		}
	}
	return false
}

// FarOut is Outside for the value v of column j.
func (c *Columns) FarOut(j int, v float64) bool {
	margin := c.hi[j]/2 - c.lo[j]/2
	return !c.Constant(j) && (v < c.lo[j]-margin || v > c.hi[j]+margin)
}
