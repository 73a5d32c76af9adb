//go:build !purego

package asm

import (
	"github.com/klauspost/cpuid/v2"
	"golang.org/x/sys/cpu"
)

var _ = register(instructionSet{
	name:       "avx2",
	rank:       1,
	supported:  hasAVX2(),
	tuning:     x86Tuning(cosSinDepthAVX2),
	override32: overrideF32AVX2,
	override64: overrideF64AVX2,
})

// hasAVX2 wants both libraries to agree. Each checks that the operating system
// saves the wide registers, and x/sys/cpu also heeds GODEBUG.
func hasAVX2() bool {
	return cpuid.CPU.Supports(cpuid.AVX, cpuid.AVX2, cpuid.FMA3) &&
		cpu.X86.HasAVX && cpu.X86.HasAVX2 && cpu.X86.HasFMA
}
