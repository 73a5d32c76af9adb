package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/arcgp/arcgp/cmd/arcgp/internal/demo"
	"github.com/arcgp/arcgp/internal/data/table"
	"github.com/arcgp/arcgp/internal/words"
	"github.com/arcgp/arcgp/tabular"
)

func (a *app) demoCommand() *cobra.Command {
	t := &training{app: a, method: methods[0]}
	set := demo.Sets[0]
	var names []string
	long := "Train and score on real data that is built in.\n"
	for _, s := range demo.Sets {
		names = append(names, s.Name)
		long += fmt.Sprintf("\n%s: %s.\n  %s.", s.Name, s.About, s.Credit)
	}
	cmd := &cobra.Command{
		Use:   "demo [" + strings.Join(names, "|") + "]",
		Short: "Train and score on real data that is built in",
		Long:  long,
		Example: `  arcgp demo
  arcgp demo spam --plot spam.png`,
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: names,
		PreRunE: func(cmd *cobra.Command, args []string) error {
			for _, name := range args {
				i := slices.Index(names, strings.ToLower(name))
				if i < 0 {
					return fmt.Errorf("there is no demo %s: give %s%s", table.Quote(name), words.OneOf(names), table.Suggest(name, names))
				}
				set = demo.Sets[i]
			}
			return t.checkUsage(cmd, nil)
		},
		RunE: a.action(func(ctx context.Context, _ []string) error {
			a.console.notice("predicting " + set.About)
			a.console.notice("data: " + set.Credit)
			t.source = tabular.Source{Reader: strings.NewReader(set.Train), Name: set.Name}
			t.test = tabular.Source{Reader: strings.NewReader(set.Test), Name: set.Name}
			return t.train(ctx, nil)
		}),
	}
	section(cmd, "Flags", func(flags *pflag.FlagSet) {
		flags.StringVarP(&t.output, "output", "o", "", "save the model as `MODEL`")
		reportFlags(flags, &t.json, &t.plot)
		threadsFlag(flags)
	})
	return cmd
}
