package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// normal is the Box–Muller transform of two hashes of each element's index.
func (t *target) normal() {
	t.elementwise("Normal", "(x, y []T, key0, key1 uint32)", func(l *loop) {
		h := l.apply(l.xorInt, l.hash(l.counter("key0")), l.uniform(VBROADCASTSS, address(Param("key1"))))
		uniform := l.toFloat(l.shift(VPSRLD, l.hash(h), 1))
		uniform = l.timesPlus(uniform, l.number(0x1p-31), l.number(0x1p-32))
		radius := l.root(l.times(l.logNormal(uniform, func(e value) value { return e }), l.number(-2)))
		angle := l.toFloat(l.hash(l.apply(VPADDD, h, l.int32(0x9e3779b9))))
		angle = l.times(angle, l.number(math.Pi*0x1p-31))
		l.store("y", l.sinCos(angle, radius, func(cos value) { l.store("x", cos) }))
	})
}

func (l *loop) int32(x uint32) value { return l.uniform(VPBROADCASTD, l.constant(uint64(x))) }

// counter returns each element's index plus an argument, as int32. With
// float64 only the lower half of each register counts.
func (l *loop) counter(offset string) value {
	first := GP64()
	x := XMM()
	MOVL(address(Param(offset)), first.As32())
	ADDQ(l.index, first)
	VMOVD(first.As32(), x)
	start := l.uniform(VPBROADCASTD, x)
	return l.each(func(u int, dst Op) { VPADDD(l.data("iota").Offset(4*u*l.lanes()), start[u], dst) })
}

// hash is the function of that name in package asm.
func (l *loop) hash(h value) value {
	fold := func(h value, n int) value { return l.apply(l.xorInt, h, l.shift(VPSRLD, h, n)) }
	h = l.apply(VPMULLD, fold(h, 16), l.int32(0x7feb352d))
	h = l.apply(VPMULLD, fold(h, 15), l.int32(0x846ca68b))
	return fold(h, 16)
}

func (l *loop) toFloat(x value) value {
	return l.each(func(u int, dst Op) {
		src := x[u].(reg.VecVirtual)
		switch 4 * l.lanes() {
		case 16:
			l.fromInt32(src.AsX(), dst)
		case 32:
			l.fromInt32(src.AsY(), dst)
		default:
			l.fromInt32(src, dst)
		}
	})
}

// normalMixture uses formula 26.2.17 of Abramowitz and Stegun for the upper
// tail: the density times a polynomial in 1/(1 + 0.2316419·|z|).
func (t *target) normalMixture() {
	t.elementwise("NormalMixture", "(mean, invSD []T, t T) (cdf, pdf T)", func(l *loop) {
		z := l.times(l.minus(l.scalar("t"), l.load("mean")), l.load("invSD"))
		density := l.exp(l.timesPlus(l.times(z, z), l.number(-0.5), l.number(-0.9189385332046728)))
		l.accumulate(1, l.times(density, l.load("invSD")))
		u := l.over(l.number(1), l.timesPlus(l.abs(z), l.number(0.2316419), l.number(1)))
		beyond := l.times(l.horner(u, []float64{0, 0.319381530, -0.356563782, 1.781477937, -1.821255978, 1.330274429}), density)
		l.accumulate(0, l.choose(z, less, l.number(0), beyond, l.minus(l.number(1), beyond)))
	})
}
