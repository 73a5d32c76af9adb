package table

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
)

// Source is one or more files that hold one table.
type Source struct {
	// Repeatable must be set before the first Scan if there will be a second.
	// Input that can be read only once, such as a pipe, is then copied.
	Repeatable bool

	files    []*input
	labels   *input
	features *span // of LIBSVM text, once measured
}

// input is a file or a stream.
type input struct {
	name   string
	path   string
	stream io.Reader
	values *valueTable
	copied *spool
	sheet  *spool      // the text of a workbook's sheet
	opened os.FileInfo // of a regular file, when it was first opened
}

// NewSource returns the table held by the files at paths, where "-" is standard
// input. Unless labels is empty, it is the path of a file of further columns.
func NewSource(paths []string, labels string) (*Source, error) {
	s := &Source{}
	stdin := count(labels == "-")
	for _, path := range paths {
		s.files = append(s.files, newInput(path))
		stdin += count(path == "-")
	}
	if labels != "" {
		s.labels = newInput(labels)
	}
	switch {
	case len(paths) == 0:
		return nil, errors.New("no file to read")
	case len(paths) > 1 && labels != "":
		return nil, errors.New("a file of labels goes with one file of inputs, not with several")
	case stdin > 1:
		return nil, errors.New("standard input can be read only once")
	}
	return s, nil
}

// NewStream is like NewSource for a table that r holds. Messages call it name.
func NewStream(name string, r io.Reader, labels string) *Source {
	s := &Source{files: []*input{{name: Printable(name, ""), stream: r}}}
	if labels != "" {
		s.labels = newInput(labels)
	}
	return s
}

func newInput(path string) *input {
	if path == "-" {
		return &input{name: "standard input", stream: os.Stdin}
	}
	return &input{name: Printable(strings.ToValidUTF8(path, "\ufffd"), ""), path: path}
}

// Name names the source in messages.
func (s *Source) Name() string {
	if len(s.files) == 1 {
		return s.files[0].name
	}
	return fmt.Sprintf("%s (with %s)", s.files[0].name, Count(len(s.files)-1, "more file"))
}

// Close removes the copies of streams.
func (s *Source) Close() error {
	var err error
	for _, in := range append([]*input{s.labels}, s.files...) {
		if in != nil && in.copied != nil {
			err = errors.Join(err, in.copied.Close())
		}
		if in != nil && in.sheet != nil {
			err = errors.Join(err, in.sheet.Close())
		}
	}
	return err
}

// checkUnchanged reports if file i or the labels are no longer what an earlier pass
// saw, or have shrunk under this one.
func (s *Source) checkUnchanged(i int) error {
	for _, in := range []*input{s.files[i], s.labels} {
		if in == nil || in.opened == nil {
			continue
		}
		now, err := os.Stat(in.path)
		if err != nil {
			continue // what was open is still whole, and opening it again will fail
		}
		was := in.opened
		shrunk := now.Size() < was.Size() && os.SameFile(now, was)
		changed := now.Size() != was.Size() || !now.ModTime().Equal(was.ModTime())
		if shrunk || s.Repeatable && changed {
			return FileErrorf(in.name, "%s changed while it was being read", in.name)
		}
	}
	return nil
}

// open returns the input's bytes from the start, as a *io.SectionReader if they
// can be read in any order, and what to close after them, if anything.
func (in *input) open(ctx context.Context, repeatable bool) (io.Reader, io.Closer, error) {
	if in.copied != nil {
		return in.copied.section(), nil, nil
	}
	stream := in.stream
	var file io.Closer
	if stream == nil {
		f, err := os.Open(in.path)
		if err != nil {
			return nil, nil, errors.Unwrap(err) // the caller names the file
		}
		info, err := f.Stat()
		switch {
		case err != nil:
			return nil, f, err
		case info.IsDir():
			return nil, f, errors.New("it is a folder; name the files in it")
		case info.Mode().IsRegular():
			if in.opened == nil {
				in.opened = info
			}
			return io.NewSectionReader(f, 0, info.Size()), f, nil
		}
		stream = f
		file = f
	}
	if _, isFile := stream.(*os.File); isFile {
		pipe := interruptible(ctx, stream, file)
		stream = pipe
		file = pipe
	}
	if !repeatable {
		return stream, file, nil
	}
	var err error
	in.copied, err = newSpool(ctx, stream)
	if err != nil {
		return nil, file, err
	}
	return in.copied.section(), file, nil
}

// interruptible returns a reader of r that does not stay blocked on a silent
// pipe or terminal once ctx is done. It closes file, if not nil, after r.
func interruptible(ctx context.Context, r io.Reader, file io.Closer) io.ReadCloser {
	pr, pw := io.Pipe()
	go func() {
		defer context.AfterFunc(ctx, func() { pw.CloseWithError(ctx.Err()) })()
		_, err := io.Copy(pw, r)
		if file != nil {
			err = errors.Join(err, file.Close())
		}
		pw.CloseWithError(err)
	}()
	return pr
}
