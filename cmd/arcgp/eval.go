package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/arcgp/arcgp/cmd/arcgp/internal/chart"
	"github.com/arcgp/arcgp/gp"
	"github.com/arcgp/arcgp/tabular"
)

// An evaluation scores a model on a table, and plots the outcome if asked to.
type evaluation struct {
	model  *tabular.Model
	source tabular.Source
	weight string
	plot   string
	json   bool // which has the full scores
	notice func(string)

	scores   []gp.Score
	full     []tabular.FullScore // nil without json
	outcomes *chart.Outcomes
}

func (a *app) evalCommand() *cobra.Command {
	e := &evaluation{notice: a.console.notice}
	cmd := &cobra.Command{
		Use:   "eval MODEL FILE...",
		Short: "Score a model on rows whose targets are known",
		Long: `Score a model on rows whose targets are known: RMSE and the coverage of the 95% intervals, or the
error rate, and the mean negative log-likelihood (MNLL). Lower is better, except for coverage.
--json adds the continuous ranked probability score, or for two classes the area under the ROC curve.`,
		Example: `  arcgp eval houses.npz test.csv
  arcgp eval houses.npz test.csv --json --plot test.svg`,
		Args: needs("a MODEL", "a FILE"),
		PreRunE: func(cmd *cobra.Command, args []string) error {
			e.source.Paths = args[1:]
			return checkFiles(cmd.Flags(), args[0], e.source)
		},
		RunE: a.action(func(ctx context.Context, args []string) error { return e.eval(ctx, args[0]) }),
	}
	section(cmd, "Flags", func(flags *pflag.FlagSet) {
		reportFlags(flags, &e.json, &e.plot)
		weightFlag(flags, &e.weight)
		labelsFlag(flags, &e.source)
		threadsFlag(flags)
	})
	section(cmd, formatSection, formatFlags(&e.source))
	return cmd
}

func (e *evaluation) eval(ctx context.Context, model string) (err error) {
	if err := checkOutputs([]string{e.plot}, append(filesOf(e.source), model)); err != nil {
		return err
	}
	e.model, err = loadModel(model)
	if err != nil {
		return err
	}
	if err := e.run(ctx); err != nil {
		return err
	}
	card := newScorecard(e.model)
	card.addTest(e.scores, e.full)
	if e.json {
		err = printJSON(card.object)
	} else {
		var text strings.Builder
		card.print(&text)
		_, err = fmt.Print(&text)
	}
	if err != nil {
		return err
	}
	return e.draw(ctx, "test rows", nil)
}

func (e *evaluation) run(ctx context.Context) (err error) {
	c := tabular.PredictConfig{Notice: e.notice, Weight: e.weight}
	if e.plot != "" {
		s := e.model.Schema()
		e.outcomes = chart.NewOutcomes(s.Targets, s.Classes)
		c.Each = func(b *tabular.Block) error {
			e.outcomes.Add(b.Prediction, b.X, b.Y)
			return nil
		}
	}
	if !e.json {
		e.scores, err = e.model.Evaluate(ctx, e.source, c)
		return err
	}
	e.full, err = e.model.EvaluateFull(ctx, e.source, c)
	for _, full := range e.full {
		e.scores = append(e.scores, full.Score)
	}
	return err
}
