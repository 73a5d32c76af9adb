//go:build !purego

package asm

import "github.com/arcgp/arcgp/internal/num/microkernel"

var _ = register(instructionSet{
	name:       "neon",
	rank:       1,
	supported:  true, // Go requires it of every arm64
	tuning:     neonTuning(),
	override32: overrideF32NEON,
	override64: overrideF64NEON,
})

// neonTuning is borrowed, not measured. Gemm's tile has as many rows and columns
// as AVX2's, and Neoverse cores have at least the caches of Zen 3.
func neonTuning() microkernel.Tuning {
	t := zen3Tuning
	t.Tiles.CosSinDepth = 8
	return t
}
