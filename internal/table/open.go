package table

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/transform"

	"github.com/arcgp/arcgp/internal/npy"
)

// Opener opens a file of a registered format, and returns its column names.
// If the rows are an io.Closer, they are closed after use.
type Opener func(file *io.SectionReader, notice func(string)) ([]string, Rows, error)

var registered = map[string]Opener{}

// Register adds the format whose files start with magic, so that a program
// links a format's library only if it wants to. It is for use during init.
func Register(magic string, open Opener) { registered[magic] = open }

// foreign lists formats that are mistaken for tables, by their first bytes.
var foreign = []struct{ magic, advice string }{
	{"PK\x03\x04", "a zip archive, such as an Excel workbook, an .npz file or a saved model; export the table as CSV, or unpack it"},
	{"\xd0\xcf\x11\xe0", "an Excel workbook; save the sheet as CSV"},
	{"PAR1\x15", "a Parquet file, which this program was built without; the arcgp command reads them"},
	{"\xfd7zXZ\x00", "compressed with xz; unpack it, or pipe it in with xzcat"},
	{"\x28\xb5\x2f\xfd", "compressed with zstd; unpack it, or pipe it in with zstdcat"},
	{"BZh91AY", "compressed with bzip2; unpack it, or pipe it in with bzcat"},
	{"%PDF-", "a PDF document; export the table as CSV"},
	{"SQLite format", "an SQLite database; export the table as CSV"},
	{"\x89HDF", "an HDF5 file; export the table as CSV, Parquet or .npy"},
	{"ARROW1", "an Arrow file; export the table as CSV or Parquet"},
	{"version https://git-lfs", "a Git LFS pointer; fetch the data with git lfs pull"},
}

var (
	looksLikeJSON   = regexp.MustCompile(`^\s*(\[\s*)?\{\s*"[^"]*"\s*:|^\s*\[\s*\[`)
	looksLikeMarkup = regexp.MustCompile(`^\s*<(?i:\?xml|!doctype|html|table)`)
	looksLikeARFF   = regexp.MustCompile(`(?im)^@relation\s`)
)

// open opens file i, with the labels if there are any.
func (s *Source) open(ctx context.Context, i int, o *Options) (*Reader, error) {
	r, err := s.openInput(ctx, s.files[i], o)
	if err != nil || s.labels == nil {
		return r, err
	}
	forLabels := *o
	forLabels.Format = Format{Encoding: o.Encoding, Decimal: o.Decimal, Missing: o.Missing}
	if r.labels, err = s.openInput(ctx, s.labels, &forLabels); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	names := slices.Clone(r.labels.Names)
	for j := range names {
		if !r.labels.Named {
			names[j] = "label"
		}
	}
	r.closers = append(r.closers, r.labels)
	r.Names, _ = distinctNames(append(r.Names, names...))
	r.Labels = len(names)
	return r, nil
}

func (s *Source) openInput(ctx context.Context, in *input, o *Options) (*Reader, error) {
	r := &Reader{File: in.name, options: o}
	if err := s.detect(ctx, in, r); err != nil {
		return nil, errors.Join(r.locate(err), r.Close())
	}
	return r, nil
}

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
	if z.Reader, err = gzip.NewReader(&z.packed); err != nil {
		return nil, err
	}
	c.section = nil
	return c, c.reset(z)
}

