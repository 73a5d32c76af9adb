package microkernel

// Sparse are the products of a sparse matrix of m rows with a dense one of n
// columns. Row i has value[p] in column index[p], for p from starts[i] up to
// starts[i+1]. So starts has m+1 elements, which never fall and need not begin
// at zero. A row may be empty, and its indices may repeat and come in any order.
//
// Lanes divides n, m or n may be zero, and b and c do not overlap. An element of
// the result takes its terms one at a time, in the order of p. A caller may
// therefore cut the work into runs of rows taken in turn, or along the dense
// columns, without changing a bit. It should, to keep a call to some million
// multiply-adds: assembly cannot be preempted.
type Sparse[T Float] struct {
	// SparseMul adds value[p]·b[index[p]*ldb+j] to c[i*ldc+j], for each p of
	// each row i, and each j < n.
	SparseMul func(m, n int, starts, index []int32, value []T, b []T, ldb int, c []T, ldc int)

	// SparseMulT multiplies by the transpose: it adds value[p]·c[i*ldc+j] to
	// b[index[p]*ldb+j]. It touches no row of b that index does not name.
	SparseMulT func(m, n int, starts, index []int32, value []T, c []T, ldc int, b []T, ldb int)
}
