package table

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"math"
	"strings"
	"testing"
	"time"
	"unicode/utf8"
)

// contents is what reading a table gave.
type contents struct {
	text    string // the names and then each row, as "x,y|1,a|2,b"
	notices string
}

// read reads all of a table. An ambiguous cell is an error.
func read(file string, o Options) (contents, error) {
	src := NewStream("t.csv", strings.NewReader(file), "")
	src.Repeatable = len(o.Columns) == 0
	defer src.Close()
	return readSource(src, o)
}

func readSource(src *Source, o Options) (c contents, err error) {
	var rows []string
	o.Notice = func(s string) { c.notices += s + "\n" }
	err = src.Scan(context.Background(), o, func(r *Reader) (func() error, error) {
		rows = append(rows, strings.Join(r.Names, ","))
		if !r.Named {
			rows[len(rows)-1] = "no header"
		}
		return func() error {
			cells := make([]string, len(r.Names))
			for j := range cells {
				if r.Cells[j].Kind == Ambiguous {
					return r.Explain(j, "", "")
				}
				cells[j] = show(r, j)
			}
			rows = append(rows, strings.Join(cells, ","))
			return nil
		}, nil
	})
	c.text = strings.Join(rows, "|")
	return c, err
}

func show(r *Reader, j int) string {
	switch c := r.Cells[j]; c.Kind {
	case Number:
		return string(AppendNumber(nil, c.Value))
	case Quantity:
		return fmt.Sprintf("%v[%s]", c.Value, r.Unit(j))
	case Date:
		return time.UnixMilli(int64(c.Value * 1000)).UTC().Format("<2006-01-02 15:04:05.999>")
	case Clock:
		return fmt.Sprintf("<%vs>", c.Value)
	case Missing:
		return "<NA>"
	case Placeholder:
		return "<" + string(r.Label(j)) + ">"
	}
	return string(r.Label(j))
}

func gzipped(t testing.TB, r io.Reader) string {
	var b bytes.Buffer
	z := gzip.NewWriter(&b)
	if _, err := io.Copy(z, r); err != nil {
		t.Fatal(err)
	}
	if err := z.Close(); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

// wantError checks that err holds each of the parts, which "*" separates.
func wantError(t *testing.T, err error, parts string) {
	t.Helper()
	for part := range strings.SplitSeq(parts, "*") {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}

// checkAnyFile checks what must hold whatever a file contains: rows are as wide
// as the names, values are finite, and messages are placed and safe to print.
func checkAnyFile(t *testing.T, file []byte) {
	checkMessage := func(s string) {
		if !strings.HasPrefix(s, "t.csv") || Printable(s, "") != s || !utf8.ValidString(s) {
			t.Errorf("bad message %q", s)
		}
	}
	for _, known := range [][]string{nil, {"x", "site", "y"}} {
		src := NewStream("t.csv", bytes.NewReader(file), "")
		src.Repeatable = true
		err := src.Scan(t.Context(), Options{Columns: known, Notice: checkMessage}, func(r *Reader) (func() error, error) {
			return func() error {
				if len(r.Cells) != len(r.Names) || len(r.Cells) == 0 {
					t.Fatalf("%d cells under %d names", len(r.Cells), len(r.Names))
				}
				for j, c := range r.Cells[:min(len(r.Cells), 50)] {
					if math.IsNaN(c.Value-c.Value) || !utf8.Valid(r.Label(j)) {
						t.Fatalf("cell %q has the value %v", c.Text, c.Value)
					}
					checkMessage(r.Explain(j, "a number", "").Error())
				}
				return nil
			}, nil
		})
		if err != nil {
			checkMessage(err.Error())
		}
	}
}
