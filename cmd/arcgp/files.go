package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/arcgp/arcgp/cmd/arcgp/internal/chart"
	"github.com/arcgp/arcgp/internal/sys/atomicfile"
	"github.com/arcgp/arcgp/tabular"
	_ "github.com/arcgp/arcgp/tabular/parquet" // lets tabular read Parquet
	_ "github.com/arcgp/arcgp/tabular/xlsx"    // and workbooks
)

// stdio is the path that stands for standard input or output.
const stdio = "-"

// checkFiles holds the usage checks of every command that reads tables.
func checkFiles(flags *pflag.FlagSet, model string, sources ...tabular.Source) (err error) {
	flags.Visit(func(f *pflag.Flag) {
		path := f.Value.String()
		switch {
		case err != nil:
		case f.Value.Type() == "string" && path == "": // most likely an unset shell variable
			err = fmt.Errorf("--%s needs a file name", f.Name)
		case f.Name == "plot":
			_, err = chart.FormatOf(path)
		}
	})
	if err != nil {
		return err
	}
	paths := []string{model}
	for _, src := range sources {
		paths = append(paths, filesOf(src)...)
	}
	i := slices.Index(paths, stdio)
	if i >= 0 && slices.Contains(paths[i+1:], stdio) {
		return errors.New("standard input (-) can be read only once")
	}
	return sources[0].Format.Validate()
}

func loadModel(path string) (*tabular.Model, error) {
	f := os.Stdin
	if path != stdio {
		var err error
		f, err = os.Open(path)
		if err != nil {
			return nil, err
		}
		defer f.Close()
	}
	m, err := tabular.Load(f)
	if err != nil {
		return nil, fmt.Errorf("cannot load the model %s: %w", path, err)
	}
	return m, nil
}

// writeOutput replaces the file at path atomically, or writes to standard output.
func writeOutput(path string, write func(io.Writer) error) error {
	if !isStdout(path) {
		return atomicfile.Write(path, write)
	}
	w := bufio.NewWriterSize(os.Stdout, 1<<16)
	err := write(w)
	if flushErr := w.Flush(); err == nil {
		err = flushErr
	}
	return err
}

func isStdout(path string) bool { return path == stdio || path == "/dev/stdout" }

// checkOutputs finds, before any work is done, an output that cannot be written
// or that would replace an input or another output. Empty paths are unused ones.
func checkOutputs(outputs, inputs []string) error {
	for i, out := range outputs {
		if out == "" || isStdout(out) {
			continue
		}
		for _, in := range inputs {
			if sameFile(out, in) {
				return fmt.Errorf("cannot write %s: it is one of the inputs", out)
			}
		}
		for _, other := range outputs[:i] {
			if sameFile(out, other) {
				return fmt.Errorf("cannot write %s: it is named for two outputs", out)
			}
		}
		if err := atomicfile.Check(out); err != nil {
			return err
		}
	}
	return nil
}

// Endings that promise another content than a model's, and than CSV's. With
// them an output is most likely a slip, which would destroy a file.
var (
	notModels = []string{".csv", ".tsv", ".csv.gz", ".tsv.gz", ".parquet", ".xls", ".xlsx"}
	notCSV    = []string{".npz", ".gz", ".parquet", ".xls", ".xlsx"}
)

// checkEnding refuses to write what to path if it has one of the endings.
func checkEnding(path, what string, endings []string) error {
	for _, ending := range endings {
		if strings.HasSuffix(strings.ToLower(path), ending) {
			return fmt.Errorf("cannot write %s: it would hold %s, which the ending %s belies", path, what, ending)
		}
	}
	return nil
}

// sameFile also knows two names for one file that does not exist yet.
func sameFile(a, b string) bool {
	same := func(a, b string) bool {
		infoA, errA := os.Stat(a)
		infoB, errB := os.Stat(b)
		return errA == nil && errB == nil && os.SameFile(infoA, infoB)
	}
	return same(a, b) || filepath.Base(a) == filepath.Base(b) && same(filepath.Dir(a), filepath.Dir(b))
}

// filesOf lists the files that src reads.
func filesOf(src tabular.Source) []string { return append([]string{src.Labels}, src.Paths...) }

// rereadable reports whether src can be read twice, as pipes cannot.
func rereadable(src tabular.Source) bool {
	for _, path := range filesOf(src) {
		if info, err := os.Stat(path); path == stdio || err == nil && !info.Mode().IsRegular() && !info.IsDir() {
			return false
		}
	}
	return src.Reader == nil
}