func (c *content) reset(r io.Reader) error {
	c.Reader = bufio.NewReaderSize(r, 64<<10)
	head, err := c.Peek(512)
	if c.head = bytes.Clone(head); errors.Is(err, io.EOF) {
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

// detect prepares r to read whatever format the input is in.
func (s *Source) detect(ctx context.Context, in *input, r *Reader) error {
	c, err := s.content(ctx, in, r)
	if err != nil {
		return err
	}
	for magic, open := range registered {
		// A header may start with the same letters, but holds no control characters.
		if bytes.HasPrefix(c.head, []byte(magic)) && bytes.ContainsAny(c.head, "\x00\x15") {
			return r.openRegistered(ctx, c, open)
		}
	}
	for _, f := range foreign {
		if bytes.HasPrefix(c.head, []byte(f.magic)) {
			return errors.New("it is " + f.advice)
		}
	}
	switch {
	case bytes.HasPrefix(c.head, []byte(npy.Magic)):
		return r.openNPY(ctx, c)
	case isIDX(c.head):
		return r.openIDX(c)
	}

	lines, sample, err := r.startText(c)
	head := sample[:min(len(sample), 8<<10)]
	switch {
	case err != nil:
		return err
	case isBinary(head):
		return errors.New("it is not text, and not in a binary format that can be read")
	case looksLikeJSON.Match(head):
		return errors.New("it is JSON; export the table as CSV")
	case looksLikeMarkup.Match(head):
		return errors.New("it is HTML or XML; export the table as CSV")
	case looksLikeARFF.Match(head):
		return errors.New("it is an ARFF file; export the table as CSV")
	case r.options.Delimiter == "" && isLIBSVM(sample):
		return s.openLIBSVM(ctx, r, lines, sample)
	}
	return r.openText(lines, sample)
}

func (r *Reader) openRegistered(ctx context.Context, c *content, open Opener) error {
	file, err := c.seekable(ctx, r)
	if err != nil {
		return err
	}
	names, rows, err := open(file, func(text string) { r.notice("%s", text) })
	if err != nil {
		return err
	}
	if closer, ok := rows.(io.Closer); ok {
		r.closers = append(r.closers, closer)
	}
	if len(names) > MaxColumns {
		return errTooWide
	}
	r.start(rows, names, true)
	r.parser.learn(nil, delimiter{})
	return nil
}

// start completes a reader whose format is known.
func (r *Reader) start(rows Rows, names []string, named bool) {
	r.rows, r.Named = rows, named
	var renamed []string
	if r.Names, renamed = distinctNames(names); len(renamed) > 0 {
		r.notice("some names occur twice, and the later ones became %s", List(renamed))
	}
	r.parser = newParser(r.Names, r.options)
	var told []string
	r.parser.guessed = func(j int, text []byte, reading, flag string) {
		if !slices.Contains(told, flag) {
			r.notice("%s in %s is ambiguous, and was read as %s (%s settles it)", Quote(string(text)), Quote(r.Names[j]), reading, flag)
			told = append(told, flag)
		}
	}
}

// startText returns a scanner of the content as UTF-8, past any lines that are
// to be skipped, and a sample of what it will read.
func (r *Reader) startText(c *content) (*scanner, []byte, error) {
	var text io.Reader = c
	e := r.options.encoding()
	if e == nil {
		e = wideEncoding(c.head)
	}
	if e != nil {
		text = transform.NewReader(c, e.NewDecoder())
	}
	s := newScanner(nil, text, delimiter{})
	r.lines = s
	const byteOrderMark = "\ufeff"
	if err := s.fill(2 * len(byteOrderMark)); err != nil {
		return nil, nil, err
	}
	s.pos = len(s.buf) - len(bytes.TrimLeft(s.buf, byteOrderMark))
	for range r.options.Skip {
		if err := s.nextLine(); errors.Is(err, io.EOF) {
			return nil, nil, fmt.Errorf("the file ends within the %s to be skipped", Count(r.options.Skip, "line"))
		} else if err != nil {
			return nil, nil, err
		}
	}
	sample, err := takeSample(s)
	return s, sample, err
}

// wideEncoding returns the UTF-16 or UTF-32 that a byte-order mark announces, or
// that zeros in every other byte betray. It returns nil for other text.
func wideEncoding(head []byte) encoding.Encoding {
	var zeros [2]int
	for i, b := range head {
		zeros[i%2] += count(b == 0)
	}
	switch most := len(head) / 4; {
	case bytes.HasPrefix(head, []byte("\xff\xfe\x00\x00")):
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	case bytes.HasPrefix(head, []byte("\x00\x00\xfe\xff")):
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	case bytes.HasPrefix(head, []byte("\xff\xfe")) || zeros[1] > most && zeros[0] <= most/8:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case bytes.HasPrefix(head, []byte("\xfe\xff")) || zeros[0] > most && zeros[1] <= most/8:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return nil
}

// isBinary reports whether b has more control characters than text would. Those
// that serve as padding, delimiters or colour codes do not count.
func isBinary(b []byte) bool {
	controls := 0
	for _, c := range b {
		controls += count(c > 1 && c < '\t' || c > '\r' && c < 0x1a)
	}
	return controls > 2 && controls*50 > len(b)
}

// inflater decompresses, and refuses to expand beyond all reason.
type inflater struct {
	*gzip.Reader
	packed counter
	size   int64
}

func (z *inflater) Read(p []byte) (int, error) {
	n, err := z.Reader.Read(p)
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
