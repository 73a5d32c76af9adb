package main

import (
	"math"
	"math/big"
)

func (t looper) functions() {
	t.elementwise("Exp", "(dst, x []T)", func(l *loop) {
		l.store("dst", l.exp(l.load("x")))
	})
	t.elementwise("Log", "(dst, x []T)", func(l *loop) {
		l.store("dst", l.log(l.load("x")))
	})
	sinCos := func(l *loop, scale value) {
		l.store("sin", l.sinCos(l.load("x"), scale, func(cos value) { l.store("cos", cos) }))
	}
	t.inFlight = max(t.inFlight, 3) // the chain is long, and three just fit AVX2's registers
	t.elementwise("SinCos", "(sin, cos, x []T)", func(l *loop) { sinCos(l, nil) })
	t.elementwise("SinCosRows", "(sin, cos, x []T, m, n, ld int, scale T)", func(l *loop) { sinCos(l, l.scalar("scale")) })
}

// The two parts of a constant: the nearest element, and what that leaves over.
func (p precision) ln2() (hi, lo float64) {
	return p.rounded(math.Ln2), pick(p, math.Ln2-0x1.62e43p-1, math.Ln2-0x1.62e42fefa39efp-1)
}

func (p precision) pi() (hi, lo float64) {
	return p.rounded(math.Pi), pick(p, math.Pi-0x1.921fb6p1, math.Pi-0x1.921fb54442d18p1)
}

// reduce writes x as k·(hi + lo) + r for the nearest integer k. It returns r,
// which overwrites x, and a number that has k + offset in its lowest bits:
// adding 1.5·2^mantissa rounds to an integer with no conversion to overflow.
func (l *loop) reduce(x value, hi, lo float64, offset int) (r, bits value) {
	magic := l.number(math.Ldexp(1.5, l.mantissa) + float64(offset))
	bits = l.plusProduct(l.copy(magic), x, l.number(1/(hi+lo)))
	k := l.minus(bits, magic)
	l.minusProduct(x, k, l.number(hi))
	return l.minusProduct(x, k, l.number(lo)), bits
}

// exp computes 2·exp(r)·2^(k−1). Halving the power of two lets it reach the
// largest k, and makes it zero where the result would be nearly subnormal.
func (l *loop) exp(x value) value {
	hi, lo := l.ln2()
	x = l.atMost(l.atLeast(x, pick(l.precision, -87.5, -708.5)), pick(l.precision, 89.0, 710.0))
	r, bits := l.reduce(x, hi, lo, l.bias-1)
	series := economise(func(i int64) *big.Rat { return overFactorial(2, i+1) }, -0.35, 0.35, pick(l.precision, 5, 10))
	p := l.horner(r, append([]float64{2}, series...))
	return l.times(p, l.shift(shiftLeft, bits, l.mantissa))
}

// log adds the special cases to logNormal.
func (l *loop) log(x value) value {
	least := math.Ldexp(1, 1-l.bias)
	lift := l.mantissa + 2
	lifted := l.choose(x, less, l.number(least), l.times(x, l.number(math.Ldexp(1, lift))), x)
	y := l.logNormal(lifted, func(e value) value {
		return l.minus(e, l.choose(x, less, l.number(least), l.number(float64(lift)), nil))
	})
	y = l.choose(x, less, l.number(math.Inf(1)), y, x)
	y = l.choose(x, equal, l.number(0), l.number(math.Inf(-1)), y)
	return l.choose(x, less, l.number(0), l.word(pick[uint64](l.precision, 0x7fc<<20, 0x7ff8<<48)), y)
}

// logNormal returns the logarithm of a positive normal number. It writes x as
// m·2^e with m in [√½, √2), lets adjust change e, and takes log m as 2·atanh s
// for s = f/(2 + f) and f = m − 1. Since 2s = f − s·f, the largest term is exact.
func (l *loop) logNormal(x value, adjust func(e value) value) value {
	low := l.pattern(math.Sqrt2 / 2)
	integers := math.Ldexp(1, l.mantissa)
	bits := l.apply(addInteger, x, l.word(l.pattern(1)-low))
	e := l.apply(or, l.shift(shiftRight, bits, l.mantissa), l.number(integers))
	e = adjust(l.minus(e, l.number(integers+float64(l.bias))))
	f := l.minus(l.apply(addInteger, l.apply(and, bits, l.word(1<<l.mantissa-1)), l.word(low)), l.number(1))
	s := l.over(f, l.plus(f, l.number(2)))
	square := l.times(s, s)
	series := economise(func(i int64) *big.Rat { return big.NewRat(-2, 2*i+3) }, 0, 0.03, pick(l.precision, 2, 6))
	y := l.minusProduct(f, s, l.timesPlus(l.horner(square, series), square, f))
	hi, lo := l.ln2()
	return l.plusProduct(l.plusProduct(y, e, l.number(lo)), e, l.number(hi))
}

// sinCos reduces x, which it overwrites, by multiples of π, so that the two
// results share a sign change and never swap. Limiting |r| keeps them within
// [−1, 1] where x is too large to reduce. It hands on the cosine early, to free
// its registers. Both results are multiplied by scale, unless that is nil.
func (l *loop) sinCos(x, scale value, useCos func(cos value)) (sin value) {
	const reach = 1.578 // π/2, and room for the rounding of 1/π
	hi, lo := l.pi()
	r, bits := l.reduce(x, hi, lo, 0)
	factor := l.shift(shiftLeft, bits, l.bits-1)
	finish := xor
	if scale != nil {
		factor = l.apply(xor, factor, scale)
		finish = multiply
	}
	size := l.abs(r)
	sign := l.apply(xor, r, size)
	size = l.atMost(size, reach)
	square := l.times(size, size)
	signed := l.apply(xor, size, sign)
	series := func(first int64, degree int) []float64 {
		term := func(i int64) *big.Rat { return overFactorial(2*(i%2)-1, 2*i+first) }
		return economise(term, 0, reach*reach, degree)
	}
	p := l.horners(square, append([]float64{1}, series(2, pick(l.precision, 4, 7))...), series(3, pick(l.precision, 3, 7)))
	useCos(l.apply(finish, p[0], factor))
	sin = l.timesPlus(p[1], l.times(square, signed), signed)
	return l.apply(finish, l.atLeast(l.atMost(sin, 1), -1), factor)
}
