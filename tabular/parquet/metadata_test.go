package parquet

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/arcgp/arcgp/internal/data/table"
)

func TestFirstColumnFollowsMetadata(t *testing.T) {
	for _, c := range []struct {
		file    string
		rounded bool
		want    string
	}{
		{"index.parquet", false, "date 2023-03-01T00:00:00Z 1.6776288e+09"},
		{"duration.parquet", false, "wait 1248000 1248"},
		{"codes.parquet", false, "device 1234567890123456003 1.234567890123456e+18"},
		{"codes.parquet", true, "device 1234567890123456000 1.234567890123456e+18"},
	} {
		got := ""
		src := table.NewStream(c.file, bytes.NewReader(fixture(t, c.file)), "")
		err := src.Scan(t.Context(), table.Options{Rounded: c.rounded}, func(r *table.Reader) (func() error, error) {
			return func() error {
				if got == "" {
					got = fmt.Sprintf("%s %s %v", r.Names[0], r.Label(0), r.Cells[0].Value)
				}
				return nil
			}, nil
		})
		if err != nil || got != c.want {
			t.Errorf("got %q, %v; want %q", got, err, c.want)
		}
	}
}

func TestRowGroupsAreReadInTurn(t *testing.T) {
	type row struct{ X int }
	var file bytes.Buffer
	if err := parquet.Write(&file, []row{{1}, {2}, {3}, {4}, {5}}, parquet.MaxRowsPerRowGroup(2)); err != nil {
		t.Fatal(err)
	}
	if _, got, err := read(t, file.Bytes()); err != nil || fmt.Sprint(got["X"]) != "[1 2 3 4 5]" {
		t.Error(got, err)
	}
}
