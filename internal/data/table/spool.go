package table

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/arcgp/arcgp/internal/sys/tempfile"
)

// spool is a copy of a stream: in memory if it is short, else in a temporary file.
type spool struct {
	io.ReaderAt
	size int64
	file *tempfile.File
}

func newSpool(ctx context.Context, r io.Reader) (*spool, error) {
	const inMemory = 8 << 20
	head, err := io.ReadAll(io.LimitReader(r, inMemory))
	if err != nil {
		return nil, err
	}
	if len(head) < inMemory {
		return &spool{ReaderAt: bytes.NewReader(head), size: int64(len(head))}, nil
	}
	f, err := tempfile.Create("arcgp-input-")
	if err != nil {
		return nil, copyFailure(err)
	}
	s := &spool{ReaderAt: f, file: f}
	r = io.MultiReader(bytes.NewReader(head), r)
	for err == nil {
		var n int64
		n, err = io.CopyN(f, r, inMemory)
		if err == nil {
			err = ctx.Err()
		}
		s.size += n
	}
	if !errors.Is(err, io.EOF) {
		return nil, errors.Join(copyFailure(err), s.Close())
	}
	return s, nil
}

func copyFailure(err error) error {
	return fmt.Errorf("making a temporary copy (TMPDIR sets its folder): %w", err)
}

func (s *spool) section() *io.SectionReader { return io.NewSectionReader(s, 0, s.size) }

func (s *spool) Close() error {
	if s.file == nil {
		return nil
	}
	file := s.file
	s.file = nil
	return file.Close()
}
