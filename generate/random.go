package main

import "math"

// normal is the Box–Muller transform of two hashes of each element's index.
func (t looper) normal() {
	t.elementwise("Normal", "(x, y []T, key0, key1 uint32)", func(l *loop) {
		h := l.apply(xor32, l.hash(l.pass.counter("key0", l.width)), l.uniform(l.pass.scalar32("key1")))
		uniform := l.unary(fromInt32, l.shift(shiftRight32, l.hash(h), 1))
		uniform = l.timesPlus(uniform, l.number(0x1p-31), l.number(0x1p-32))
		radius := l.root(l.times(l.logNormal(uniform, func(e value) value { return e }), l.number(-2)))
		angle := l.unary(fromInt32, l.hash(l.apply(add32, h, l.int32(0x9e3779b9))))
		angle = l.times(angle, l.number(math.Pi*0x1p-31))
		l.store("y", l.sinCos(angle, radius, func(cos value) { l.store("x", cos) }))
	})
}

func (l *loop) int32(x uint32) value { return l.uniform(l.pass.word32(x)) }

// hash is the function of that name in package asm.
func (l *loop) hash(h value) value {
	fold := func(h value, n int) value { return l.apply(xor32, h, l.shift(shiftRight32, h, n)) }
	h = l.apply(multiply32, fold(h, 16), l.int32(0x7feb352d))
	h = l.apply(multiply32, fold(h, 15), l.int32(0x846ca68b))
	return fold(h, 16)
}

// normalMixture uses formula 26.2.17 of Abramowitz and Stegun for the upper
// tail: the density times a polynomial in 1/(1 + 0.2316419·|z|).
func (t looper) normalMixture() {
	t.elementwise("NormalMixture", "(mean, invSD []T, t T) (cdf, pdf T)", func(l *loop) {
		z := l.times(l.minus(l.scalar("t"), l.load("mean")), l.load("invSD"))
		density := l.exp(l.timesPlus(l.times(z, z), l.number(-0.5), l.number(-0.9189385332046728)))
		l.accumulate(1, l.times(density, l.load("invSD")))
		u := l.over(l.number(1), l.timesPlus(l.abs(z), l.number(0.2316419), l.number(1)))
		beyond := l.times(l.horner(u, []float64{0, 0.319381530, -0.356563782, 1.781477937, -1.821255978, 1.330274429}), density)
		l.accumulate(0, l.choose(z, less, l.number(0), beyond, l.minus(l.number(1), beyond)))
	})
}
