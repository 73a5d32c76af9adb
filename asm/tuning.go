package asm

import "github.com/arcgp/arcgp/internal/num/microkernel"

// zen3Tuning was measured with the AVX2 routines on Zen 3, by BenchmarkGemm in
// package blas. It also serves the sets that have no measurements of their own.
var zen3Tuning = microkernel.Tuning{
	Tiles: microkernel.TileTuning{
		// Three eighths of a 512 KiB L2. Blocks of 1024 bytes by 256 columns,
		// and of 2048 by 96 or 128, lose up to 8% at 1024³ and 1000×500×784.
		DepthBytes: 1536,
		Cols:       128,

		Rows:    96, // about 0.1 ms
		RowUnit: 12,

		// Leaving B in place gains 10% at 64³ and 15% at 24×200×200, and loses
		// 20% at 784×500×1000. It loses as much at 500×50×1000, whose vectors
		// straddle cache lines, hence the two limits.
		UnpackedBytes:        48 << 10,
		UnpackedAlignedBytes: 192 << 10,
		UnpackedRows:         24,
	},
	Dots: microkernel.DotsTuning{
		Rows:    128,
		Depth:   2048,
		Vectors: 3,

		// Twentieths of a cycle, fitted to both routes at M = 200, N ≤ 12 and K
		// from 16 to 500; SumCost on Sapphire Rapids.
		SumCost:     50,
		VectorCost:  12,
		TileCost:    11,
		LatencyCost: 14,
	},
	Triangles: microkernel.TriangleTuning{
		BlockOrder: 128,
		DenseOrder: 40,
		SplitUnit:  24,
	},

	// With a helper that is awake, two threads break even at 48³ and gain 1.4×
	// at 100³. The margin is for waking one that has parked.
	MinShare: 1 << 19,
}
