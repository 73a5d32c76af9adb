package main

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"os"
	"slices"
	"strings"
)

// A result is the test score of one fit. err is an RMSE or an error rate.
type result struct {
	problem, method    string
	seconds, err, mnll float64
	steps              int
}

var columns = []string{"data", "method", "seconds", "steps", "error", "mnll"}

func writeResults(path string, results []result) error {
	text := []byte(strings.Join(columns, ",") + "\n")
	for _, r := range results {
		text = fmt.Appendf(text, "%s,%s,%.3g,%d,%.4f,%.4f\n", r.problem, r.method, r.seconds, r.steps, r.err, r.mnll)
	}
	return os.WriteFile(path, text, 0o644)
}

func readResults(path string) ([]result, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	records, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if len(records) < 2 || !slices.Equal(records[0], columns) {
		return nil, fmt.Errorf("%s: want the header %s and some rows", path, strings.Join(columns, ","))
	}
	results := make([]result, len(records)-1)
	for i, record := range records[1:] {
		r := &results[i]
		r.problem, r.method = record[0], record[1]
		for j, field := range []any{&r.seconds, &r.steps, &r.err, &r.mnll} {
			if _, err := fmt.Sscanln(record[2+j], field); err != nil {
				return nil, fmt.Errorf("%s: line %d, column %s: %w", path, i+2, columns[2+j], err)
			}
		}
		if !(r.seconds > 0) {
			return nil, fmt.Errorf("%s: line %d, column seconds: %g is not positive", path, i+2, r.seconds)
		}
	}
	return results, nil
}

// curve returns the results of one method on one problem.
func curve(results []result, p problem, m method) []result {
	return slices.DeleteFunc(slices.Clone(results), func(r result) bool { return r.problem != p.name || r.method != m.name })
}

// summary returns a Markdown table of each curve's last point.
func summary(results []result) string {
	header := "| Data |"
	rule := "|---|"
	for _, m := range methods {
		header += " " + m.name + " |"
		rule += "--:|"
	}
	lines := []string{header, rule}
	for _, p := range problems {
		cells := []string{p.title}
		for _, m := range methods {
			cell := ""
			if c := curve(results, p, m); len(c) > 0 {
				cell = fmt.Sprintf("%.3f / %.2f", c[len(c)-1].err, c[len(c)-1].mnll)
			}
			cells = append(cells, cell)
		}
		lines = append(lines, "| "+strings.Join(cells, " | ")+" |")
	}
	return strings.Join(lines, "\n") + "\n"
}
