// Package tempfile makes scratch files that may be large, and that do not
// outlive the process.
package tempfile

import (
	"errors"
	"os"
	"runtime"
)

// File is a temporary file.
type File struct {
	*os.File
	named bool // it has yet to be removed
}

// Create makes a file in $TMPDIR, or else in /var/tmp on Linux, where /tmp may
// be held in memory. Where the system allows, the file loses its name at once,
// so that no way of exiting leaves it behind. Elsewhere Close removes it.
func Create(prefix string) (*File, error) {
	var f *os.File
	var err error
	if runtime.GOOS == "linux" && os.Getenv("TMPDIR") == "" {
		f, _ = os.CreateTemp("/var/tmp", prefix)
	}
	if f == nil { // also if /var/tmp cannot be written
		f, err = os.CreateTemp("", prefix)
	}
	if err != nil {
		return nil, err
	}
	return &File{File: f, named: os.Remove(f.Name()) != nil}, nil
}

// Close closes the file and removes it.
func (f *File) Close() error {
	err := f.File.Close()
	if f.named {
		f.named = false
		err = errors.Join(err, os.Remove(f.Name()))
	}
	return err
}
