// Package simd hands on the micro-kernels of package asm, which exports none of
// them so that tuning can never break a user.
package simd

import (
	_ "github.com/arcgp/arcgp/asm" // fills in microkernel.Build
	"github.com/arcgp/arcgp/internal/num/microkernel"
)

// Kernels returns the routines in use.
func Kernels[T microkernel.Float]() *microkernel.Set[T] {
	return All[T]()[microkernel.Build.Chosen]
}

// All returns the routines of every instruction set in this build.
func All[T microkernel.Float]() []*microkernel.Set[T] {
	if sets, ok := any(&microkernel.Build.Float32).(*[]*microkernel.Set[T]); ok {
		return *sets
	}
	return *any(&microkernel.Build.Float64).(*[]*microkernel.Set[T])
}
