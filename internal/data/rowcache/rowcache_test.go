package rowcache

import (
	"errors"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func equal(a, b float64) bool { return a == b || math.IsNaN(a) && math.IsNaN(b) }

// parsed returns v as it would be read from text with so many decimal places.
func parsed(v float64, places int) float64 {
	v, _ = strconv.ParseFloat(strconv.FormatFloat(v, 'f', places, 64), 64)
	return v
}

func oneOf(values ...float64) func() float64 {
	return func() float64 { return values[random.IntN(len(values))] }
}

var random = rand.New(rand.NewPCG(1, 2))

// kinds are columns as they occur, with the bytes that a value should take.
var kinds = []struct {
	name  string
	bytes int
	draw  func() float64
}{
	{"constant", 0, oneOf(math.Pi)},
	{"pixel", 1, oneOf(0, 17, 255)},
	{"just over a byte", 2, oneOf(-1, 255)},
	{"price", 2, func() float64 { return parsed(600*random.Float64(), 2) }},
	{"reading", 4, func() float64 { return parsed(random.NormFloat64(), 6) }},
	{"time in ms", 4, func() float64 { return 1.7e12 + float64(random.Uint32()) }},
	{"just over a word", 8, oneOf(1, 1+1<<32)},
	{"float32", 4, func() float64 { return float64(random.Float32()) }},
	{"not finite", 4, oneOf(1, math.NaN(), math.Inf(1), math.Inf(-1))},
	{"extreme", 8, oneOf(math.MaxFloat64, -math.MaxFloat64, 5e-324)},
	{"large integer", 1, oneOf(1<<54, 1<<54+4)},
	{"float64", 8, random.NormFloat64},
}

func TestColumnsAreCompactAndLossless(t *testing.T) {
	for _, k := range kinds {
		values, got := make([]float64, 100), make([]float64, 100)
		for i := range values {
			values[i] = k.draw()
		}
		b := appendColumn(nil, values)
		rest := span{100, 0, 100}.readColumn(got, 1, b)
		if len(b)/100 != k.bytes || len(rest) != 0 || !slices.EqualFunc(got, values, equal) {
			t.Errorf("%s: %d bytes, want %d each; %v came back as %v", k.name, len(b), k.bytes, values, got)
		}
	}
}

func setTempDir(tb testing.TB, dir string) {
	tb.Helper()
	tb.Setenv("TMPDIR", dir)
	tb.Setenv("TMP", dir) // for Windows
}

// fill writes n rows with one column of each kind, the last two as targets.
func fill(tb testing.TB, dir string, n int) (c *Cache, x, y []float64) {
	tb.Helper()
	inputs := len(kinds) - 2
	setTempDir(tb, dir)
	w, err := Create(inputs, 2)
	must(tb, err)
	tb.Cleanup(func() { must(tb, w.Close()) })
	row := make([]float64, len(kinds))
	for range n {
		for j, k := range kinds {
			row[j] = k.draw()
		}
		must(tb, w.Append(row[:inputs], row[inputs:]))
		x, y = append(x, row[:inputs]...), append(y, row[inputs:]...)
	}
	c, err = w.Finish()
	must(tb, err)
	return c, x, y
}

func TestReadAnyRange(t *testing.T) {
	const n = 2*maxChunkRows + 9
	c, x, y := fill(t, t.TempDir(), n)
	edges := []int{0, 1, maxChunkRows - 1, maxChunkRows, maxChunkRows + 1, 2 * maxChunkRows, n - 1, n}
	for i, from := range edges {
		for _, to := range edges[i:] {
			wantX, wantY := x[from*c.inputs:to*c.inputs], y[2*from:2*to]
			gotX, gotY := make([]float64, len(wantX)), make([]float64, len(wantY))
			must(t, c.ReadRows(gotX, gotY, from))
			if !slices.EqualFunc(gotX, wantX, equal) || !slices.Equal(gotY, wantY) {
				t.Errorf("rows %d to %d differ", from, to)
			}
		}
	}
	if c.Rows() != n || c.ReadRows(x, y, 1) == nil {
		t.Errorf("the cache has %d rows, or reads past them", c.Rows())
	}
}

func TestNothingIsLeftBehind(t *testing.T) {
	dir := t.TempDir()
	c, _, _ := fill(t, dir, 3)
	must(t, c.Close())
	if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
		t.Errorf("found %v, %v", left, err)
	}
}

type fullDisk struct{ storage }

func (fullDisk) Write([]byte) (int, error) {
	return 0, &fs.PathError{Op: "write", Path: "hidden", Err: syscall.ENOSPC}
}

func TestErrorsNameTheFolderAndTheCure(t *testing.T) {
	w := newWriter(newChunks(fullDisk{}, "scratch"), 1, 0)
	must(t, w.Append([]float64{1}, nil))
	_, full := w.Finish()
	setTempDir(t, filepath.Join(t.TempDir(), "scratch"))
	_, missing := Create(1, 1)
	for cause, err := range map[error]error{syscall.ENOSPC: full, fs.ErrNotExist: missing} {
		if !errors.Is(err, cause) || !strings.Contains(err.Error(), "scratch: ") || !strings.Contains(err.Error(), "TMPDIR") {
			t.Errorf("got %v, want %v", err, cause)
		}
	}
}

func BenchmarkReadRows(b *testing.B) {
	const n, block = 1 << 16, 300
	c, x, y := fill(b, b.TempDir(), n)
	b.SetBytes(block * 8 * int64(len(kinds)))
	for b.Loop() {
		must(b, c.ReadRows(x[:block*c.inputs], y[:block*2], random.IntN(n-block)))
	}
}
