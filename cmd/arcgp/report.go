package main

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"strings"

	"github.com/arcgp/arcgp/asm"
	"github.com/arcgp/arcgp/internal/data/table"
)

// report scores the model on the test rows, prints the results and plots them.
func (t *training) report(ctx context.Context, f *fitted) error {
	r := f.model.Report()
	isa, _ := asm.ISA() // action has seen to its error
	threads := runtime.GOMAXPROCS(0)
	card := newScorecard(f.model)
	card.addHeldOut()

	e := &evaluation{model: f.model, source: t.test, plot: t.plot, json: t.json, notice: t.console.notice}
	rows := "test rows"
	var err error
	switch {
	case t.test.Paths != nil || t.test.Reader != nil:
		err = e.run(ctx)
		if err == nil {
			card.addTest(e.scores, e.full)
		}
	case t.plot != "" && rereadable(t.source):
		e.source = t.source
		e.notice = nil
		rows = "training rows"
		err = e.run(ctx)
	}
	if err != nil {
		return err
	}

	if card.lines == nil {
		t.console.notice("no rows were held out to score the model on; --test FILE would score it")
	}

	var text strings.Builder
	work := table.Count(r.Steps, "step")
	if r.Steps == 0 { // the search for a start left none to take
		work = "fitted"
	}
	fmt.Fprintf(&text, "%s: %s in %.3g s (%s, %s)\n", modelName(r), work, f.took.Seconds(), isa, table.Count(threads, "thread"))
	parameters, _ := settingLines(r)
	printColumns(&text, parameters[:min(len(parameters), mostListed)])
	card.print(&text)
	switch {
	case t.json:
		card.object["steps"] = r.Steps
		card.object["train_seconds"] = f.took.Seconds()
		card.object["isa"] = isa
		card.object["threads"] = threads
		card.object["rank_rows"] = f.rankRows
		err = printJSON(card.object)
	case isStdout(t.output):
		_, err = fmt.Fprint(os.Stderr, &text)
	default:
		_, err = fmt.Print(&text)
	}
	if err != nil {
		return err
	}
	return e.draw(ctx, rows, &f.curve)
}
