//go:build !unix

package kerneltest

import "testing"

// guarded returns ordinary memory: guard pages need mmap.
func guarded(_ testing.TB, n int) []byte { return make([]byte, n) }
