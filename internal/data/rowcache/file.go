package rowcache

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/arcgp/arcgp/internal/sys/tempfile"
)

// storage is the part of a file that a cache uses.
type storage interface {
	io.WriteCloser
	io.ReaderAt
}

// chunks is a file of numbered runs of bytes. It is written once, and then safe for
// concurrent reading.
type chunks struct {
	file    storage
	dir     string
	out     *bufio.Writer
	offsets []int64 // of each chunk, and of the end
}

// createChunks starts a file that does not outlive the process.
func createChunks() (*chunks, error) {
	f, err := tempfile.Create("arcgp-rows-")
	if err != nil {
		return nil, writeError(os.TempDir(), err)
	}
	return newChunks(f, filepath.Dir(f.Name())), nil
}

func newChunks(f storage, dir string) *chunks {
	return &chunks{file: f, dir: dir, out: bufio.NewWriterSize(f, 1<<18), offsets: []int64{0}}
}

func writeError(dir string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err // the file's own name means nothing to the user
	}
	return fmt.Errorf("the data exceeds the memory limit and cannot be cached in %s: %w; set TMPDIR to a folder with room, or raise the limit", dir, err)
}

func (c *chunks) write(chunk []byte) error {
	c.offsets = append(c.offsets, c.offsets[len(c.offsets)-1]+int64(len(chunk)))
	if _, err := c.out.Write(chunk); err != nil {
		return writeError(c.dir, err)
	}
	return nil
}

func (c *chunks) flush() error {
	if err := c.out.Flush(); err != nil {
		return writeError(c.dir, err)
	}
	return nil
}

var readBuffers = sync.Pool{New: func() any { return new([]byte) }}

// read returns the chunks from..to-1, in buffer.
func (c *chunks) read(buffer *[]byte, from, to int) ([]byte, error) {
	size := int(c.offsets[to] - c.offsets[from])
	*buffer = slices.Grow((*buffer)[:0], size)
	data := (*buffer)[:size]
	if _, err := c.file.ReadAt(data, c.offsets[from]); err != nil {
		return nil, fmt.Errorf("reading the row cache in %s: %w", c.dir, err)
	}
	return data, nil
}

// Close removes the file. Further calls do nothing.
func (c *chunks) Close() error {
	err := c.file.Close()
	if errors.Is(err, fs.ErrClosed) {
		return nil
	}
	return err
}
