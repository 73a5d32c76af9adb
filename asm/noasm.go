//go:build !amd64 || purego

package asm

import "github.com/arcgp/arcgp/internal/num/microkernel"

func assembly32() []*microkernel.Set[float32] { return nil }
func assembly64() []*microkernel.Set[float64] { return nil }
