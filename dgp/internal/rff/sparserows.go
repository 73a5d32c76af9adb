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

// add appends a row that has those of the pairs whose index is below inputs, and
// then a 1 at that index, for the constant.
func (r *sparseRows[T]) add(pairs []T, inputs int) {
	for len(pairs) > 0 && pairs[len(pairs)-2] >= T(inputs) {
		pairs = pairs[:len(pairs)-2]
	}
	start, count := int(r.starts[r.rows()]), len(pairs)/2
	index, value := r.index[start:][:count], r.value[start:][:count]
	for p := range index {
		index[p] = int32(pairs[2*p])
		value[p] = pairs[2*p+1]
	}
	r.index[start+count] = int32(inputs)
	r.value[start+count] = 1
	r.starts = append(r.starts, int32(start+count+1))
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
