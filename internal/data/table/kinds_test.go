package table

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const arffHeader = "% plots\n@RELATION 'a b'\n@attribute 'the soil' {clay, 'sandy, wet', NA}\n@attribute day date \"dd/MM/yyyy\"\n@Attribute y REAL % mm\n@data\n"

func TestOrdinaryFiles(t *testing.T) {
	packed := gzipped(t, strings.NewReader("x,y\n1,2\n"))
	settings := "Model,DL-300,\nRate,10,s\nChannel,Input,Range\n1,1,20\n2,2,30\n3,3,10\nAlarm,Off,\nData,,\n"
	abc := []string{"a", "b", "y"}
	for _, c := range []struct {
		name, file, want, notice string
		options                  Options
	}{
		{name: "gzip with padding", file: packed + strings.Repeat("\x00", 700), want: "x,y|1,2"},
		{name: "gzip in members", file: packed + "\x00" + gzipped(t, strings.NewReader("3,4\n")), want: "x,y|1,2|3,4"},
		{name: "mark over encoding", file: "\ufeffä,y\n1,2\n", want: "ä,y|1,2", options: Options{Format: Format{Encoding: "windows-1251"}}},
		{name: "backslash in RFC 4180", file: "n,y\n" + `"2\"", bent",1` + "\n", want: `n,y|2\", bent,1`},
		{name: "backslash as R writes it", file: "n,m,y\n" + `"2\"","b",1` + "\n", want: `n,m,y|2",b,1`},
		{name: "settings above", file: settings + "a,b,y\n" + strings.Repeat("0.5,1.5,2\n", 12), want: "a,b,y" + strings.Repeat("|0.5,1.5,2", 12), notice: "lines 1 to 8"},
		{name: "dots", file: "x,y\n1,..\n2,3\n", want: "x,y|1,<..>|2,3"},
		{name: "zones", file: "t,y\n2023-03-01 01:00 CST,1\n2023-07-01 03:00 EEST,2\n", want: "t,y|<2023-03-01 07:00:00>,1|<2023-07-01 00:00:00>,2", notice: "Chicago"},
		{name: "LIBSVM comments", file: "1 1:2.5 # a \"b\n2 2:3#c\n", want: "feature 1,feature 2,label|2.5,0,1|0,3,2"},
		{name: "LIBSVM bare labels", file: strings.Repeat("0 \n", 30) + "1 1:2\n", want: "feature 1,label" + strings.Repeat("|0,0", 30) + "|2,1"},
		{name: "LIBSVM like times", file: "2 1:15 2:40\n3 1:11 2:48\n", want: "feature 1,feature 2,label|15,40,2|11,48,3"},
		{name: "times like LIBSVM", file: "2 1:05 2:40\n", want: "no header|2,<3900s>,<9600s>"},
		{name: "times for a model of times", file: "2 1:15 2:40\n", want: "no header|2,<4500s>,<9600s>", options: Options{Columns: abc, Clocks: true}},
		{name: "LIBSVM from 0", file: "1 1:2.5\n2 0:3\n", want: "no header|0,2.5,1|3,0,2", notice: "from 0", options: Options{Columns: abc}},
		{name: "LIBSVM from either", file: "1 1:2.5\n", want: "no header|2.5,0,1", notice: "add 0:0", options: Options{Columns: abc}},
		{
			name: "LIBSVM with a rare 0", file: "1 1:2.5\n2 0:3 1:4\n", want: "feature 1,label|2.5,1|4,2", notice: "ignored features",
			options: Options{Columns: []string{"feature 1", "label"}},
		},
		{
			name: "ARFF", file: arffHeader + "'sandy, wet', '02/01/2024', 1.250\nNA,?,? % gap\n{2 5}\n{0 NA, 2 6}, {1}\n",
			want: "the soil,day,y|sandy, wet,<2024-01-02 00:00:00>,1.25|NA,<NA>,<NA>|clay,<NA>,5|NA,<NA>,6",
		},
	} {
		got, err := read(c.file, c.options)
		if err != nil || got.text != c.want || !strings.Contains(got.notices, c.notice) {
			t.Errorf("%s: got %q with %q, %v; want %q with %q", c.name, got.text, got.notices, err, c.want, c.notice)
		}
	}
}

func TestFaultyARFF(t *testing.T) {
	for row, want := range map[string]string{
		"silt,?,1":      `line 7, column 1 ("the soil")*"silt"`,
		"clay,2024,1":   `line 7, column 2 ("day")*"2024"`,
		"clay,?":        "line 7, column 3*2 values",
		"'clay,?,1":     "line 7*never closed",
		"{3 1}":         "line 7*index",
		"{2 1":          "line 7*sparse",
		"clay,?,1, {2}": "line 7*weight",
	} {
		_, err := read(arffHeader+row+"\n", Options{})
		wantError(t, err, want)
	}
}

func writeFiles(t *testing.T, content string, names ...string) (paths []string) {
	t.Helper()
	dir := t.TempDir()
	for _, name := range names {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
		paths = append(paths, path)
	}
	return paths
}

func TestFoldersHoldColumns(t *testing.T) {
	paths := writeFiles(t, "x,y\n1,2\n", "run=3/site=a%2Fb/p.csv", "run=3/site="+hiveNull+"/p.csv")
	for _, c := range []struct {
		paths, columns []string
		want           string
	}{
		{paths, nil, "site,x,y|a/b,1,2|site,x,y|<NA>,1,2"},
		{paths[:1], nil, "x,y|1,2"},
		{paths[:1], []string{"site", "x", "y"}, "site,x,y|a/b,1,2"},
	} {
		src, _ := NewSource(c.paths, "")
		if got, err := readSource(src, Options{Columns: c.columns}); err != nil || got.text != c.want {
			t.Errorf("got %q, %v; want %q", got.text, err, c.want)
		}
	}
}

func TestFileThatShrinksBetweenPasses(t *testing.T) {
	paths := writeFiles(t, "x,y\n1,2\n3,4\n", "t.csv")
	src, _ := NewSource(paths, "")
	src.Repeatable = true
	if _, err := readSource(src, Options{}); err != nil {
		t.Fatal(err)
	}
	if err := os.Truncate(paths[0], 8); err != nil {
		t.Fatal(err)
	}
	_, err := readSource(src, Options{})
	wantError(t, err, "t.csv changed while")
}
