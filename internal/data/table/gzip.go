package table

import (
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
)

// A gzipped file may grow to inflateAllowance bytes plus maxInflation times its
// own size. Tables shrink 3 to 50 times; deflate's limit is 1032.
const (
	maxInflation     = 500
	inflateAllowance = 64 << 20
)

// inflater decompresses, and refuses to expand beyond all reason.
type inflater struct {
	member   gzip.Reader
	packed   counter
	buffered *bufio.Reader // of packed
	size     int64
}

// nextMember moves over any zeros that pad the file to a block, as gzip(1) does.
func (z *inflater) nextMember() error {
	for {
		b, err := z.buffered.ReadByte()
		if err != nil {
			return err
		}
		if b != 0 {
			break
		}
	}
	_ = z.buffered.UnreadByte() // which cannot fail after a read
	err := z.member.Reset(z.buffered)
	z.member.Multistream(false)
	return err
}

func (z *inflater) Read(p []byte) (int, error) {
	n, err := z.member.Read(p)
	if errors.Is(err, io.EOF) {
		err = z.nextMember()
	}
	z.size += int64(n)
	switch {
	case z.size > inflateAllowance+maxInflation*z.packed.n:
		return 0, fmt.Errorf("the file expands to more than the limit of %d times its size; unpack it first if that is intended", maxInflation)
	case err == nil || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return n, err
	}
	return n, fmt.Errorf("the compressed data is damaged: %w", err)
}

// counter counts the bytes read through it.
type counter struct {
	io.Reader
	n int64
}

func (c *counter) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.n += int64(n)
	return n, err
}
