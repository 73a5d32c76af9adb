package encoder

import "math"

const leastKnots, mostKnots = 4, 64

// knotsFor returns the number of knots that so many rows can tell apart.
func knotsFor(rows int) int {
	return min(max(int(0.7*math.Sqrt(float64(rows))), leastKnots), mostKnots)
}

// shape gives a number about so many knots, and its single values, from its sorted sample.
func (e *Encoder) shape(n *number, sorted []float64, knots int) {
	n.Knots = e.knots(n, sorted, knots, leastCount)
	n.Values = repeatedValues(sorted, len(n.Knots))
	n.quantiles = e.quantiles(n, sorted)
}

// knots returns about count knots for a number, no fewer rows apart than
// least, or none if that leaves under three. They lie at quantiles, but no value
// counts for more than the share between two knots, so that a column that is mostly
// zero has knots in the rest.
func (e *Encoder) knots(n *number, sorted []float64, count int, least float64) (knots []float64) {
	values, counts := distinct(sorted)
	step := float64(len(sorted)) / float64(count)
	for range 8 {
		var mass float64
		for _, repeats := range counts {
			mass += min(repeats, step)
		}
		step = max(mass/float64(count), least)
	}
	since := step
	for i, v := range values {
		since += counts[i]
		if since < step && i < len(values)-1 {
			continue
		}
		u := e.scaled(n, v)
		if knots == nil || u > knots[len(knots)-1]+1e-4 {
			knots = append(knots, u)
		}
		since = 0
	}
	if len(knots) < 3 {
		return nil
	}
	return knots
}

// distinct returns the different values of a sorted sample, and how often each occurs.
func distinct(sorted []float64) (values, counts []float64) {
	for i, v := range sorted {
		if i == 0 || v != sorted[i-1] {
			values = append(values, v)
			counts = append(counts, 0)
		}
		counts[len(counts)-1]++
	}
	return values, counts
}

// quantiles returns evenly spaced quantiles of a number's sorted sample, scaled.
func (e *Encoder) quantiles(n *number, sorted []float64) []float64 {
	const count = 200
	quantiles := make([]float64, count)
	for i := range quantiles {
		quantiles[i] = e.scaled(n, sorted[(2*i+1)*len(sorted)/(2*count)])
	}
	return quantiles
}

// repeatedValues returns the values that occur more than once in a sorted sample,
// if they make up most of it and say more than so many knots can.
func repeatedValues(sorted []float64, knots int) (repeated []float64) {
	values, counts := distinct(sorted)
	var covered float64
	for i, n := range counts {
		if n > 1 {
			repeated = append(repeated, values[i])
			covered += n
		}
	}
	if len(repeated) <= max(knots, 2) || 2*covered < float64(len(sorted)) {
		return nil
	}
	return repeated
}

// A place is a share of the way from one knot to the next.
type place struct {
	knot         int
	share, slope float64 // slope is that of share, by the scaled value
}

func locate(knots []float64, u float64) place {
	last := len(knots) - 1
	switch {
	case u < knots[0]:
		return place{}
	case u >= knots[last]:
		return place{knot: last - 1, share: 1}
	}
	knot := lastAtMost(knots, u)
	slope := 1 / (knots[knot+1] - knots[knot])
	return place{knot, (u - knots[knot]) * slope, slope}
}

// lastAtMost returns the index of the last sorted value that is at most v, or 0 if
// none is. It has no branch on the values, which a CPU would mispredict half the time.
func lastAtMost(sorted []float64, v float64) (index int) {
	for n := len(sorted); n > 1; n -= n / 2 {
		half := n / 2
		above := 0
		if sorted[index+half] <= v {
			above = 1
		}
		index += above * half
	}
	return index
}
