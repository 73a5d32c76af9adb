package table

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/arcgp/arcgp/internal/modelfile/npy"
)

func appendValues(b []byte, bigEndian bool, values any) string {
	var order binary.ByteOrder = binary.LittleEndian
	if bigEndian {
		order = binary.BigEndian
	}
	b, err := binary.Append(b, order, values)
	if err != nil {
		panic(err)
	}
	return string(b)
}

func idxFile(code byte, values any, shape ...uint32) string {
	return appendValues([]byte(appendValues([]byte{0, 0, code, byte(len(shape))}, true, shape)), true, values)
}

func npyFile(h npy.Header, values any, shape ...int) string {
	h.Shape = shape
	return appendValues(h.Append(nil), h.BigEndian, values)
}

func writeFile(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func readFiles(paths []string, labels string, o Options) (contents, error) {
	src, err := NewSource(paths, labels)
	if err != nil {
		return contents{}, err
	}
	defer src.Close()
	src.Repeatable = true
	return readSource(src, o)
}

type example struct{ file, want string }

var (
	float64s = npy.Header{Kind: 'f', Size: 8}
	byColumn = npy.Header{Kind: 'i', Size: 2, Fortran: true}

	idxFiles = map[string]example{
		"images":   {idxFile(0x08, []uint8{0, 1, 2, 3, 4, 5, 6, 255}, 2, 2, 2), "0,1,2,3|4,5,6,255"},
		"labels":   {idxFile(0x09, []int8{-1, 1}, 2), "-1|1"},
		"integers": {idxFile(0x0c, []int32{-70000, 1}, 1, 2), "-70000,1"},
		"floats":   {idxFile(0x0d, []float32{0.5, -2}, 1, 2), "0.5,-2"},
	}
	npyFiles = map[string]example{
		"floats":     {npyFile(float64s, []float64{0.1, math.NaN(), math.Inf(1), 2, 3, 4}, 3, 2), "0.1,<NA>|+Inf,2|3,4"},
		"halves":     {npyFile(npy.Header{Kind: 'f', Size: 2}, []uint16{0x3c00, 0xc100, 0x0001, 0x7e00}, 1, 4), "1,-2.5,5.960464477539063e-08,<NA>"},
		"big-endian": {npyFile(npy.Header{Kind: 'i', Size: 8, BigEndian: true}, []int64{-1, 1 << 40}, 2), "-1|1099511627776"},
		"unsigned":   {npyFile(npy.Header{Kind: 'u', Size: 4}, []uint32{1 << 31}, 1), "2147483648"},
		"booleans":   {npyFile(npy.Header{Kind: 'b', Size: 1}, []bool{true, false}, 1, 2), "1,0"},
		"by column":  {npyFile(byColumn, []int16{1, 2, 3, -4, 5, 6}, 3, 2), "1,-4|2,5|3,6"},
	}
	badArrays = map[string]example{
		"cut off":           {idxFile(0x08, []uint8{1, 2, 3}, 2, 2), "t.csv: row 2: *cut off"},
		"cut between rows":  {idxFile(0x08, []uint8{1, 2}, 1<<32-1, 2), "row 2: *cut off"},
		"cut in the header": {"\x00\x00\x08\x03\x00\x00", "cut off"},
		"too long":          {npyFile(float64s, []float64{1, 2}, 1), "more data than its header says"},
		"too wide":          {idxFile(0x08, []uint8{}, 1, 1<<31, 1<<31), "limit of 100000"},
		"no columns":        {npyFile(float64s, []float64{}, 5, 0), "not a table"},
		"a scalar":          {npyFile(float64s, []float64{1}), "not a table"},
		"short, by column":  {npyFile(byColumn, []int16{1}, 1<<30, 2), "cut off"},
	}
)

func TestArrays(t *testing.T) {
	for _, files := range []map[string]example{idxFiles, npyFiles} {
		for name, c := range files {
			for _, file := range []string{c.file, gzipped(t, strings.NewReader(c.file))} {
				if got, err := readFiles([]string{writeFile(t, "a", file)}, "", Options{}); err != nil || got.text != "no header|"+c.want {
					t.Errorf("%s: got %q, %v; want %q", name, got.text, err, c.want)
				}
			}
		}
	}
	for name, c := range badArrays {
		t.Run(name, func(t *testing.T) {
			_, err := read(c.file, Options{})
			wantError(t, err, c.want)
		})
	}
}

func fuzzArrays(f *testing.F, good map[string]example, magic string) {
	for _, files := range []map[string]example{good, badArrays} {
		for _, c := range files {
			if rest, ok := strings.CutPrefix(c.file, magic); ok {
				f.Add([]byte(rest))
			}
		}
	}
	f.Fuzz(func(t *testing.T, rest []byte) { checkAnyFile(t, append([]byte(magic), rest...)) })
}

func FuzzIDX(f *testing.F) { fuzzArrays(f, idxFiles, "\x00\x00") }
func FuzzNPY(f *testing.F) { fuzzArrays(f, npyFiles, npy.Magic) }

func TestLabels(t *testing.T) {
	images := []string{writeFile(t, "images", idxFiles["images"].file)}
	for file, want := range map[string]string{
		idxFiles["labels"].file: "no header|0,1,2,3,-1|4,5,6,255,1",
		"7\n9\n":                "no header|0,1,2,3,7|4,5,6,255,9",
		"kind\ncat\nold dog\n":  "no header|0,1,2,3,cat|4,5,6,255,old dog",
	} {
		if got, err := readFiles(images, writeFile(t, "labels", file), Options{}); err != nil || got.text != want {
			t.Errorf("got %q, %v; want %q", got.text, err, want)
		}
	}
	got, err := readFiles(images, writeFile(t, "labels", "01/02/2024\n01/03/2024\n"), Options{Format: Format{Dates: "mdy"}})
	if err != nil || !strings.HasSuffix(got.text, "<2024-01-03 00:00:00>") {
		t.Errorf("with --dates: got %q, %v", got.text, err)
	}
	_, err = readFiles(images, writeFile(t, "labels", "1\n"), Options{})
	wantError(t, err, "labels has 1 label, but*images has more rows")
	_, err = readFiles(images, writeFile(t, "labels", "1\n2\n3\n"), Options{})
	wantError(t, err, "images has 2 rows, but*has more labels")
}

func TestLabelsKeepTheirDeclaredCategories(t *testing.T) {
	labels := writeFile(t, "labels", "@relation r\n@attribute grade {1.5,2.5}\n@data\n1.5\n2.5\n")
	src, err := NewSource([]string{writeFile(t, "inputs", "a,b\n1,2\n3,4\n")}, labels)
	if err != nil {
		t.Fatal(err)
	}
	defer src.Close()
	var nominal []int
	err = src.Scan(t.Context(), Options{}, func(r *Reader) (func() error, error) {
		nominal = r.Nominal
		return func() error { return nil }, nil
	})
	if err != nil || !slices.Equal(nominal, []int{2}) {
		t.Errorf("the declared categories are the columns %v, %v; want the third", nominal, err)
	}
}

func TestLIBSVM(t *testing.T) {
	const names = "feature 1,feature 2,feature 3,label"
	for _, c := range []struct {
		file, want, notice string
		known              []string
	}{
		{file: "+1 1:0.5 3:2 # note\n\n-1 qid:4 2:1.234 \n1\n", want: names + "|0.5,0,2,1|0,1.234,0,-1|0,0,0,1"},
		{file: "# by sklearn\n2.5 0:1\n3 1:1\n", want: "feature 0,feature 1,label|1,0,2.5|0,1,3"},
		{file: "1 1:5 9:1\n", known: strings.Split(names, ","), want: names + "|5,0,0,1", notice: "ignored features outside 1 to 3"},
		{file: "2:5\n1:1 3:1\n", known: strings.Split(names, ","), want: "feature 1,feature 2,feature 3|0,5,0|1,0,1"},
		{file: "1:4 2:5\n", known: []string{"feature 1", "feature 2"}, want: "feature 1,feature 2|4,5"},
		{file: "7 2:5\n", known: []string{"a", "b", "y"}, want: "no header|0,5,7"},
	} {
		if got, err := read(c.file, Options{Columns: c.known}); err != nil || got.text != c.want || !strings.Contains(got.notices, c.notice) {
			t.Errorf("%q: got %q, %v; want %q", c.file, got, err, c.want)
		}
	}
	good := strings.Repeat("1 1:2\n", 30)
	for file, want := range map[string]string{
		good + "1 2:\n":              "t.csv: line 31: field 2*index:value",
		"1 1:2\n1 2:3 oops\n" + good: "t.csv: line 2: field 3*index:value",
		good + "1 2:1 2:3\n":         "line 31, column 2*twice",
		good + "1 4000000000:1\n":    "line 31*limit of 100000",
	} {
		_, err := read(file, Options{})
		wantError(t, err, want)
	}

	// The widest file sets the columns of all.
	got, err := readFiles([]string{writeFile(t, "a", "1 1:2\n"), writeFile(t, "b", "2 3:4\n")}, "", Options{})
	if want := names + "|2,0,0,1|" + names + "|0,0,4,2"; err != nil || got.text != want {
		t.Errorf("got %q, %v; want %q", got.text, err, want)
	}
}

func TestDamagedGzip(t *testing.T) {
	file := gzipped(t, strings.NewReader(head+strings.Repeat(body, 50)))
	_, err := read(file[:len(file)-10], Options{})
	wantError(t, err, "t.csv*cut off")
	flipped := []byte(file)
	flipped[len(file)-6] ^= 1
	_, err = read(string(flipped), Options{})
	wantError(t, err, "t.csv*damaged")
}

// endless repeats a text for ever.
type endless string

func (e endless) Read(p []byte) (int, error) {
	n := len(p) / len(e)
	return copy(p, strings.Repeat(string(e), max(n, 1))), nil
}

func TestLimits(t *testing.T) {
	if testing.Short() {
		t.Skip("reads a hundred megabytes")
	}
	start := strings.Repeat("1,2\n", 100)
	member := gzipped(t, strings.NewReader(strings.Repeat("#"+strings.Repeat(" ", 1<<16)+"\n", 64)))
	for want, r := range map[string]io.Reader{
		"line 1: *limit of 16 MiB":   endless("a"),
		"line 101: *limit of 16 MiB": io.MultiReader(strings.NewReader(start+`"`), endless("a\n")),
		"line 1: *limit of 100000":   strings.NewReader(strings.Repeat("1,", MaxColumns) + "1\n"),
		"limit of 500 times":         strings.NewReader(gzipped(t, strings.NewReader(start)) + strings.Repeat(member, 200)),
	} {
		_, err := readSource(NewStream("t.csv", r, ""), Options{})
		wantError(t, err, want)
	}
}

func TestStreamIsReadAgain(t *testing.T) {
	if testing.Short() {
		t.Skip("copies ten megabytes")
	}
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	src := NewStream("t.csv", strings.NewReader(head+strings.Repeat("# padding"+strings.Repeat(".", 1<<20)+"\n", 10)+body), "")
	src.Repeatable = true
	for range 2 {
		if got, err := readSource(src, Options{}); err != nil || got.text != cleanText {
			t.Errorf("got %q, %v", got.text, err)
		}
	}
	if left, _ := os.ReadDir(dir); src.Close() != nil || len(left) > 0 {
		t.Errorf("left %v behind", left)
	}
}

func TestSilentPipeIsInterrupted(t *testing.T) {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	defer w.Close()
	ctx, cancel := context.WithCancel(t.Context())
	go cancel()
	if err := NewStream("pipe", r, "").Scan(ctx, Options{}, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestBadPaths(t *testing.T) {
	dir := t.TempDir()
	_, err := readFiles([]string{dir}, "", Options{})
	wantError(t, err, dir+": it is a folder")
	_, err = readFiles([]string{filepath.Join(dir, "a\x1b")}, "", Options{})
	if !errors.Is(err, os.ErrNotExist) {
		t.Errorf("got %v", err)
	}
	wantError(t, err, `a\x1b: `)
	_, err = NewSource(slices.Repeat([]string{"-"}, 2), "")
	wantError(t, err, "only once")
}
