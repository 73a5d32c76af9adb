package main

import "fmt"

func (t looper) arithmetic() {
	t.elementwise("Sqrt", "(dst, x []T)", func(l *loop) {
		l.store("dst", l.root(l.load("x")))
	})
	t.elementwise("Mul", "(dst, x, y []T)", func(l *loop) {
		l.store("dst", l.times(l.load("x"), l.load("y")))
	})
	t.elementwise("MulAdd", "(dst, x, y []T)", func(l *loop) {
		l.store("dst", l.plusProduct(l.load("dst"), l.load("x"), l.load("y")))
	})
	t.elementwise("Scale", "(dst, x []T, a T)", func(l *loop) {
		l.store("dst", l.times(l.load("x"), l.scalar("a")))
	})
	t.elementwise("Axpy", "(y, x []T, a T)", func(l *loop) {
		l.store("y", l.plusProduct(l.load("y"), l.load("x"), l.scalar("a")))
	})
	t.elementwise("Dot", "(x, y []T) T", func(l *loop) {
		l.accumulate(0, l.times(l.load("x"), l.load("y")))
	})
	t.elementwise("Sum", "(x []T) T", func(l *loop) {
		l.accumulate(0, l.load("x"))
	})
}

// linear describes the vector routines that only BLAS and LAPACK need.
func (t looper) linear() {
	t.elementwise("AbsSum", "(x []T) T", func(l *loop) {
		l.accumulate(0, l.abs(l.load("x")))
	})
	t.elementwise("Rotate", "(x, y []T, cos, sin T)", func(l *loop) {
		x, y := l.load("x"), l.load("y")
		cos, sin := l.scalar("cos"), l.scalar("sin")
		l.store("x", l.plusProduct(l.times(sin, y), cos, x))
		l.store("y", l.minusProduct(l.times(cos, y), sin, x))
	})
	t.elementwise("DotAxpy", "(y, x, a0, a1, a2, a3 []T, s0, s1, s2, s3 T) (d0, d1, d2, d3 T)", func(l *loop) {
		x, y := l.load("x"), l.load("y")
		for i := range rowGroup {
			a := l.load(fmt.Sprint("a", i))
			l.accumulateProduct(i, a, x)
			l.plusProduct(y, a, l.scalar(fmt.Sprint("s", i)))
		}
		l.store("y", y)
	})
}

func (t looper) activations() {
	t.elementwise("Step", "(dst, x []T)", func(l *loop) {
		x := l.atLeast(l.load("x"), 0)
		l.store("dst", l.choose(x, greater, l.number(0), l.number(1), x))
	})
	t.elementwise("SinCosBackward", "(dz, sin, cos, dSin, dCos []T, m, n, ld int)", func(l *loop) {
		l.store("dz", l.minusProduct(l.times(l.load("cos"), l.load("dSin")), l.load("sin"), l.load("dCos")))
	})
	t.elementwise("ReLUBackward", "(dz, phi, dPhi []T)", func(l *loop) {
		l.store("dz", l.choose(l.load("phi"), greater, l.number(0), l.load("dPhi"), nil))
	})
	t.elementwise("SquareBackward", "(dz, phi, dPhi []T)", func(l *loop) {
		z := l.root(l.load("phi"))
		l.store("dz", l.times(l.plus(z, z), l.load("dPhi")))
	})
}

// adam divides exactly. The approximate reciprocal square root is infinite at
// zero, and differs between processors.
func (t looper) adam() {
	const tiny = 1e-15 // microkernel.Tiny
	t.elementwise("Adam", "(params, m, v, grad []T, rate, beta1, beta2, eps T)", func(l *loop) {
		flush := func(x value, least float64) value {
			return l.choose(l.abs(x), notLess, l.number(least), x, nil)
		}
		decay := func(moment, beta string, x value, least float64) value {
			b := l.scalar(beta)
			average := flush(l.plusProduct(l.times(x, l.minus(l.number(1), b)), l.load(moment), b), least)
			l.store(moment, average)
			return average
		}
		g := flush(l.load("grad"), tiny)
		m := decay("m", "beta1", g, tiny)
		v := decay("v", "beta2", l.times(g, g), tiny*tiny)
		step := l.over(m, l.plus(l.root(v), l.scalar("eps")))
		l.store("params", l.minusProduct(l.load("params"), step, l.scalar("rate")))
	})
}
