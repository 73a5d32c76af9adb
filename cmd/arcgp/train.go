package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/arcgp/arcgp/tabular"
)

// A training is one run of train or demo.
type training struct {
	*app

	source, test tabular.Source
	columns      tabular.ReadConfig
	method       *method
	settings     settings

	from, output, plot string
	json               bool

	checkpoint string
	every      time.Duration
	resume     bool
	unsaved    atomic.Bool // the checkpoint could not be written

	given []string // the flags
}

func (a *app) trainCommand() *cobra.Command {
	t := &training{app: a, method: methods[0]}
	cmd := &cobra.Command{
		Use:   "train FILE...",
		Short: "Fit a model to a table",
		Long: `Fit a model to a table. No flag is needed: the target is the last column, and the model follows from
the data. Several files are read as one, and - is standard input. Ctrl-C ends training early, and -o
then saves the model so far.`,
		Example: `  arcgp train houses.csv --target price -o houses.npz
  arcgp train train.csv --test test.csv --plot fit.png
  arcgp train sales.csv --order day -o sales.npz    # to forecast: seasons and trend are found
  arcgp train soil.csv --method exact --kernel 'matern32(east, north, ard=off)' --noise-sd sd    # kriging
  arcgp train part*.parquet --memory 512MiB --checkpoint run.npz --resume -o model.npz`,
		Args:    needs("a FILE to train on"),
		PreRunE: t.checkUsage,
		RunE:    a.action(t.train),
	}
	section(cmd, "Main flags", t.mainFlags)
	section(cmd, "Columns (guessed unless given)", t.columnFlags)
	section(cmd, "What is known of the rows", t.rowFlags)
	section(cmd, "Another model", t.modelFlags)
	section(cmd, "Large or long runs", t.runFlags)
	section(cmd, formatSection, func(flags *pflag.FlagSet) {
		formatFlags(&t.source)(flags)
		labelsFlag(flags, &t.source)
		flags.StringVar(&t.test.Labels, "test-labels", "", "`FILE` of targets for --test")
	})
	section(cmd, "Tuning the optimiser (chosen from the data unless given)", t.settings.optimiserFlags)
	section(cmd, "Tuning dgp's random features (chosen from the data unless given)", t.settings.featureFlags)
	return cmd
}

func (t *training) mainFlags(flags *pflag.FlagSet) {
	flags.StringArrayVar(&t.columns.Targets, "target", nil, "`COLS` to predict: names or numbers from 1, with commas between (default: the last)")
	flags.StringVarP(&t.output, "output", "o", "", "save the model as `MODEL`")
	flags.StringArrayVar(&t.test.Paths, "test", nil, "score the model on `FILE`; repeat for several")
	flags.Var(parsed(&t.settings.Training.Time, "TIME", parseDuration), "time", "time for all fitting, such as 30s or 5m; more buys a larger model")
	reportFlags(flags, &t.json, &t.plot)
}

func (t *training) columnFlags(flags *pflag.FlagSet) {
	c := &t.columns
	flags.StringArrayVar(&c.Ignore, "ignore", nil, "`COLS` to leave out")
	flags.StringArrayVar(&c.Categories, "categories", nil, "`COLS` to read as categories, such as codes made of digits")
	flags.StringArrayVar(&c.Numbers, "numbers", nil, "`COLS` to read as numbers")
	choiceFlag(flags, &c.Task, "task", "%s", tabular.Regression, tabular.Classification)
	flags.StringArrayVar(&c.Log, "log", nil, "`COLS` to model on a log scale, inputs or targets; results stay in their units")
}

func (t *training) rowFlags(flags *pflag.FlagSet) {
	c := &t.columns
	flags.Var(column(&c.Order), "order", "column of times, to forecast: dgp is then chosen and calibrated on later rows")
	flags.StringArrayVar(&c.Group, "group", nil, "dgp holds out together the rows that agree in `COLS`, such as those of one customer")
	weightFlag(flags, &c.Weight)
	flags.Var(column(&c.NoiseSD), "noise-sd", "column of each row's known noise, in the target's units, for a one-layer method; any further noise is learned")
}

func (t *training) modelFlags(flags *pflag.FlagSet) {
	choiceFlag(flags, &t.method, "method", "%s. The first two are deep, and dgp is the default. The others have one layer: "+
		"exact suits a few thousand rows, ep as many of two classes, and svgp more", methods...)
	t.settings.modelFlags(flags)
}

func (t *training) runFlags(flags *pflag.FlagSet) {
	threadsFlag(flags)
	flags.Var(parsed(&t.settings.Memory, "SIZE", parseMemory), "memory",
		"cap such as 512MiB; larger data streams from disk, and the model is sized to fit (default: half of the machine's)")
	flags.Uint64Var(&t.settings.Training.Seed, "seed", 0, "`N` fixes every bit of the model, for any number of threads (default 0)")
	flags.StringVar(&t.checkpoint, "checkpoint", "", "keep the state of training in `FILE`")
	flags.Var(parsed(&t.every, "TIME", parseDuration), "checkpoint-every", "time between checkpoints (default 1m)")
	flags.BoolVar(&t.resume, "resume", false, "go on from --checkpoint if it exists, to the same bits as an unbroken run")
	flags.StringVar(&t.from, "continue", "", "train the dgp or exact GP saved as `MODEL` further, on new rows")
}

// settledFlags are those whose values a saved model holds, so that --continue takes none.
var settledFlags = slices.Concat(featureFlags, []string{
	"target", "ignore", "categories", "numbers", "task", "log", "weight", "noise-sd",
	"method", "kernel", "likelihood", "inducing",
})

// checkUsage refuses flags that contradict each other or would have no effect.
func (t *training) checkUsage(cmd *cobra.Command, args []string) error {
	flags := cmd.Flags()
	var err error
	flags.Visit(func(f *pflag.Flag) {
		t.given = append(t.given, f.Name)
		switch {
		case err != nil:
		case t.from != "" && slices.Contains(settledFlags, f.Name):
			err = fmt.Errorf("--%s does not apply with --continue: the saved model settles it", f.Name)
		default:
			err = t.method.check(f.Name, t.settings.Likelihood)
		}
	})
	if err != nil {
		return err
	}
	for _, pair := range [][2]string{{"test-labels", "test"}, {"resume", "checkpoint"}, {"checkpoint-every", "checkpoint"}} {
		if flags.Changed(pair[0]) && !flags.Changed(pair[1]) {
			return fmt.Errorf("--%s needs --%s FILE", pair[0], pair[1])
		}
	}
	if flags.Changed("likelihood") {
		task := tabular.Regression
		if t.settings.Likelihood.Classifies() {
			task = tabular.Classification
		}
		if flags.Changed("task") && t.columns.Task != task {
			return fmt.Errorf("--likelihood %s does not fit the --task given", t.settings.Likelihood)
		}
		t.columns.Task = task
	}
	if isStdout(t.output) && (t.json || term.IsTerminal(int(os.Stdout.Fd()))) {
		return errors.New("the model cannot share standard output with --json or a terminal: give -o a file name")
	}
	if isStdout(t.checkpoint) {
		return errors.New("--checkpoint needs a file that can be read back")
	}
	t.source.Paths = args
	t.test.Format = t.source.Format
	return checkFiles(flags, t.from, t.source, t.test)
}
