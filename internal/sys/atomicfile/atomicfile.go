// Package atomicfile replaces files so that a crash, a kill or a full disk
// leaves either the whole old content or the whole new one.
package atomicfile

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// Write replaces the file at path with what write produces. If write fails, its
// error is returned and the old file stays. The writer is buffered.
//
// A symbolic link is followed and the old file's permissions are kept. A device
// or a pipe cannot be replaced, so it is written to directly. Nor can a file that is
// a mount point, or whose folder is read-only. It is overwritten once the new content
// is whole, and only a crash during that copy spoils it.
func Write(path string, write func(io.Writer) error) error {
	if isStream(path) {
		f, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return failure(path, err)
		}
		defer f.Close()
		return fill(f, path, write)
	}
	d, err := newDraft(path)
	if err != nil {
		return failure(path, err)
	}
	defer d.discard()
	if err := fill(d.File, path, write); err != nil {
		return err
	}
	if err := d.commit(); err != nil {
		return failure(path, err)
	}
	return nil
}

// Check reports whether Write could replace path now. It changes nothing.
func Check(path string) error {
	if isStream(path) {
		return nil // opening a pipe would end its reader's input
	}
	d, err := newDraft(path)
	if err != nil {
		return failure(path, err)
	}
	defer d.discard()
	return fill(d.File, path, func(w io.Writer) error { // a full disk still has room for an empty file
		_, err := w.Write([]byte{0})
		return err
	})
}

func isStream(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.Mode().IsRegular() && !info.IsDir()
}

// resolve follows symbolic links, even to a file that does not exist yet.
// The caller has ruled out loops, with os.Stat.
func resolve(path string) string {
	for {
		link, err := os.Readlink(path)
		if err != nil {
			return path
		}
		if !filepath.IsAbs(link) {
			dir, _ := filepath.Split(path)
			link = dir + link // not Join, which would misread ".." after a linked folder
		}
		path = link
	}
}

func fill(f *os.File, path string, write func(io.Writer) error) error {
	w := bufio.NewWriterSize(f, 1<<16)
	err := write(w)
	// A bufio.Writer remembers its first error, so this also tells whose fault err is.
	if flushErr := w.Flush(); flushErr != nil {
		return failure(path, flushErr)
	}
	return err
}

// failure names the user's path in place of the temporary one.
func failure(path string, err error) error {
	if cause := errors.Unwrap(err); cause != nil {
		err = cause
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}
