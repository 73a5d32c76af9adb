package main

// A machine is a back end for the routines that are described without naming an
// instruction. R is its type of integer register, and V of vector register.
// Pointers and strides count bytes.
type machine[R, V any] interface {
	routine(field, signature string, body func())
	vectorBytes() int

	// vectors returns all the vector registers that a description may use.
	vectors() []V

	// These return a new register that holds an argument, the base of a slice
	// argument, an argument that counts elements, or a constant.
	integer(name string) R
	pointer(name string) R
	stride(name string) R
	constant(n int) R

	add(dst, src R)
	addConstant(dst R, n int)
	multiply(dst, src R)

	// int32At returns a new register that holds element i+ahead of a slice.
	int32At(slice, i R, ahead int) R

	// ifLess runs body if a < b.
	ifLess(a, b R, body func())

	// countUp runs body for each value of i below end, and at least once.
	countUp(i, end R, body func())

	// strips cuts the whole vectors in n elements into runs of at most most,
	// and runs body for each. It emits body once for every width.
	strips(n R, most int, body func(width int))

	// broadcast fills dst with element i of a slice.
	broadcast(dst V, slice, i R)

	// load and store move vector v of a row.
	load(dst V, row R, v int)
	store(src V, row R, v int)

	// addProduct adds x·y to sum with one rounding. For addRowProduct, y is
	// vector v of a row.
	addProduct(sum, x, y V)
	addRowProduct(sum, x V, row R, v int)

	// product sets dst to x·y, and dst may be either.
	product(dst, x, y V)

	// takeFrom sets z to y − z·x with one rounding. It may destroy y.
	takeFrom(z, x, y V)
}
