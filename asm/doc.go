// Package asm holds arcgp's micro-kernels: generated AVX2, AVX-512 and NEON
// assembly, a Go twin of each routine, and the choice between them.
//
// The routines are reached through packages blas and features. Run
//
//	go test -bench . github.com/arcgp/arcgp/asm
//
// to time each one on every instruction set that the CPU has.
//
// # Choice of instruction set
//
// The widest set that the CPU and the operating system support is chosen at
// start-up. The environment variable ARCGP_ISA forces one: go, avx2, avx512
// or, on arm64, neon. The build tag purego leaves the assembly out.
//
// # Accuracy
//
// With ε = 2⁻²³ for float32 and 2⁻⁵² for float64:
//
//	          error          valid range, float32   valid range, float64
//	exp       2ε, relative   −86.9 ≤ x ≤ 88.7       −708 ≤ x ≤ 709.7
//	log       2ε, relative   every x > 0            every x > 0
//	sin, cos  2ε, absolute   |x| ≤ 1e5              |x| ≤ 1e9
//
// Below its range exp goes to zero without passing through subnormal numbers,
// and above it to +Inf. The logarithm of zero is −Inf and that of a negative
// number NaN. Beyond their range sin and cos lose accuracy but stay within
// [−1, 1]; of an infinity they are NaN. NaN always gives NaN.
package asm

//go:generate go run -C ../generate . -isa avx2 -pkg asm -out ../asm/avx2_amd64.s -stubs ../asm/avx2_amd64.go -table ../asm/avx2_set_amd64.go
//go:generate go run -C ../generate . -isa avx512 -pkg asm -out ../asm/avx512_amd64.s -stubs ../asm/avx512_amd64.go -table ../asm/avx512_set_amd64.go
//go:generate go run -C ../generate . -isa neon -text ../asm/neon_arm64.s -table ../asm/neon_arm64.go
