package rows

import (
	"slices"
	"sort"

	"gonum.org/v1/gonum/mat"
)

// A Row is one row, but for its targets. If Index is nil, Value holds every input.
// Otherwise Value holds those that Index lists, in increasing order, and all others
// are zero. A listed value is not zero, unless it is −0.
type Row struct {
	Index []int32
	Value []float64

	Gaps []int32 // as in [Gapped]

	// As in [Annotations]. Where the table has none, Weight is 1 and the others are 0.
	Weight, Order, NoiseSD float64
	Group                  uint64
}

// Expand writes every input of r to dst.
func (r Row) Expand(dst []float64) {
	if r.Index == nil {
		copy(dst, r.Value)
		return
	}
	clear(dst)
	for k, j := range r.Index {
		dst[j] = r.Value[k]
	}
}

// A MatrixReader reads the rows of any matrix, in memory that it reuses. The zero
// value is ready for use, and must not be copied afterwards.
type MatrixReader struct {
	index   []int32
	value   []float64
	collect func(i, j int, v float64) // kept, since making it allocates
}

// Row returns row i of x, which is sparse if x is a [mat.RowNonZeroDoer]. Values
// that x gives for the same column add up. The row is valid until the next call,
// and must not be changed.
func (r *MatrixReader) Row(x mat.Matrix, i int) Row {
	row := r.inputs(x, i)
	row.Weight = 1
	if gapped, ok := x.(Gapped); ok {
		row.Gaps = gapped.Gaps(i)
	}
	return row
}

func (r *MatrixReader) inputs(x mat.Matrix, i int) Row {
	switch x := x.(type) {
	case *CSR:
		return x.Row(i)
	case gappedCSR:
		return x.Row(i)
	case mat.RowNonZeroDoer:
		return r.nonZeros(x, i)
	case mat.RawRowViewer:
		return Row{Value: x.RawRowView(i)}
	}
	_, cols := x.Dims()
	r.value = slices.Grow(r.value[:0], cols)[:cols]
	for j := range r.value {
		r.value[j] = x.At(i, j)
	}
	return Row{Value: r.value}
}

func (r *MatrixReader) nonZeros(x mat.RowNonZeroDoer, i int) Row {
	if r.collect == nil {
		r.index = []int32{}
		r.collect = r.add
	}
	r.index = r.index[:0]
	r.value = r.value[:0]
	x.DoRowNonZero(i, r.collect)
	if !slices.IsSorted(r.index) {
		sort.Stable((*byColumn)(r))
	}
	r.compact()
	return Row{Index: r.index, Value: r.value}
}

func (r *MatrixReader) add(_, j int, v float64) {
	if j != int(int32(j)) {
		j = -1 // out of range, as it is for any table
	}
	r.index = append(r.index, int32(j))
	r.value = append(r.value, v)
}

// compact adds up the values of each column, and drops the zeros.
func (r *MatrixReader) compact() {
	n := 0
	sum := 0.0
	for k, j := range r.index {
		sum += r.value[k]
		if k+1 < len(r.index) && r.index[k+1] == j {
			continue
		}
		if sum != 0 {
			r.index[n] = j
			r.value[n] = sum
			n++
		}
		sum = 0
	}
	r.index = r.index[:n]
	r.value = r.value[:n]
}

type byColumn MatrixReader

func (r *byColumn) Len() int           { return len(r.index) }
func (r *byColumn) Less(a, b int) bool { return r.index[a] < r.index[b] }
func (r *byColumn) Swap(a, b int) {
	r.index[a], r.index[b] = r.index[b], r.index[a]
	r.value[a], r.value[b] = r.value[b], r.value[a]
}

// Within reports whether all of r lies in the first n columns.
func (r Row) Within(n int) bool {
	if r.Index == nil {
		return len(r.Value) <= n
	}
	return len(r.Index) == 0 || r.Index[0] >= 0 && int(r.Index[len(r.Index)-1]) < n
}
