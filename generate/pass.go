package main

// A register is a vector register of some back end.
type register interface{ Asm() string }

// A pass is a back end's side of one pass of an element-wise loop: over several
// vectors, over one, or over part of one. u counts the vectors in flight.
type pass interface {
	// load leaves zero in the lanes beyond the end, and store ignores them.
	load(slice string, u int) register
	store(slice string, u int, x register)

	// sum returns the register in which vector u adds to result i, and
	// accumulate adds to it the lanes of x that lie before the end.
	sum(i, u int) register
	accumulate(i, u int, x register)

	// These fill every lane with an argument, or with an element's bits.
	scalar(name string) register
	word(bits uint64) register

	// These do so for int32 lanes. counter gives width vectors of each element's
	// index plus an argument. With float64 only the lower half of each counts.
	scalar32(name string) register
	word32(bits uint32) register
	counter(offset string, width int) value

	// These return a new register.
	binary(op binary, x, y register) register
	unary(op unary, x register) register
	shift(op shift, x register, n int) register

	// choose gives yes where x p y holds and no elsewhere. A nil no is zero.
	choose(x register, p predicate, y, yes, no register) register

	// fused rounds once. It leaves the result in z and returns z, except that
	// multiplyAdd may return a new register instead.
	fused(op fused, z, x, y register) register
}

// A binary is an operation on x and y. Integers are as wide as an element,
// unless a name ends in 32.
type binary int

const (
	add binary = iota
	subtract
	multiply
	divide
	minimum // NaN if y is
	maximum // NaN if y is
	and
	notAnd // y without the bits of x
	or
	xor
	addInteger
	add32
	multiply32
	xor32
)

type unary int

const (
	duplicate unary = iota
	squareRoot
	fromInt32
)

// A shift brings in zeros.
type shift int

const (
	shiftLeft shift = iota
	shiftRight
	shiftRight32
)

type fused int

const (
	multiplyAdd     fused = iota // z·x + y
	addProduct                   // z + x·y
	subtractProduct              // z − x·y
)

type predicate int

const (
	equal predicate = iota
	less
	notLess // true of NaN
	greater
)
