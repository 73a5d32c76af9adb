package rff

import "slices"

// sparseRows is a sparse matrix as the micro-kernels read it.
type sparseRows[T Float] struct {
	starts, index []int32
	value         []T
}

func (r *sparseRows[T]) rows() int { return len(r.starts) - 1 }

// reset leaves no rows, and room for the given numbers of rows and non-zeros.
func (r *sparseRows[T]) reset(rows, nonZeros int) {
	r.starts = append(slices.Grow(r.starts[:0], rows+1), 0)
	r.index = slices.Grow(r.index[:0], nonZeros)[:nonZeros]
	r.value = slices.Grow(r.value[:0], nonZeros)[:nonZeros]
}

// entries returns the pairs of an index and a value that follow a row's count.
func entries[T Float](fromCount []T) []T { return fromCount[1:][:2*int(fromCount[0])] }

// decode sets r to the listed rows of x, which are ldx apart and start at their
// counts. It drops indices from inputs on, and ends each row with a 1 at that
// index, for the constant. It needs the room that roomFor makes.
func (r *sparseRows[T]) decode(x []T, ldx int, rows []int32, inputs int) {
	// The first two loops are short, so that the rows' cache misses overlap.
	for _, row := range rows {
		r.starts = append(r.starts, int32(x[int(row)*ldx]))
	}
	for i, row := range rows {
		pairs := x[int(row)*ldx+1:][:2*r.starts[i+1]]
		r.starts[i+1] = r.starts[i] + int32(countBelow(pairs, T(inputs))) + 1
	}
	for i, row := range rows {
		start, last := r.starts[i], r.starts[i+1]-1
		index := r.index[start:last]
		value, pairs := r.value[start:][:len(index)], x[int(row)*ldx+1:]
		for p := range index {
			value[p] = pairs[2*p+1]
			index[p] = int32(pairs[2*p])
		}
		r.index[last] = int32(inputs)
		r.value[last] = 1
	}
}

// countBelow returns the number of pairs whose index is below limit. It reads an
// index in every cache line up to there, which fetches them.
func countBelow[T Float](pairs []T, limit T) int {
	const line = 16
	p := 0
	for p < len(pairs) && pairs[p] < limit {
		p += line
	}
	p = min(p, len(pairs))
	for p > 0 && pairs[p-2] >= limit {
		p -= 2
	}
	return p / 2
}

// transpose sets r to the transpose of x, which has the given number of columns.
// r must have room for it, and for one row more.
func (r *sparseRows[T]) transpose(x *sparseRows[T], cols int) {
	// next[j] counts the entries of row j−1, and then says where row j's next goes.
	r.starts = r.starts[:cols+2]
	clear(r.starts)
	next, counts := r.starts[1:], r.starts[2:]
	for _, j := range x.index[:x.starts[x.rows()]] {
		counts[j]++
	}
	var total int32
	for j, count := range counts {
		total += count
		counts[j] = total
	}
	index, value := r.index, r.value[:len(r.index)]
	for i := range x.rows() {
		from, to := x.starts[i], x.starts[i+1]
		values := x.value[from:to]
		for p, j := range x.index[from:to] {
			at := next[j]
			next[j] = at + 1
			index[at] = int32(i)
			value[at] = values[p]
		}
	}
	r.starts = r.starts[:cols+1]
}
