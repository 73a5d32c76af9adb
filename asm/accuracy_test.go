package asm_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/arcgp/arcgp/internal/num/microkernel"
	"github.com/arcgp/arcgp/internal/numtest/kerneltest"
)

func pick[T float](single, double float64) float64 {
	if microkernel.Size[T]() == 4 {
		return single
	}
	return double
}

func samples[T float](lo, hi float64) []T {
	n := 200_000
	if testing.Short() {
		n = 2000
	}
	return append(kerneltest.Uniform(rand.New(rand.NewPCG(3, 4)), make([]T, n), lo, hi), T(lo), T(hi))
}

// within checks the documented bound of 2ε, relative to size(want). In float64
// package math's own rounding counts against it.
func within[T float](t *testing.T, name string, x, got []T, exact, size func(float64) float64) {
	t.Helper()
	for i, v := range x {
		want := exact(float64(v))
		if !(math.Abs(float64(got[i])-want) <= 2*kerneltest.Epsilon[T]()*size(want)) {
			t.Fatalf("%s(%v) = %v, want %v", name, v, got[i], want)
		}
	}
}

func TestExp(t *testing.T) {
	kerneltest.Each(t, testExp[float32])
	kerneltest.Each(t, testExp[float64])
}

func testExp[T float](t *testing.T, k *microkernel.Set[T]) {
	x := append(samples[T](pick[T](-86.9, -708), pick[T](88.7, 709)), samples[T](-1, 1)...)
	got := make([]T, len(x))
	k.Exp(got, x)
	within(t, "exp", x, got, math.Exp, math.Abs)

	inf, nan := T(math.Inf(1)), T(math.NaN())
	x = []T{0, nan, inf, -inf, 1e30, -1e30, T(pick[T](88.8, 709.8)), T(pick[T](-87.1, -708.2))}
	k.Exp(x, x)
	kerneltest.Close(t, "special values", x, []T{1, nan, inf, 0, inf, 0, inf, 0}, 0)

	x = []T{T(pick[T](88.5, 709.7))}
	k.Exp(x, x)
	kerneltest.Close(t, "the top of the range", x, []float64{pick[T](2.7230878250681117e38, 1.6549840276802644e308)}, 4*kerneltest.Epsilon[T]())
}

func TestLog(t *testing.T) {
	kerneltest.Each(t, testLog[float32])
	kerneltest.Each(t, testLog[float64])
}

func testLog[T float](t *testing.T, k *microkernel.Set[T]) {
	x := samples[T](pick[T](-149, -1074), pick[T](127.9, 1023.9))
	for i, e := range x {
		x[i] = T(math.Exp2(float64(e)))
	}
	x = append(x, samples[T](0.5, 2)...)
	got := make([]T, len(x))
	k.Log(got, x)
	within(t, "log", x, got, func(x float64) float64 {
		if x < 0x1p-1022 {
			return math.Log(x*0x1p600) - 600*math.Ln2
		}
		return math.Log(x)
	}, math.Abs)

	inf, nan := T(math.Inf(1)), T(math.NaN())
	x = []T{1, 0, T(math.Copysign(0, -1)), -1, inf, -inf, nan}
	k.Log(x, x)
	kerneltest.Close(t, "special values", x, []T{0, -inf, -inf, nan, inf, nan, nan}, 0)
}

func TestSinCos(t *testing.T) {
	kerneltest.Each(t, testSinCos[float32])
	kerneltest.Each(t, testSinCos[float64])
}

func testSinCos[T float](t *testing.T, k *microkernel.Set[T]) {
	limit := pick[T](1e5, 1e9)
	x := append(samples[T](-limit, limit), samples[T](-7, 7)...)
	sin, cos := make([]T, len(x)), make([]T, len(x))
	k.SinCos(sin, cos, x)
	one := func(float64) float64 { return 1 }
	within(t, "sin", x, sin, math.Sin, one)
	within(t, "cos", x, cos, math.Cos, one)

	x = samples[T](0, pick[T](127.9, 1023.9))
	for i, e := range x {
		x[i] = T(math.Exp2(float64(e))) * T(1-2*(i%2))
	}
	k.SinCos(sin[:len(x)], cos, x)
	for i := range x {
		if !(max(sin[i], -sin[i], cos[i], -cos[i]) <= 1) {
			t.Fatalf("sin and cos of %v are %v and %v", x[i], sin[i], cos[i])
		}
	}

	nan := T(math.NaN())
	k.SinCos(sin[:3], cos, []T{0, nan, T(math.Inf(-1))})
	kerneltest.Close(t, "special values", append(sin[:3], cos[:3]...), []T{0, nan, nan, 1, nan, nan}, 0)
}

func TestNormal(t *testing.T) {
	kerneltest.Each(t, testNormal[float32])
	kerneltest.Each(t, testNormal[float64])
}

// testNormal checks the distribution, and that neighbours, the two halves and
// the streams of neighbouring keys are uncorrelated.
func testNormal[T float](t *testing.T, k *microkernel.Set[T]) {
	n := len(samples[T](0, 1))
	x, y, next := make([]T, n), make([]T, n), make([]T, n)
	k.Normal(next, y, 5, 7)
	k.Normal(x, y, 5, 6)
	noise := 1 / math.Sqrt(float64(n))
	for name, other := range map[string][]T{"neighbour": x[1:], "pair": y, "next key": next} {
		if r := float64(k.Dot(other, x)) / float64(n); math.Abs(r) > 4*noise {
			t.Errorf("correlation with the %s is %v", name, r)
		}
	}
	for _, draws := range [][]T{x, y} {
		slices.Sort(draws)
		for i, v := range draws {
			if gap := math.Erfc(-float64(v)/math.Sqrt2)/2 - float64(i)/float64(n); math.Abs(gap) > 2*noise {
				t.Fatalf("the distribution function is off by %v at %v", gap, v)
			}
		}
	}
}
