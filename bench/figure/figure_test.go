package main

import (
	"image/png"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func write(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestFromTableToPicture(t *testing.T) {
	x, y, err := readTable(t.Context(), write(t, "train.csv", "x,y\n1,100\n2,200\n3,300\n4,400\n5,500\n6,600\n"), "")
	if err != nil {
		t.Fatal(err)
	}
	p := problems[0]
	p.budgets = []float64{0.001, 0.01}
	results, err := runAll(t.Context(), plan(p, dataset{x, y, x, y}, 1), 2)
	if err != nil || len(results) != 2*len(methods) {
		t.Fatalf("got %d results and the error %v", len(results), err)
	}
	name := filepath.Join(t.TempDir(), "figure")
	if err := writeResults(name+".csv", results); err != nil {
		t.Fatal(err)
	}
	again, err := readResults(name + ".csv")
	if err != nil {
		t.Fatal(err)
	}
	for i, r := range results {
		if again[i].method != r.method || again[i].steps != r.steps || math.Abs(again[i].err-r.err) > 1e-4 {
			t.Errorf("wrote %+v and read %+v", r, again[i])
		}
	}
	if err := drawFigure(name+".png", again); err != nil {
		t.Fatal(err)
	}
	file, err := os.Open(name + ".png")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if c, err := png.DecodeConfig(file); err != nil || c.Width <= c.Height {
		t.Errorf("the picture is %d×%d, with the error %v", c.Width, c.Height, err)
	}
}

func TestSummaryShowsTheLastPoint(t *testing.T) {
	got := summary([]result{
		{problem: "spam", method: "DGP-RBF", err: 0.5, mnll: 1},
		{problem: "spam", method: "DGP-RBF", err: 0.25, mnll: 0.5},
	})
	if want := "| Spam |  |  | 0.250 / 0.50 |  |  |\n"; !strings.Contains(got, want) {
		t.Errorf("got\n%s\nwant the line %s", got, want)
	}
}

func TestBadFilesAreLocated(t *testing.T) {
	_, _, err := readTable(t.Context(), write(t, "train.csv", "x,y\n1,2\n3,oops\n"), "")
	if err == nil || !strings.Contains(err.Error(), "line 3") {
		t.Errorf("a table's error is %v", err)
	}
	_, err = readResults(write(t, "figure.csv", "data,method,seconds,steps,error,mnll\nspam,DGP-EP,1,2,x,3\n"))
	if err == nil || !strings.Contains(err.Error(), "line 2, column error") {
		t.Errorf("the results' error is %v", err)
	}
}
