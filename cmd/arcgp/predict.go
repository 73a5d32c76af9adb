package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/arcgp/arcgp/tabular"
)

func (a *app) predictCommand() *cobra.Command {
	var (
		source tabular.Source
		config = tabular.PredictConfig{Notice: a.console.notice}
		output string
	)
	cmd := &cobra.Command{
		Use:   "predict MODEL FILE...",
		Short: "Predict each row of a table, as CSV",
		Long: `Predict each row of a table, in order. Columns are matched by name, and - is standard input.

The output is mean,sd,lower95,upper95,latent_sd, where sd includes the noise and latent_sd does not,
or label,p_<class>,... for classes. With several targets the columns are <target>_mean and so on.`,
		Example: `  arcgp predict houses.npz new.csv
  arcgp predict houses.npz new.csv --keep id -o prices.csv
  arcgp predict houses.npz new.csv --quantiles 0.1,0.9 --above 500000
  arcgp predict yield.npz candidates.csv --draws 4 --gradient`,
		Args: needs("a MODEL", "a FILE"),
		PreRunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("seed") && config.Draws == 0 {
				return errors.New("--seed needs --draws N: nothing else in a prediction is random")
			}
			source.Paths = args[1:]
			return checkFiles(cmd.Flags(), args[0], source)
		},
		RunE: a.action(func(ctx context.Context, args []string) error {
			if err := cmp.Or(checkOutputs([]string{output}, args), checkEnding(output, "CSV", notCSV)); err != nil {
				return err
			}
			m, err := loadModel(args[0])
			if err != nil {
				return err
			}
			if config.Draws > 0 {
				limitGarbage()
			}
			return writeOutput(output, func(w io.Writer) error { return m.Predict(ctx, w, source, config) })
		}),
	}
	section(cmd, "Flags", func(flags *pflag.FlagSet) {
		flags.StringVarP(&output, "output", "o", stdio, "write to `FILE`")
		flags.StringArrayVar(&config.Keep, "keep", nil, "`COLS` to copy into the output: names or numbers from 1, with commas between")
		flags.Var(&value{placeholder: "LIST", set: func(s string) error {
			more, err := parseQuantiles(s)
			config.Quantiles = append(config.Quantiles, more...)
			return err
		}}, "quantiles", "add these quantiles of the target, such as 0.1,0.5,0.9")
		flags.Var(parsed(&config.Above, "T", parseThreshold), "above", "add the probability that the target exceeds T")
		flags.Var(parsed(&config.Draws, "N", between(1, 1000)), "draws", "add the values of N functions drawn from the posterior of dgp, exact, sgpr or svgp")
		flags.Uint64Var(&config.Seed, "seed", 0, "the same `N` draws the same functions, for any rows (default 0)")
		flags.BoolVar(&config.Gradient, "gradient", false, "add the derivatives of mean and latent_sd by each input but categories, for the same methods")
		flags.BoolVar(&config.Outside, "outside", false, "add a column that is 1 for rows far outside the training range")
		threadsFlag(flags)
	})
	section(cmd, formatSection, formatFlags(&source))
	return cmd
}

// limitGarbage sets the collector's limit a little above what the model takes. The scratch
// pools of a spent draw keep it alive for two cycles, so a heap paced by its live size would creep up.
func limitGarbage() {
	const room = 160 << 20
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), room+2*int64(memory.HeapAlloc)))
}
