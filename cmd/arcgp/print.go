package main

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"strings"
	"text/tabwriter"
	"unicode"
	"unicode/utf16"

	"github.com/arcgp/arcgp/gp"
	"github.com/arcgp/arcgp/internal/data/table"
)

// printColumns aligns lines at their tabs. w must be a buffer, which cannot fail.
func printColumns(w io.Writer, lines []string) {
	columns := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
	for _, line := range lines {
		fmt.Fprintln(columns, line)
	}
	_ = columns.Flush()
}

// rounded keeps four digits, but spares prices and the like an exponent.
func rounded(v float64) string {
	size := math.Abs(v)
	if size >= 999.95 && size < 1e9 {
		return fmt.Sprintf("%.0f", v)
	}
	return fmt.Sprintf("%#.4g", v)
}

// finite returns nil for a number that JSON cannot hold.
func finite(v float64) any {
	if math.IsInf(v, 0) || math.IsNaN(v) {
		return nil
	}
	return v
}

// printJSON also escapes what package json leaves, but a terminal would act on or hide.
// Outside strings JSON has no such character.
func printJSON(v any) error {
	text, err := json.Marshal(v)
	if err != nil {
		return err
	}
	var b strings.Builder
	for _, c := range string(text) {
		if !unicode.In(c, unicode.Cc, unicode.Cf) {
			b.WriteRune(c)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, c) {
			fmt.Fprintf(&b, `\u%04x`, unit)
		}
	}
	_, err = fmt.Println(&b)
	return err
}

// printable makes text from a file safe for one cell of a table on a terminal.
func printable(s string) string { return table.Printable(s, "") }

func modelName(r gp.Report) string {
	return printable(fmt.Sprintf("%s, %s kernel, %s likelihood", r.Method, r.Kernel, r.Likelihood))
}
