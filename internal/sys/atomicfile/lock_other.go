//go:build !(linux || darwin || freebsd || netbsd || openbsd || dragonfly)

package atomicfile

func lock(string) (state lockState, unlock func()) { return unsupported, func() {} }
