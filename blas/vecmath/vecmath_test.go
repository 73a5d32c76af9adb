package vecmath

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/numtest/kerneltest"
)

// Package asm tests the error bounds over the whole ranges.
func TestAgainstMath(t *testing.T) {
	testAgainstMath[float32](t)
	testAgainstMath[float64](t)
}

func testAgainstMath[T blas.Float](t *testing.T) {
	for _, n := range []int{0, 1, block + 3} {
		x := kerneltest.Uniform(rand.New(rand.NewPCG(1, 2)), make([]T, n), -10, 10)
		check := func(name string, got []T, f func(float64) float64) {
			want := make([]float64, n)
			for i, v := range x {
				want[i] = f(float64(v))
			}
			kerneltest.Close(t, name, got, want, 3*kerneltest.Epsilon[T]())
		}
		out, inPlace := make([]T, n), slices.Clone(x)
		Exp(out, x)
		check("Exp", out, math.Exp)
		Log(inPlace, inPlace)
		check("Log", inPlace, math.Log)
		copy(inPlace, x)
		SinCos(out, inPlace, inPlace)
		check("sin", out, math.Sin)
		check("cos", inPlace, math.Cos)
	}
}

func TestNormal(t *testing.T) {
	const n = 20001
	x, next, narrow := make([]float64, n), make([]float64, n), make([]float32, n)
	Normal(x, 1)
	Normal(next, 2)
	Normal(narrow, 1)
	kerneltest.Close(t, "float32", narrow, x, 1e-3)
	moments := make([]float64, 3)
	for i, v := range x {
		moments[0] += v / n
		moments[1] += v * v / n
		moments[2] += v * next[i] / n
	}
	kerneltest.Close(t, "mean, variance and covariance with the next seed", moments, []float64{0, 1, 0}, 4/math.Sqrt(n))
}

func TestLengthsMustAgree(t *testing.T) {
	long, short := make([]float64, 3), make([]float64, 2)
	for name, call := range map[string]func(){
		"Exp": func() { Exp(long, short) },
		"Log": func() { Log(short, long) },
		"sin": func() { SinCos(short, long, long) },
		"cos": func() { SinCos(long, short, long) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if recover() == nil || long[0] != 0 || short[0] != 0 {
					t.Error("no panic, or something was written first")
				}
			}()
			call()
		})
	}
}

func TestNoAllocation(t *testing.T) {
	x, y := make([]float32, 100), make([]float32, 100)
	allocations := testing.AllocsPerRun(3, func() {
		Normal(x, 1)
		Exp(x, x)
		Log(x, x)
		SinCos(x, y, x)
	})
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}
