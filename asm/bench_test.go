package asm_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/arcgp/arcgp/internal/num/microkernel"
	"github.com/arcgp/arcgp/internal/num/simd"
	"github.com/arcgp/arcgp/internal/numtest/kerneltest"
)

// vectorLength keeps the operands of an element-wise routine in L1.
const vectorLength = 512

// BenchmarkKernel times each routine on operands that stay in the cache.
func BenchmarkKernel(b *testing.B) {
	benchmarkKernels[float32](b)
	benchmarkKernels[float64](b)
}

func benchmarkKernels[T float](b *testing.B) {
	for _, k := range simd.All[T]() {
		if !k.Supported {
			continue
		}
		pack := call[T]{"Pack", []operand{signed(32 * 64), signed(32 * 64)}, 0, func(k *microkernel.Set[T], s [][]T) []T {
			k.Pack(32, 64, s[0], 64, s[1])
			return nil
		}}
		calls := []call[T]{gemmCall[T](24, k.NR, 96, 0, false, 1, 0, false), pack, rotateCall[T](64, 256/microkernel.Size[T](), 0, false)}
		calls = append(calls, rowCalls[T](24, 3, 400/microkernel.Size[T](), 0, k.Lanes)...)
		for _, c := range append(calls, vectorCalls[T](vectorLength)...) {
			b.Run(c.name+"/isa="+k.Name+"/type="+kerneltest.TypeName[T](), func(b *testing.B) { benchmarkCall(b, k, c) })
		}
	}
}

func benchmarkCall[T float](b *testing.B, k *microkernel.Set[T], c call[T]) {
	random := rand.New(rand.NewPCG(1, 2))
	elements := 0
	operands := make([][]T, len(c.operands))
	for i, o := range c.operands {
		operands[i] = kerneltest.Uniform(random, microkernel.Aligned[T](o.n), o.lo, o.hi)
		elements += o.n
	}
	b.ReportAllocs()
	if c.flops == 0 {
		b.SetBytes(int64(elements * microkernel.Size[T]()))
	}
	for b.Loop() {
		c.run(k, operands)
	}
	if c.flops > 0 {
		b.ReportMetric(float64(c.flops)*float64(b.N)/b.Elapsed().Seconds()/1e9, "GFLOP/s")
	}
}

// BenchmarkMath is the yardstick for Exp and SinCos: package math on as many
// elements, from the same ranges.
func BenchmarkMath(b *testing.B) {
	x := kerneltest.Uniform(rand.New(rand.NewPCG(1, 2)), make([]float64, vectorLength), -5, 5)
	sin, cos := make([]float64, len(x)), make([]float64, len(x))
	b.Run("Exp", func(b *testing.B) {
		for b.Loop() {
			for i, v := range x {
				sin[i] = math.Exp(v)
			}
		}
	})
	b.Run("SinCos", func(b *testing.B) {
		for b.Loop() {
			for i, v := range x {
				sin[i], cos[i] = math.Sincos(2 * v)
			}
		}
	})
}
