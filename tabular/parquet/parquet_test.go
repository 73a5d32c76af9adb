package parquet

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/arcgp/arcgp/internal/data/table"
)

// read returns the cells of a file by column name, and the notices under "".
func read(t *testing.T, file []byte) (names []string, columns map[string][]string, err error) {
	columns = map[string][]string{}
	options := table.Options{Notice: func(s string) { columns[""] = append(columns[""], s) }}
	err = table.NewStream("t.parquet", bytes.NewReader(file), "").Scan(t.Context(), options, func(r *table.Reader) (func() error, error) {
		names = r.Names
		return func() error {
			for j, name := range r.Names {
				text := string(r.Label(j))
				if r.Cells[j].Kind == table.Missing {
					text = "<NA>"
				}
				columns[name] = append(columns[name], text)
			}
			return nil
		}, nil
	})
	return names, columns, err
}

// fixture returns a file that pyarrow 25 wrote.
func fixture(t *testing.T, name string) []byte {
	t.Helper()
	file, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func TestTypes(t *testing.T) {
	names, got, err := read(t, fixture(t, "types.parquet"))
	if err != nil || names[0] != "__index_level_0__" {
		t.Fatal(names, err)
	}
	const stamps = "[2024-01-31T12:00:00.5Z <NA> <NA>]"
	for name, want := range map[string]string{
		"f64": "[0.1 <NA> <NA>]", "f32": "[0.5 -2 3]", "f16": "[1.5 -2 0]",
		"i8": "[-1 2 <NA>]", "u32": "[4000000000 1 2]", "id": "[9007199254740993 1 2]",
		"flag": "[true false <NA>]", "site": "[Köln <NA> <NA>]", "text": "[1.234 2024-01-31 a]",
		"day": "[2024-01-31T00:00:00Z 1969-12-31T00:00:00Z <NA>]", "stamp": stamps, "clock": "[52200 <NA> <NA>]",
		"price": "[-12.34 0.1 <NA>]", "pos.x": "[1 <NA> <NA>]",
		"": `[t.parquet: left out "tags": lists and maps are not read]`,
	} {
		if fmt.Sprint(got[name]) != want {
			t.Errorf("%s: got %v, want %s", name, got[name], want)
		}
	}
	_, got, err = read(t, fixture(t, "int96.parquet"))
	if err != nil || fmt.Sprint(got["stamp"]) != stamps {
		t.Errorf("INT96: got %v, %v", got, err)
	}
}

func TestManyPagesAndGroups(t *testing.T) {
	type row struct {
		N    int64
		Word string
	}
	rows := make([]row, 1000)
	for i := range rows {
		rows[i] = row{int64(i), fmt.Sprint("w", i)}
	}
	var file bytes.Buffer
	if err := parquet.Write(&file, rows, parquet.PageBufferSize(700), parquet.MaxRowsPerRowGroup(300), parquet.Compression(&parquet.Snappy)); err != nil {
		t.Fatal(err)
	}
	_, got, err := read(t, file.Bytes())
	if err != nil || len(got["N"]) != len(rows) {
		t.Fatalf("got %d rows, %v", len(got["N"]), err)
	}
	for i, r := range rows {
		if got["N"][i] != fmt.Sprint(r.N) || got["Word"][i] != r.Word {
			t.Fatalf("row %d is %s, %s", i, got["N"][i], got["Word"][i])
		}
	}
}

func TestDamageIsAnError(t *testing.T) {
	file := fixture(t, "types.parquet")
	if _, _, err := read(t, file[:len(file)-20]); err == nil || !strings.Contains(err.Error(), "t.parquet: the Parquet data is damaged, cut off") {
		t.Errorf("got %v", err)
	}
	step := 7
	if testing.Short() {
		step = 301
	}
	// Without checksums some changes go unnoticed, but none may panic.
	for i := 4; i < len(file); i += step {
		changed := bytes.Clone(file)
		changed[i] ^= 0x15
		if _, _, err := read(t, changed); err != nil && !strings.HasPrefix(err.Error(), "t.parquet") {
			t.Errorf("byte %d: the error does not name the file: %v", i, err)
		}
	}
}
