package asm_test

import "github.com/arcgp/arcgp/internal/num/microkernel"

type float = microkernel.Float

// An operand is a slice that a routine is given, filled from [lo, hi).
type operand struct {
	n      int
	lo, hi float64
}

// A call runs one routine on operands, and returns its scalar results.
type call[T float] struct {
	name     string
	operands []operand
	flops    int // zero where memory is the measure
	run      func(k *microkernel.Set[T], s [][]T) []T
}

// span returns the elements from the first to the last of a matrix.
func span(rows, cols, stride int) int { return (rows-1)*stride + cols }

func signed(n int) operand   { return operand{n, -1, 1} }
func positive(n int) operand { return operand{n, 0.01, 3} }

// vectorCalls returns a call of each element-wise routine on n elements.
func vectorCalls[T float](n int) []call[T] {
	type set = microkernel.Set[T]
	s := signed(n)
	p := positive(n)
	rows := signed(span(2, n, n+16))
	plain := func(name string, f func(k *set, s [][]T), operands ...operand) call[T] {
		return call[T]{name, operands, 0, func(k *set, s [][]T) []T { f(k, s); return nil }}
	}
	sums := make([]T, 0, 4)
	return []call[T]{
		plain("Exp", func(k *set, s [][]T) { k.Exp(s[0], s[1]) }, s, operand{n, -5, 5}),
		plain("Log", func(k *set, s [][]T) { k.Log(s[0], s[1]) }, s, p),
		plain("Sqrt", func(k *set, s [][]T) { k.Sqrt(s[0], s[1]) }, s, p),
		plain("Step", func(k *set, s [][]T) { k.Step(s[0], s[1]) }, s, s),
		plain("SinCos", func(k *set, s [][]T) { k.SinCos(s[0], s[1], s[2]) }, s, s, operand{n, -10, 10}),
		plain("Mul", func(k *set, s [][]T) { k.Mul(s[0], s[1], s[2]) }, s, s, s),
		plain("MulAdd", func(k *set, s [][]T) { k.MulAdd(s[0], s[1], s[2]) }, s, s, s),
		plain("Scale", func(k *set, s [][]T) { k.Scale(s[0], s[1], 1.5) }, s, s),
		plain("Axpy", func(k *set, s [][]T) { k.Axpy(s[0], s[1], 1.5) }, s, s),
		plain("SinCosRows", func(k *set, s [][]T) { k.SinCosRows(s[0], s[1], s[2], 2, n, n+16, 0.7) }, rows, rows, rows),
		plain("SinCosBackward", func(k *set, s [][]T) { k.SinCosBackward(s[0], s[1], s[2], s[3], s[4], 2, n, n+16) }, rows, rows, rows, rows, rows),
		plain("ReLUBackward", func(k *set, s [][]T) { k.ReLUBackward(s[0], s[1], s[2]) }, s, s, s),
		plain("SquareBackward", func(k *set, s [][]T) { k.SquareBackward(s[0], s[1], s[2]) }, s, p, s),
		plain("Normal", func(k *set, s [][]T) { k.Normal(s[0], s[1], 0xfffffff0, 77) }, s, s),
		plain("Adam", func(k *set, s [][]T) { k.Adam(s[0], s[1], s[2], s[3], 0.1, 0.9, 0.999, 1e-8) }, s, s, p, s),
		plain("Sample", func(k *set, s [][]T) { k.Sample(s[0], s[1], s[2], s[3], s[4]) }, s, s, s, p, s),
		plain("Perturb", func(k *set, s [][]T) { k.Perturb(s[0], s[1], s[2], s[3], 0.7) }, s, s, s, s),
		plain("Weights", func(k *set, s [][]T) { k.Weights(s[0], s[1], s[2], s[3], 0.7) }, s, s, s, s),
		plain("Rotate", func(k *set, s [][]T) { k.Rotate(s[0], s[1], 0.6, -0.8) }, s, s),
		{"AbsSum", []operand{s}, 0, func(k *set, s [][]T) []T { return append(sums, k.AbsSum(s[0])) }},
		{"DotAxpy", []operand{s, s, s, s, s, s}, 16 * n, func(k *set, s [][]T) []T {
			d0, d1, d2, d3 := k.DotAxpy(s[0], s[1], s[2], s[3], s[4], s[5], 0.7, -0.4, 0.2, 0.9)
			return append(sums, d0, d1, d2, d3)
		}},
		{"Dot", []operand{s, s}, 0, func(k *set, s [][]T) []T { return append(sums, k.Dot(s[0], s[1])) }},
		{"Sum", []operand{s}, 0, func(k *set, s [][]T) []T { return append(sums, k.Sum(s[0])) }},
		{"NormalMixture", []operand{s, p}, 0, func(k *set, s [][]T) []T {
			cdf, pdf := k.NormalMixture(s[0], s[1], 0.3)
			return append(sums, cdf, pdf)
		}},
		{"PerturbBackward", []operand{s, s, s, s, s, s}, 0, func(k *set, s [][]T) []T {
			a, b, c := k.PerturbBackward(s[0], s[1], s[2], s[3], s[4], s[5], 0.7, 0.4, 1.3)
			return append(sums, a, b, c)
		}},
		{"WeightsBackward", []operand{s, s, s, s, s, s}, 0, func(k *set, s [][]T) []T {
			a, b, c := k.WeightsBackward(s[0], s[1], s[2], s[3], s[4], s[5], 0.7, 0.4)
			return append(sums, a, b, c)
		}},
	}
}

