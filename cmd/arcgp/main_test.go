package main

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// scratch holds what the tests share: the built command and some models.
var scratch string

func TestMain(m *testing.M) {
	var err error
	scratch, err = os.MkdirTemp("", "arcgp-test")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer os.RemoveAll(scratch)
	m.Run()
}

var build = sync.OnceValues(func() ([]byte, error) {
	return exec.Command("go", "build", "-o", scratch+string(filepath.Separator), ".").CombinedOutput()
})

// command prepares a run of the built command.
func command(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	if testing.Short() {
		t.Skip("builds and runs the command")
	}
	if out, err := build(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return exec.CommandContext(t.Context(), filepath.Join(scratch, "arcgp"), args...)
}

// A result is what a run of the command left.
type result struct {
	t              *testing.T
	stdout, stderr string
}

// finish runs cmd, which must end with that status and no stack trace.
func finish(t *testing.T, cmd *exec.Cmd, status int) result {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd.Stderr = &stderr
	if cmd.Stdout == nil {
		cmd.Stdout = &stdout
	}
	err := cmd.Run()
	if cmd.ProcessState.ExitCode() != status || strings.Contains(stderr.String(), "goroutine ") {
		t.Fatalf("%q: got %v, want status %d\n%s", cmd.Args[1:], err, status, &stderr)
	}
	return result{t, stdout.String(), stderr.String()}
}

func succeed(t *testing.T, args ...string) result {
	t.Helper()
	return finish(t, command(t, args...), 0)
}

func fail(t *testing.T, args ...string) result {
	t.Helper()
	return finish(t, command(t, args...), exitFailure)
}

// signalAt starts cmd, signals it once it says phrase, and returns the rest of what it says.
func signalAt(t *testing.T, cmd *exec.Cmd, phrase string, signal os.Signal) string {
	t.Helper()
	pipe, err := cmd.StderrPipe()
	must(t, err)
	must(t, cmd.Start())
	stderr := bufio.NewReader(pipe)
	for line := ""; !strings.Contains(line, phrase); {
		line, err = stderr.ReadString('\n')
		if err != nil {
			t.Fatalf("the command ended without saying %q", phrase)
		}
	}
	must(t, cmd.Process.Signal(signal))
	rest, err := io.ReadAll(stderr)
	must(t, err)
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != exitFailure {
		t.Fatalf("got %v, want status %d\n%s", err, exitFailure, rest)
	}
	return string(rest)
}

// says checks standard error for phrases.
func (r result) says(phrases ...string) result {
	r.t.Helper()
	wantPhrases(r.t, r.stderr, phrases...)
	return r
}

// prints checks standard output for phrases.
func (r result) prints(phrases ...string) result {
	r.t.Helper()
	wantPhrases(r.t, r.stdout, phrases...)
	return r
}

func wantPhrases(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("no %q in:\n%.2000s", phrase, text)
		}
	}
}

func (r result) object() map[string]any {
	r.t.Helper()
	var object map[string]any
	must(r.t, json.Unmarshal([]byte(r.stdout), &object))
	return object
}

func (r result) sheet() sheet {
	r.t.Helper()
	return parseSheet(r.t, r.stdout)
}

// A sheet is a parsed CSV file.
type sheet struct {
	t      *testing.T
	header []string
	rows   [][]string
}

func parseSheet(t *testing.T, text string) sheet {
	t.Helper()
	records, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(text, "\ufeff"))).ReadAll()
	must(t, err)
	return sheet{t, records[0], records[1:]}
}

func readSheet(t *testing.T, path string) sheet {
	t.Helper()
	return parseSheet(t, readFile(t, path))
}

func (s sheet) texts(name string) []string {
	s.t.Helper()
	j := slices.Index(s.header, name)
	if j < 0 {
		s.t.Fatalf("no column %q among %q", name, s.header)
	}
	var column []string
	for _, row := range s.rows {
		column = append(column, row[j])
	}
	return column
}

// numbers returns a column, which must be finite throughout.
func (s sheet) numbers(name string) []float64 {
	s.t.Helper()
	var column []float64
	for i, text := range s.texts(name) {
		v, err := strconv.ParseFloat(text, 64)
		if err != nil || math.IsNaN(v) || math.IsInf(v, 0) {
			s.t.Fatalf("line %d, %s: %q is not a finite number", i+2, name, text)
		}
		column = append(column, v)
	}
	return column
}

// lines keeps the rows whose line number, counting the header as 1, is wanted.
func (s sheet) lines(wanted func(line int) bool) sheet {
	kept := sheet{t: s.t, header: s.header}
	for i, row := range s.rows {
		if wanted(i + 2) {
			kept.rows = append(kept.rows, row)
		}
	}
	return kept
}

func (s sheet) without(name string) sheet {
	j := slices.Index(s.header, name)
	drop := func(row []string) []string { return slices.Concat(row[:j], row[j+1:]) }
	kept := sheet{t: s.t, header: drop(s.header)}
	for _, row := range s.rows {
		kept.rows = append(kept.rows, drop(row))
	}
	return kept
}

// file saves the sheet and returns its path.
func (s sheet) file() string {
	s.t.Helper()
	var b bytes.Buffer
	must(s.t, csv.NewWriter(&b).WriteAll(append([][]string{s.header}, s.rows...)))
	return writeFile(s.t, "table.csv", b.String())
}

// generate returns a table of n rows, as the function of their number gives them.
func generate(t *testing.T, header string, n int, row func(i int) []any) sheet {
	s := sheet{t: t, header: strings.Split(header, ",")}
	for i := range n {
		var cells []string
		for _, v := range row(i) {
			cells = append(cells, fmt.Sprint(v))
		}
		s.rows = append(s.rows, cells)
	}
	return s
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func tempPath(t *testing.T, name string) string { return filepath.Join(t.TempDir(), name) }

func readFile(t *testing.T, path string) string {
	t.Helper()
	b, err := os.ReadFile(path)
	must(t, err)
	return string(b)
}

func writeFile(t *testing.T, name, content string) string {
	t.Helper()
	path := tempPath(t, name)
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func wantClose(t *testing.T, what string, got, want []float64, tolerance float64) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%s: got %d rows, want %d", what, len(got), len(want))
	}
	for i := range got {
		if !(math.Abs(got[i]-want[i]) <= tolerance) {
			t.Fatalf("%s, row %d: got %v, want %v ± %g", what, i+1, got[i], want[i], tolerance)
		}
	}
}

func atMost(t *testing.T, what string, got, most float64) {
	t.Helper()
	if !(got <= most) {
		t.Errorf("%s is %.4g, want at most %g", what, got, most)
	}
}

func atLeast(t *testing.T, what string, got, least float64) {
	t.Helper()
	if !(got >= least) {
		t.Errorf("%s is %.4g, want at least %g", what, got, least)
	}
}

func trainFile(name string) string { return filepath.Join("testdata", "cases", name, "train.csv") }
func testFile(name string) string  { return filepath.Join("testdata", "cases", name, "test.csv") }

// These flags make a fit cheaper than the default: one whose accuracy does not
// matter, and one that need only be fair.
var (
	quick  = []string{"--steps", "200", "--features", "16", "--hidden", "2", "--ensemble", "1"}
	modest = []string{"--steps", "1500", "--features", "48", "--hidden", "2", "--ensemble", "1"}
)

// train fits a model and returns its path.
func train(t *testing.T, file string, flags ...string) (string, result) {
	t.Helper()
	model := tempPath(t, "model.npz")
	return model, succeed(t, append([]string{"train", file, "-o", model}, flags...)...)
}
