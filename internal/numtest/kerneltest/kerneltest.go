// Package kerneltest helps to test numerical code on every instruction set.
package kerneltest

import (
	"math"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/arcgp/arcgp/internal/num/microkernel"
	"github.com/arcgp/arcgp/internal/num/simd"
)

// Emulated reports whether the tests run under a slow emulator.
func Emulated() bool { return os.Getenv("ARCGP_EMULATED") != "" }

// Each runs f as a subtest for each instruction set. One that this CPU cannot
// run is a skip that names it.
func Each[T microkernel.Float](t *testing.T, f func(t *testing.T, k *microkernel.Set[T])) {
	t.Helper()
	for _, k := range simd.All[T]() {
		t.Run(k.Name+"/"+TypeName[T](), func(t *testing.T) {
			if !k.Supported {
				t.Skipf("this CPU cannot run %s", k.Name)
			}
			f(t, k)
		})
	}
}

// EachChosen is Each for code that uses whichever set is chosen. No other test
// may run in parallel with it.
func EachChosen(t *testing.T, f func(t *testing.T)) {
	t.Helper()
	usual := microkernel.Build.Chosen
	defer func() { microkernel.Build.Chosen = usual }()
	for i, k := range simd.All[float64]() {
		t.Run(k.Name, func(t *testing.T) {
			if !k.Supported {
				t.Skipf("this CPU cannot run %s", k.Name)
			}
			microkernel.Build.Chosen = i
			f(t)
		})
	}
}

// TypeName returns "float32" or "float64".
func TypeName[T microkernel.Float]() string {
	if microkernel.Size[T]() == 4 {
		return "float32"
	}
	return "float64"
}

// Epsilon returns the gap between one and the next T.
func Epsilon[T microkernel.Float]() float64 {
	if microkernel.Size[T]() == 4 {
		return 0x1p-23
	}
	return 0x1p-52
}

// Uniform fills x with draws from [lo, hi) and returns it.
func Uniform[T microkernel.Float](r *rand.Rand, x []T, lo, hi float64) []T {
	for i := range x {
		x[i] = T(lo + (hi-lo)*r.Float64())
	}
	return x
}

// Close fails the test unless each |got − want| ≤ tolerance·(1 + |want|).
// NaN matches NaN, and an infinity itself.
func Close[T, U microkernel.Float](tb testing.TB, name string, got []T, want []U, tolerance float64) {
	tb.Helper()
	if len(got) != len(want) {
		tb.Fatalf("%s: got %d elements, want %d", name, len(got), len(want))
	}
	for i := range want {
		g, w := float64(got[i]), float64(want[i])
		near := !math.IsInf(w, 0) && math.Abs(g-w) <= tolerance*(1+math.Abs(w))
		if !near && g != w && (!math.IsNaN(g) || !math.IsNaN(w)) {
			tb.Fatalf("%s: element %d of %d is %v, want %v", name, i, len(want), g, w)
		}
	}
}
