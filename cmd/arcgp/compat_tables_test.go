package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

// These make the tables behind the saved files of format 2. They run only with -write-saved.

// shopsTable returns a row for each of n days. It has gaps, a category of over 100 levels,
// codes beyond 2⁵³, and targets of every kind.
func shopsTable(first, n int) string {
	random := rand.New(rand.NewPCG(1, uint64(first)))
	noise := random.NormFloat64
	sometimes := func(v float64) string {
		if random.IntN(8) == 0 {
			return ""
		}
		return fmt.Sprintf("%.2f", v)
	}
	lines := []string{"day,shop,code,x,size,weight,sd,sales,spend,price,visits,kind"}
	for i := first; i < first+n; i++ {
		day := time.Date(2023, 1, 1+i, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
		shop, code := random.IntN(130), random.IntN(3)
		x, logSize, sd := noise(), noise(), 0.1*float64(1+i%3)
		f := math.Sin(2*x) + logSize/2 + math.Sin(float64(shop*shop)) + float64(code-1)/3
		sales := f + float64(i)/60 + math.Sin(2*math.Pi*float64(i)/7) + sd*noise()
		visits := int(math.Exp(1+f/2) * random.ExpFloat64())
		kind := []string{"low", "mid", "high"}[int(min(max(f+1.5+noise()/4, 0), 2))]
		lines = append(lines, fmt.Sprintf("%s,s%d,%d,%s,%.3f,%d,%.1f,%.2f,%s,%.3f,%d,%s",
			day, shop, int64(1)<<53+int64(code), sometimes(x), math.Exp(logSize), 1+i%4, sd,
			sales, sometimes(max(0, f+noise()/5)), math.Exp(f/2+sd*noise()), visits, kind))
	}
	return strings.Join(lines, "\n") + "\n"
}

// wordsTable returns n rows of LIBSVM text, each with a few of 300 words.
func wordsTable(seed uint64, n int) string {
	random := rand.New(rand.NewPCG(2, seed))
	var b strings.Builder
	for range n {
		words := make([]int, 6)
		for i := range words {
			words[i] = 1 + random.IntN(300)
		}
		slices.Sort(words)
		y, features := random.NormFloat64()/5, ""
		for _, word := range slices.Compact(words) {
			value := float64(1+random.IntN(15)) / 10
			y += value * math.Sin(float64(word*word)) / 2
			features += fmt.Sprintf(" %d:%g", word, value)
		}
		fmt.Fprintf(&b, "%.2f%s\n", y, features)
	}
	return b.String()
}

func writeSavedTables(t *testing.T) {
	t.Helper()
	// The rows to predict lie within the training days and after them. The last has a new
	// shop, and lacks a number that training always had.
	rows := func(table string) string { return table[strings.Index(table, "\n")+1:] }
	test := shopsTable(20, 3) + rows(shopsTable(520, 3)) + "2023-02-01,new,,,,1,0.5,1,0,1,2,low\n"
	for name, content := range map[string]string{
		"shops-train.csv": shopsTable(0, 480),
		"shops-few.csv":   shopsTable(0, 50),
		"shops-test.csv":  test,
		"words-train.svm": wordsTable(0, 450),
		"words-test.svm":  wordsTable(1, 6),
	} {
		if missing(saved(name)) {
			must(t, os.WriteFile(saved(name), []byte(content), 0o600))
		}
	}
}
