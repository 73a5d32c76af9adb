//go:build !purego

package asm

import (
	"github.com/klauspost/cpuid/v2"
	"golang.org/x/sys/cpu"

	"github.com/arcgp/arcgp/internal/num/microkernel"
)

func assembly32() []*microkernel.Set[float32] {
	return []*microkernel.Set[float32]{setF32AVX2(), setF32AVX512()}
}

func assembly64() []*microkernel.Set[float64] {
	return []*microkernel.Set[float64]{setF64AVX2(), setF64AVX512()}
}

// Both libraries must agree. Each checks that the operating system saves the
// wide registers; x/sys/cpu also heeds GODEBUG and knows which versions of
// macOS keep the mask registers across a signal.

func hasAVX2() bool {
	return cpuid.CPU.Supports(cpuid.AVX, cpuid.AVX2, cpuid.FMA3) &&
		cpu.X86.HasAVX && cpu.X86.HasAVX2 && cpu.X86.HasFMA
}

func hasAVX512() bool {
	return hasAVX2() &&
		cpuid.CPU.Supports(cpuid.AVX512F, cpuid.AVX512DQ, cpuid.AVX512VL) &&
		cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512VL
}
