package table

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// randomTable returns a header and rows of mixed columns with gaps, in the form
// in which they should be read. The first row has a number, without which no
// header could be told from it.
func randomTable(random *rand.Rand) (names []string, rows [][]string) {
	pick := func(words string) string {
		list := strings.Split(words, "|")
		return list[random.IntN(len(list))]
	}
	kinds := []func() string{
		func() string { return fmt.Sprint(float64(random.IntN(4000)-2000) / 100) },
		func() string { return fmt.Sprint(random.IntN(2)) },
		func() string { return fmt.Sprint(random.IntN(900)) },
		func() string { return pick("red|green|dark blue") },
		func() string { return pick("M|F") },
		func() string { return pick("min|mean|max|kg|x|y") },
		func() string { return fmt.Sprintf("r%x", random.Uint32()) },
	}
	all := strings.Split("x|y|id|m|s|t|count|date|total|Unit price|a/b|mass (kg)|x1|x2|K|class", "|")
	width := 2 + random.IntN(5)
	rows = make([][]string, 1+random.IntN(2)*random.IntN(25)+random.IntN(4))
	numeric, gaps := random.IntN(width), random.IntN(2)*random.IntN(30)
	for j, k := range random.Perm(len(all))[:width] {
		names = append(names, all[k])
		kind := kinds[random.IntN(len(kinds))]
		if j == numeric {
			kind = kinds[random.IntN(3)]
		}
		for i := range rows {
			cell := kind()
			if random.IntN(100) < gaps && (j != numeric || i > 0) {
				cell = "<NA>"
			}
			rows[i] = append(rows[i], cell)
		}
	}
	return names, rows
}

// The guesses about titles, units, totals and notes must never cost a plain
// table a row or its header.
func TestPlainTablesLoseNothing(t *testing.T) {
	tables := 500
	if testing.Short() {
		tables = 20
	}
	random, failures := rand.New(rand.NewPCG(1, 1)), 0
	for range tables {
		names, rows := randomTable(random)
		var lines []string
		for _, row := range append([][]string{names}, rows...) {
			lines = append(lines, strings.Join(row, ","))
		}
		want := strings.Join(lines, "|")
		file := strings.NewReplacer([][]string{
			{}, {",", "\t"}, {",", ";", ".", ","}, {",", ", "}, {",", " ", " ", "\u00a0"},
		}[random.IntN(5)]...).Replace(strings.Join(lines, "\n") + "\n")
		for _, known := range [][]string{nil, names} {
			if got, err := read(file, Options{Columns: known}); err != nil || got.text != want {
				t.Errorf("%q, with %d names known: got %q, %v; %q", file, len(known), got.text, err, got.notices)
				failures++
				if failures == 5 {
					return
				}
			}
		}
	}
}
