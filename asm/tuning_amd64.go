//go:build !purego

package asm

import (
	"github.com/klauspost/cpuid/v2"

	"github.com/arcgp/arcgp/internal/num/microkernel"
)

// The most inputs for which cos and sin are fused into the product. These are
// the speeds of features.Forward in float32 on Sapphire Rapids, fused against
// a second pass:
//
//	rows×frequencies×inputs  AVX2  AVX-512
//	200×100×3                1.23  1.66
//	200×100×9                1.07  1.56
//	200×112×9                0.97  1.21
//	200×128×22               0.86  1.04
//	500×256×40               0.82  1.03
const (
	cosSinDepthAVX2   = 8
	cosSinDepthAVX512 = 32
)

// x86Tuning returns zen3Tuning with a block of B that takes the same share of
// this CPU's L2, which changes no bit of a result. With the 2 MiB of Sapphire
// Rapids that gains 10% at 1024³ and 1000×500×784.
func x86Tuning(cosSinDepth int) microkernel.Tuning {
	const zen3L2 = 512 << 10
	t := zen3Tuning
	t.Tiles.Cols *= min(max(cpuid.CPU.Cache.L2/zen3L2, 1), 4)
	t.Tiles.CosSinDepth = cosSinDepth
	return t
}
