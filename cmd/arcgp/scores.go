package main

import (
	"fmt"
	"io"
	"maps"

	"github.com/arcgp/arcgp/gp"
	"github.com/arcgp/arcgp/tabular"
)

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
