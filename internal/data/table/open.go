package table

import (
	"bytes"
	"context"
	"errors"
	"io"
	"regexp"

	"github.com/arcgp/arcgp/internal/modelfile/npy"
)

// Opener opens a file of a registered format, and returns its column names.
// If the rows are an io.Closer, they are closed after use.
type Opener func(file *io.SectionReader, o *Options, notice func(string)) ([]string, Rows, error)

var registered = map[string]Opener{}

// Register adds the format whose files start with magic, so that a program
// links a format's library only if it wants to. It is for use during init.
func Register(magic string, open Opener) { registered[magic] = open }

// foreign lists formats that are mistaken for tables, by their first bytes.
var foreign = []struct{ magic, advice string }{
	{zipMagic, "a zip archive, or an Excel workbook, which this program reads only if it imports github.com/arcgp/arcgp/tabular/xlsx"},
	{"\xd0\xcf\x11\xe0", "an Excel workbook of the old kind, or one with a password; save it as plain .xlsx or as CSV"},
	{"PAR1\x15", "a Parquet file, which this program reads only if it imports github.com/arcgp/arcgp/tabular/parquet"},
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
	looksLikeARFF   = regexp.MustCompile(`^(?i)(\s*%[^\r\n]*[\r\n])*\s*@relation\s`)
)

// open opens file i, with the labels if there are any.
func (s *Source) open(ctx context.Context, i int, o *Options) (*Reader, error) {
	r, err := s.openInput(ctx, s.files[i], o)
	if err != nil {
		return nil, err
	}
	if err := s.addFolders(r, s.files[i]); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	if s.labels == nil {
		return r, nil
	}
	if err := s.addLabels(ctx, r, o); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

func (s *Source) openInput(ctx context.Context, in *input, o *Options) (*Reader, error) {
	r := &Reader{File: in.name, options: o}
	if err := s.detect(ctx, in, r); err != nil {
		return nil, errors.Join(r.locate(err), r.Close())
	}
	return r, nil
}

// detect prepares r to read whatever format the input is in.
func (s *Source) detect(ctx context.Context, in *input, r *Reader) error {
	if in.values != nil {
		return r.openValues(in.values)
	}
	if in.sheet != nil {
		return r.openSheet(in.sheet)
	}
	c, err := s.content(ctx, in, r)
	if err != nil {
		return err
	}
	if readWorkbook != nil && bytes.HasPrefix(c.head, []byte(zipMagic)) {
		return r.openWorkbook(ctx, in, c)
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
	case looksLikeARFF.Match(sample):
		return r.openARFF(lines)
	case r.options.Delimiter == "" && isLIBSVM(sample, r.options):
		return s.openLIBSVM(ctx, in, r, lines, sample)
	}
	return r.openText(lines, sample)
}

func (r *Reader) openRegistered(ctx context.Context, c *content, open Opener) error {
	file, err := c.seekable(ctx, r)
	if err != nil {
		return err
	}
	names, rows, err := open(file, r.options, func(text string) { r.notice("%s", text) })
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

// isBinary reports whether b has more control characters than text would. Those
// that serve as padding, delimiters or colour codes do not count.
func isBinary(b []byte) bool {
	controls := 0
	for _, c := range b {
		controls += count(c > 1 && c < '\t' || c > '\r' && c < 0x1a)
	}
	return controls > 2 && controls*50 > len(b)
}
