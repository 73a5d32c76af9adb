//go:build !purego

package asm

import (
	"github.com/klauspost/cpuid/v2"
	"golang.org/x/sys/cpu"
)

var _ = register(instructionSet{
	name:       "avx512",
	rank:       2,
	supported:  hasAVX512(),
	tuning:     x86Tuning(cosSinDepthAVX512),
	override32: overrideF32AVX512,
	override64: overrideF64AVX512,
})

// hasAVX512 wants both libraries to agree. Only x/sys/cpu knows which versions
// of macOS keep the mask registers across a signal.
func hasAVX512() bool {
	return hasAVX2() &&
		cpuid.CPU.Supports(cpuid.AVX512F, cpuid.AVX512DQ, cpuid.AVX512VL) &&
		cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512VL
}