// gemmCall multiplies row-major operands, or a transposed a, with padded rows.
func gemmCall[T float](m, n, depth, pad int, transposed bool, alpha, beta T, relu bool) call[T] {
	rsa, csa := depth+pad, 1
	a := span(m, depth, depth+pad)
	if transposed {
		rsa, csa = 1, m+pad
		a = span(depth, m, m+pad)
	}
	ld := n + pad
	return call[T]{
		"Gemm", []operand{signed(a), signed(span(depth, n, ld)), signed(span(m, n, ld))}, 2 * m * n * depth,
		func(k *microkernel.Set[T], s [][]T) []T {
			k.Gemm(m, n, depth, alpha, s[0], rsa, csa, s[1], ld, k.NR, beta, s[2], ld, relu)
			return nil
		},
	}
}

// rowCalls returns the routines that run along m rows of a given depth, against
// n rows of weights. Those that need whole vectors or row groups get them.
func rowCalls[T float](m, n, depth, pad, lanes int) []call[T] {
	type set = microkernel.Set[T]
	grouped := microkernel.RoundUp(m, microkernel.RowGroup)
	padded := microkernel.RoundUp(depth, lanes)
	ld, ldo := padded+pad, grouped+pad
	reversed := make([]int32, 2*grouped)
	for i := range reversed {
		reversed[i] = int32(grouped - 1 - i%grouped)
	}
	a := signed(span(grouped, depth, ld))
	transposed := signed(span(depth, grouped, ldo))
	w := signed(span(n, padded, ld))
	out := signed(span(n, grouped, ldo))
	phi := signed(span(m, padded, ld))
	g := signed(span(n, m, ldo))
	backward := func(name string, pick func(k *set) microkernel.BackwardFunc[T]) call[T] {
		return call[T]{name, []operand{phi, w, w, g, g, w, w, phi}, 8 * m * n * padded, func(k *set, s [][]T) []T {
			pick(k)(m, n, padded, s[0], ld, s[1], s[2], ld, s[3], s[4], ldo, s[5], s[6], s[7])
			return nil
		}}
	}
	gemmDots := func(beta T) call[T] {
		operands := []operand{a, signed(span(n, depth, ld)), signed(span(grouped, n, n+pad))}
		return call[T]{"GemmDots", operands, 2 * grouped * n * depth, func(k *set, s [][]T) []T {
			k.GemmDots(grouped, n, depth, -0.5, s[0], ld, s[1], ld, beta, s[2], n+pad)
			return nil
		}}
	}
	features := signed(span(m, depth, ld))
	return []call[T]{
		gemmDots(0),
		gemmDots(0.25),
		{"GemmCosSin", []operand{g, signed(span(n, depth, ld)), features, features}, 0, func(k *set, s [][]T) []T {
			k.GemmCosSin(m, depth, n, s[0], 1, ldo, s[1], ld, 0.7, s[2], s[3], ld)
			return nil
		}},
		{"Transpose", []operand{a, transposed}, 0, func(k *set, s [][]T) []T {
			k.Transpose(grouped, depth, s[0], ld, s[1], ldo)
			return nil
		}},
		{"Gather", []operand{a, transposed}, 0, func(k *set, s [][]T) []T {
			k.Gather(grouped, depth, reversed, s[0], ld, s[1], ldo)
			return nil
		}},
		{"Dots", []operand{a, signed(span(n, depth, ld)), out}, 2 * grouped * n * depth, func(k *set, s [][]T) []T {
			k.Dots(grouped, n, depth, s[0], ld, s[1], ld, s[2], ldo)
			return nil
		}},
		{"Moments", []operand{signed(span(grouped, padded, ld)), w, w, out, out}, 4 * grouped * n * padded, func(k *set, s [][]T) []T {
			k.Moments(grouped, n, padded, s[0], ld, s[1], s[2], ld, s[3], s[4], ldo)
			return nil
		}},
		backward("MomentsBackward", func(k *set) microkernel.BackwardFunc[T] { return k.MomentsBackward }),
		backward("MomentsBackwardReLU", func(k *set) microkernel.BackwardFunc[T] { return k.MomentsBackwardReLU }),
	}
}

// rotateCall applies m rotations to rows of n elements, downwards or upwards.
func rotateCall[T float](m, n, pad int, upwards bool) call[T] {
	first, step := 0, n+pad
	if upwards {
		first, step = m*step, -step
	}
	small := operand{m, -0.7, 0.7}
	return call[T]{"RotateRows", []operand{small, small, signed(span(m+1, n, n+pad))}, 6 * m * n,
		func(k *microkernel.Set[T], s [][]T) []T {
			k.RotateRows(m, n, s[0], s[1], s[2], first, step)
			return nil
		},
	}
}
