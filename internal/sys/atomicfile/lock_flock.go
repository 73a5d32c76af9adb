//go:build linux || darwin || freebsd || netbsd || openbsd || dragonfly

package atomicfile

import (
	"errors"
	"os"
	"syscall"
)

// lock tries to lock the named file until unlock is called or the process ends.
func lock(name string) (state lockState, unlock func()) {
	f, err := os.OpenFile(name, os.O_WRONLY, 0)
	if err != nil {
		return unsupported, func() {}
	}
	unlock = func() { _ = f.Close() }
	switch err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); {
	case err == nil:
		return acquired, unlock
	case errors.Is(err, syscall.EWOULDBLOCK):
		return held, unlock
	}
	return unsupported, unlock
}
