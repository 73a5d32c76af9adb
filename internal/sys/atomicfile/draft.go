package atomicfile

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/arcgp/arcgp/internal/sys/tempfile"
)

// A draft is a temporary file that is to take the place of a target.
type draft struct {
	*os.File
	target string // the file that the user's path leads to
	beside bool   // it lies in the target's folder

	discard func() // removes the draft, unless it has become the target
}

// rename is replaced by tests, which cannot mount a file.
var rename = os.Rename

func newDraft(path string) (*draft, error) {
	old, err := writable(path)
	if err != nil {
		return nil, err
	}
	target := resolve(path)
	dir, name := filepath.Split(target)
	if name == "" {
		return nil, errors.New("it does not end in a file name")
	}
	sweep(dir)
	f, discard, err := createIn(dir)
	switch {
	case err == nil:
		if old != nil {
			_ = f.Chmod(old.Mode().Perm()) // some file systems have no permissions
		}
		return &draft{File: f, target: target, beside: true, discard: discard}, nil
	case old != nil:
		elsewhere, tempErr := tempfile.Create("arcgp-")
		if tempErr == nil {
			return &draft{File: elsewhere.File, target: target, discard: func() { _ = elsewhere.Close() }}, nil
		}
	case errors.Is(err, fs.ErrNotExist):
		err = errors.New("its folder does not exist")
	}
	return nil, err
}

// writable describes the file at path if it may be written, and returns nil if there is none.
func writable(path string) (fs.FileInfo, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, errors.New("it is a folder")
	}
	// A rename would ignore the old file's write protection.
	f, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return nil, err
	}
	return info, f.Close()
}

// commit gives the target the draft's content.
func (d *draft) commit() error {
	if !d.beside {
		return overwrite(d.target, d.File)
	}
	if err := cmp.Or(d.Sync(), d.Close()); err != nil {
		return err
	}
	if err := rename(d.Name(), d.target); err != nil {
		return d.copyInstead(err)
	}
	// Make the rename outlast a power cut, on the systems that can.
	if dir, err := os.Open(filepath.Dir(d.target)); err == nil {
		_ = dir.Sync()
		_ = dir.Close()
	}
	return nil
}

// copyInstead overwrites a target that exists but that a rename could not replace.
func (d *draft) copyInstead(renameErr error) error {
	if old, _ := writable(d.target); old == nil {
		return renameErr
	}
	f, err := os.Open(d.Name())
	if err != nil {
		return renameErr
	}
	defer f.Close()
	return overwrite(d.target, f)
}

// overwrite copies all of from into the file at path. What goes beyond the old end is
// written first, so that a full disk leaves the old content.
func overwrite(path string, from *os.File) error {
	to, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer to.Close()
	oldSize, oldErr := to.Seek(0, io.SeekEnd)
	size, err := from.Seek(0, io.SeekEnd)
	if err := cmp.Or(oldErr, err); err != nil {
		return err
	}
	copyRange := func(start, end int64) error {
		_, err := io.Copy(io.NewOffsetWriter(to, start), io.NewSectionReader(from, start, end-start))
		return err
	}
	shared := min(oldSize, size)
	if err := copyRange(shared, size); err != nil {
		_ = to.Truncate(oldSize)
		return err
	}
	if err := copyRange(0, shared); err != nil {
		return err
	}
	return cmp.Or(to.Truncate(size), to.Sync(), to.Close())
}
