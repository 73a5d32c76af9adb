package microkernel

import "unsafe"

// cacheLine is in bytes. It is also the size of the widest vector.
const cacheLine = 64

// Size returns the bytes in a T.
func Size[T Float]() int { return int(unsafe.Sizeof(T(0))) }

// Aligned returns n zeros that start on a cache line, so that no vector load
// from a padded row straddles two.
func Aligned[T Float](n int) []T {
	s := make([]T, n+cacheLine/Size[T]())
	skip := int(-uintptr(unsafe.Pointer(&s[0]))%cacheLine) / Size[T]()
	return s[skip : skip+n : skip+n]
}

// Room returns *buffer with length n, and replaces it if it is too short. Its elements
// may have any value.
func Room[T Float](buffer *[]T, n int) []T {
	if len(*buffer) < n {
		*buffer = Aligned[T](n + n/2)
	}
	return (*buffer)[:n]
}

// OddStride returns the least stride for rows of n elements that is an odd number of
// cache lines. Rows so far apart do not compete for a cache set.
func OddStride[T Float](n int) int {
	line := cacheLine / Size[T]()
	return (CeilDiv(n, line) | 1) * line
}

// CeilDiv returns n/d rounded up.
func CeilDiv(n, d int) int { return (n + d - 1) / d }

// RoundUp returns the least multiple of d that is at least n.
func RoundUp(n, d int) int { return CeilDiv(n, d) * d }

// Even returns the size of the fewest equal blocks of at most limit that cover
// n, rounded up to a multiple of unit. Equal blocks leave no short last one.
func Even(n, limit, unit int) int {
	if n > limit {
		n = CeilDiv(n, CeilDiv(n, limit))
	}
	return RoundUp(n, unit)
}
