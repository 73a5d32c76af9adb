package main

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"strings"
	"text/tabwriter"
	"unicode"
	"unicode/utf16"

	"github.com/spf13/pflag"

	"github.com/arcgp/arcgp/gp"
	"github.com/arcgp/arcgp/internal/data/table"
	"github.com/arcgp/arcgp/tabular"
)

func reportFlags(flags *pflag.FlagSet, asJSON *bool, plot *string) {
	flags.BoolVar(asJSON, "json", false, "print the results as one JSON object")
	flags.StringVar(plot, "plot", "", "draw the results in `FILE`, which ends in .png or .svg")
}

// A scorecard gathers a model's scores, both as a table and as a JSON object.
type scorecard struct {
	report  gp.Report
	targets []string
	classes bool

	lines  []string
	object map[string]any
}

func newScorecard(m *tabular.Model) *scorecard {
	s := m.Schema()
	return &scorecard{report: m.Report(), targets: s.Targets, classes: s.Classes != nil, object: map[string]any{}}
}

// addHeldOut adds the scores that the model took during training, if any.
func (c *scorecard) addHeldOut() {
	if s := c.report.Baseline; s != nil {
		c.object["baseline"] = c.add("linear baseline, held out", s)
	}
	if s := c.report.HeldOut; s != nil {
		c.object["held_out"] = c.add("model, held out", s)
	}
}

// addTest adds the main scores. full may be nil.
func (c *scorecard) addTest(scores []gp.Score, full []tabular.FullScore) {
	objects := c.lineEach("test", scores)
	for j, score := range full {
		switch c.report.Classes {
		case 0:
			objects[j]["crps"] = finite(score.CRPS)
		case 2:
			objects[j]["auc"] = finite(score.AUC)
		}
	}
	maps.Copy(c.object, c.byTarget(scores, objects))
}

// add adds a score for each target to the table, and returns their JSON form.
func (c *scorecard) add(heading string, scores []gp.Score) map[string]any {
	return c.byTarget(scores, c.lineEach(heading, scores))
}

// lineEach adds a line for each target, and returns the JSON form of each.
func (c *scorecard) lineEach(heading string, scores []gp.Score) (objects []map[string]any) {
	for j, s := range scores {
		own := heading
		if len(scores) > 1 {
			own += ", " + printable(c.targets[j])
		}
		objects = append(objects, c.line(own, s))
	}
	return objects
}

// byTarget joins the JSON forms of the targets' scores.
func (c *scorecard) byTarget(scores []gp.Score, objects []map[string]any) map[string]any {
	if len(objects) == 1 {
		return objects[0]
	}
	byName := map[string]any{}
	rows := 0
	for j, object := range objects {
		byName[c.targets[j]] = object
		rows = max(rows, scores[j].Rows)
	}
	return map[string]any{"rows": rows, "targets": byName}
}

// line adds s to the table, and returns its JSON form.
func (c *scorecard) line(heading string, s gp.Score) map[string]any {
	if s.Rows == 0 { // one of several targets
		c.lines = append(c.lines, heading+"\t0\t-\t-\t-")
		return map[string]any{"rows": 0, "mnll": nil, "rmse": nil, "coverage95": nil}
	}
	if c.classes {
		c.lines = append(c.lines, fmt.Sprintf("%s\t%d\t%.2f%%\t%s", heading, s.Rows, 100*s.ErrorRate, rounded(s.MNLL)))
		return map[string]any{"rows": s.Rows, "mnll": finite(s.MNLL), "error_rate": s.ErrorRate}
	}
	c.lines = append(c.lines, fmt.Sprintf("%s\t%d\t%s\t%s\t%.1f%%", heading, s.Rows, rounded(s.RMSE), rounded(s.MNLL), 100*s.Coverage95))
	return map[string]any{"rows": s.Rows, "mnll": finite(s.MNLL), "rmse": finite(s.RMSE), "coverage95": s.Coverage95}
}

func (c *scorecard) print(w io.Writer) {
	if c.lines == nil {
		return
	}
	header := "\trows\tRMSE\tMNLL\t95% coverage"
	if c.classes {
		header = "\trows\terror rate\tMNLL"
	}
	printColumns(w, append([]string{header}, c.lines...))
}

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
