package decomp

import (
	"cmp"
	"math"
	"slices"
)

// sweepsPerValue bounds the QR iteration, which needs about two.
const sweepsPerValue = 30

// A band is a symmetric tridiagonal or an upper bidiagonal matrix. e[i] joins
// d[i] and d[i+1].
type band struct{ d, e []float64 }

// A path is an unreduced block of a band, as a sweep meets it. It runs from the
// large end to the small, where a graded matrix converges accurately.
type path struct {
	first, step int
	length      int // in elements of e
}

// joint returns the index in e of the element between d[i] and the next on the path.
func (p path) joint(i int) int { return min(i, i+p.step) }

func (p path) last() int { return p.first + p.length*p.step }

// diagonalise drives e to zero, and reports whether it got there. It calls sweep
// on unreduced blocks, and takes elements of e for zero if negligible says so.
func (b band) diagonalise(negligible func(i int) bool, sweep func(path)) bool {
	budget := sweepsPerValue * len(b.d)
	step := 1
	previous := len(b.d) // where the last block began
	for end := len(b.d) - 1; end > 0; {
		start := end
		for start > 0 && b.e[start-1] != 0 && !negligible(start-1) {
			start--
		}
		if start > 0 {
			b.e[start-1] = 0
		}
		if start == end {
			end--
			continue
		}
		if budget == 0 {
			return false
		}
		budget--
		if end < previous { // the parts of a block keep its direction
			step = 1
			if math.Abs(b.d[start]) < math.Abs(b.d[end]) {
				step = -1
			}
		}
		previous = start
		if step == 1 {
			sweep(path{start, step, end - start})
		} else {
			sweep(path{end, step, end - start})
		}
	}
	return true
}

// sortedBy returns the indices of values in the ascending order of key.
func sortedBy(values []float64, key func(float64) float64) []int {
	order := make([]int, len(values))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(key(values[i]), key(values[j])) })
	return order
}
