//go:build unix

package kerneltest

import (
	"errors"
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

// guarded returns n bytes, a whole number of pages, between unreadable ones.
func guarded(tb testing.TB, n int) []byte {
	tb.Helper()
	page := os.Getpagesize()
	access := unix.PROT_NONE
	if os.Getenv("ARCGP_READABLE_GUARDS") != "" { // for an emulator whose masked loads read too much
		access = unix.PROT_READ
	}
	all, err := unix.Mmap(-1, 0, n+2*page, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err == nil {
		err = errors.Join(unix.Mprotect(all[:page], access), unix.Mprotect(all[page+n:], access))
	}
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		if err := unix.Munmap(all); err != nil {
			tb.Error(err)
		}
	})
	return all[page : page+n]
}
