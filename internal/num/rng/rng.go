// Package rng derives independent random streams from one seed.
//
// A stream is named by what it is for (a member, a step, a tile) and never by
// who draws it, so results do not depend on the number of threads.
package rng

import (
	"math/rand/v2"

	"github.com/arcgp/arcgp/internal/num/microkernel"
	"github.com/arcgp/arcgp/internal/num/simd"
)

// Key returns the key of the stream that path names under seed.
func Key(seed uint64, path ...uint64) uint64 {
	key := mix(seed)
	for _, p := range path {
		key = mix(key ^ p)
	}
	return key
}

// mix is one step of SplitMix64.
func mix(z uint64) uint64 {
	z += 0x9e3779b97f4a7c15
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// New returns a general generator for the stream with the given key.
func New(key uint64) *rand.Rand {
	return rand.New(rand.NewPCG(key, mix(key)))
}

// Normal fills dst with standard normal draws that follow from the key and
// from len(dst).
func Normal[T microkernel.Float](dst []T, key uint64) {
	NormalWith(simd.Kernels[T](), dst, key)
}

// NormalWith is Normal on a given instruction set.
func NormalWith[T microkernel.Float](k *microkernel.Set[T], dst []T, key uint64) {
	const block = 1 << 14 // keeps each assembly call short
	if len(dst)%2 == 1 && len(dst) > 1 {
		key = mix(key)
		k.Normal(dst[:1], dst[1:2], uint32(key), uint32(key>>32))
		dst = dst[1:]
	}
	for len(dst) > 0 {
		key = mix(key)
		n := min(len(dst), block)
		k.Normal(dst[:(n+1)/2], dst[n/2:n], uint32(key), uint32(key>>32))
		dst = dst[n:]
	}
}
