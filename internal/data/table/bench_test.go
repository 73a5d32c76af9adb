package table

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// BenchmarkRead splits and parses 300,000 rows of nine columns, on one core.
func BenchmarkRead(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 1))
	numbers := func(format, separator string) string {
		cells := make([]string, 9)
		for j := range cells {
			cells[j] = fmt.Sprintf(format, 10*random.NormFloat64())
		}
		return strings.Join(cells, separator)
	}
	for _, c := range []struct {
		name, separator string
		row             func() string
	}{
		{"short", ",", func() string { return numbers("%.3f", ",") }},
		{"full", ",", func() string { return numbers("%v", ",") }},
		{"quoted", ",", func() string { return numbers(`"%.3f"`, ",") }},
		{"decimal-comma", ";", func() string { return strings.ReplaceAll(numbers("%.3f", ";"), ".", ",") }},
		{"mixed", ",", func() string {
			return fmt.Sprintf("r%x,2024-03-%02d 10:15:00,%s,%d,NA,%.2f,%.2f,%.4f,yes", random.Uint32(), 1+random.IntN(28),
				[]string{"north", "south-east", "Köln"}[random.IntN(3)], random.IntN(1000), random.NormFloat64(), 100*random.Float64(), random.Float64())
		}},
	} {
		b.Run(c.name, func(b *testing.B) {
			file := []byte(strings.ReplaceAll("a b c d e f g h y\n", " ", c.separator))
			for range 300_000 {
				file = append(append(file, c.row()...), '\n')
			}
			b.SetBytes(int64(len(file)))
			for b.Loop() {
				err := NewStream("t.csv", bytes.NewReader(file), "").Scan(b.Context(), Options{}, func(*Reader) (func() error, error) {
					return func() error { return nil }, nil
				})
				if err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
