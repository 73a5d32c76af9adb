package asm

import "math"

func absSum[T float](x []T) (sum T) {
	for _, v := range x {
		sum += T(math.Abs(float64(v)))
	}
	return sum
}

func rotate[T float](x, y []T, cos, sin T) {
	for i, v := range y[:len(x)] {
		u := x[i]
		x[i], y[i] = cos*u+sin*v, cos*v-sin*u
	}
}

func rotateRows[T float](m, n int, cos, sin, a []T, first, step int) {
	for i := range m {
		row := first + i*step
		rotate(a[row:][:n], a[row+step:], cos[i], sin[i])
	}
}

func dotAxpy[T float](y, x, a0, a1, a2, a3 []T, s0, s1, s2, s3 T) (d0, d1, d2, d3 T) {
	n := len(y)
	a0, a1, a2, a3 = a0[:n], a1[:n], a2[:n], a3[:n]
	for i, v := range x[:n] {
		d0 += a0[i] * v
		d1 += a1[i] * v
		d2 += a2[i] * v
		d3 += a3[i] * v
		y[i] += s0*a0[i] + s1*a1[i] + s2*a2[i] + s3*a3[i]
	}
	return d0, d1, d2, d3
}
