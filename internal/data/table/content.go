package table

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
)

// content is what an input holds, after any decompression.
type content struct {
	*bufio.Reader
	head    []byte            // its first bytes
	section *io.SectionReader // nil unless it can be read in any order
}

func (s *Source) content(ctx context.Context, in *input, r *Reader) (*content, error) {
	raw, closer, err := in.open(ctx, s.Repeatable)
	if closer != nil {
		r.closers = append(r.closers, closer)
	}
	if err != nil {
		return nil, err
	}
	c := &content{}
	c.section, _ = raw.(*io.SectionReader)
	if err := c.reset(raw); err != nil || !bytes.HasPrefix(c.head, []byte("\x1f\x8b")) {
		return c, err
	}
	z := &inflater{packed: counter{Reader: c.Reader}}
	z.buffered = bufio.NewReader(&z.packed)
	if err := z.nextMember(); err != nil {
		return nil, err
	}
	c.section = nil
	return c, c.reset(z)
}

func (c *content) reset(r io.Reader) error {
	c.Reader = bufio.NewReaderSize(r, 64<<10)
	head, err := c.Peek(512)
	c.head = bytes.Clone(head)
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// seekable returns the content in a form that can be read in any order.
func (c *content) seekable(ctx context.Context, r *Reader) (*io.SectionReader, error) {
	if c.section != nil {
		return c.section, nil
	}
	copied, err := newSpool(ctx, c)
	if err != nil {
		return nil, err
	}
	r.closers = append(r.closers, copied)
	return copied.section(), nil
}
