// Package atomicfile replaces files so that a crash, a kill or a full disk
// leaves either the whole old content or the whole new one.
package atomicfile

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Write replaces the file at path with what write produces. If write fails, its
// error is returned and the old file stays. The writer is buffered.
//
// A symbolic link is followed and the old file's permissions are kept. A device
// or a pipe cannot be replaced, so it is written to directly.
func Write(path string, write func(io.Writer) error) error {
	if isStream(path) {
		f, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return failure(path, err)
		}
		defer f.Close()
		return fill(f, path, write)
	}
	f, target, err := create(path)
	if err != nil {
		return failure(path, err)
	}
	defer discard(f)
	if err := fill(f, path, write); err != nil {
		return err
	}
	if err := commit(f, target); err != nil {
		return failure(path, err)
	}
	return nil
}

// Check reports whether Write could replace path now. It changes nothing.
func Check(path string) error {
	if isStream(path) {
		return nil // opening a pipe would end its reader's input
	}
	f, _, err := create(path)
	if err != nil {
		return failure(path, err)
	}
	defer discard(f)
	return fill(f, path, func(w io.Writer) error { // a full disk still has room for an empty file
		_, err := w.Write([]byte{0})
		return err
	})
}

func isStream(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.Mode().IsRegular() && !info.IsDir()
}

// create makes a temporary file beside target, the file that path leads to.
func create(path string) (f *os.File, target string, err error) {
	old, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return nil, "", err
	case old.IsDir():
		return nil, "", errors.New("it is a folder")
	default:
		// A rename would ignore the old file's write protection.
		f, err = os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return nil, "", err
		}
		_ = f.Close()
	}
	target = resolve(path)
	dir, name := filepath.Split(target)
	if name == "" {
		return nil, "", errors.New("it does not end in a file name")
	}
	// Unlike os.CreateTemp, this leaves the permissions to the umask.
	f, err = os.OpenFile(dir+".arcgp-"+rand.Text()[:10]+".tmp", os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, "", errors.New("its folder does not exist")
	}
	if err == nil && old != nil {
		_ = f.Chmod(old.Mode().Perm()) // some file systems have no permissions
	}
	return f, target, err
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

func commit(f *os.File, target string) error {
	if err := f.Sync(); err != nil {
		return err
	}
	if err := f.Close(); err != nil {
		return err
	}
	if err := os.Rename(f.Name(), target); err != nil {
		return err
	}
	// Make the rename outlast a power cut, on the systems that can.
	if dir, err := os.Open(filepath.Dir(target)); err == nil {
		_ = dir.Sync()
		_ = dir.Close()
	}
	return nil
}

// discard removes a temporary file, unless it has been committed.
func discard(f *os.File) {
	_ = f.Close()
	_ = os.Remove(f.Name())
}

// failure names the user's path in place of the temporary one.
func failure(path string, err error) error {
	if cause := errors.Unwrap(err); cause != nil {
		err = cause
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}
