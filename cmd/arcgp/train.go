package main

import (
	"errors"
	"fmt"
	"os"
	"runtime"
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

const (
	columnSection  = "Columns (guessed unless given)"
	modelSection   = "Model"
	featureSection = "Random features of dgp (chosen from the data unless given)"
)

func (a *app) trainCommand() *cobra.Command {
	t := &training{app: a, method: methods[0]}
	cmd := &cobra.Command{
		Use:   "train FILE...",
		Short: "Fit a model to a table",
		Long: `Fit a model to a table. Several files are read as one, and - is standard input.
Ctrl-C ends training early, and -o then saves the model so far.`,
		Example: `  arcgp train houses.csv --target price -o houses.npz
  arcgp train train.csv --test test.csv --plot fit.png
  arcgp train small.csv --method exact --kernel matern52
  arcgp train images.idx.gz --labels labels.idx.gz --time 30s
  arcgp train part*.parquet --memory 512MiB --checkpoint run.npz --resume -o model.npz
  arcgp train new.csv --continue model.npz -o newer.npz`,
		Args:    needs("a FILE to train on"),
		PreRunE: t.checkUsage,
		RunE:    a.action(t.train),
	}
	section(cmd, "Flags", func(flags *pflag.FlagSet) {
		flags.StringVarP(&t.output, "output", "o", "", "save the model as `MODEL`")
		flags.StringArrayVar(&t.test.Paths, "test", nil, "score the model on `FILE`; repeat for several")
		flags.StringVar(&t.source.Labels, "labels", "", "`FILE` of targets, for inputs that come without, as IDX files do")
		flags.StringVar(&t.test.Labels, "test-labels", "", "`FILE` of targets for --test")
		reportFlags(flags, &t.json, &t.plot)
		threadsFlag(flags)
	})
	section(cmd, columnSection, t.columnFlags)
	section(cmd, modelSection, func(flags *pflag.FlagSet) {
		choiceFlag(flags, &t.method, "method", "%s (default dgp)", methods...)
		t.settings.modelFlags(flags)
	})
	section(cmd, featureSection, t.settings.featureFlags)
	section(cmd, "Training", func(flags *pflag.FlagSet) {
		t.settings.trainingFlags(flags)
		flags.StringVar(&t.from, "continue", "", "train the dgp or exact GP saved as `MODEL` further, on new rows")
		flags.StringVar(&t.checkpoint, "checkpoint", "", "keep the state of training in `FILE`")
		flags.Var(parsed(&t.every, "TIME", parseDuration), "checkpoint-every", "time between checkpoints (default 1m)")
		flags.BoolVar(&t.resume, "resume", false, "go on from --checkpoint if it exists, to the same bits as an unbroken run")
	})
	section(cmd, formatSection, formatFlags(&t.source))
	return cmd
}

func (t *training) columnFlags(flags *pflag.FlagSet) {
	c := &t.columns
	flags.StringArrayVar(&c.Targets, "target", nil, "`COLS` to predict: names or numbers from 1, with commas between (default: the last)")
	choiceFlag(flags, &c.Task, "task", "%s", tabular.Regression, tabular.Classification)
	flags.StringArrayVar(&c.Ignore, "ignore", nil, "`COLS` to leave out")
	flags.StringArrayVar(&c.Categories, "categories", nil, "`COLS` to read as categories")
	flags.StringArrayVar(&c.Numbers, "numbers", nil, "`COLS` to read as numbers")
	flags.StringArrayVar(&c.Log, "log", nil, "`COLS` to model on a log scale, inputs or targets; results stay in their units")
	flags.Var(column(&c.Weight), "weight", "column of weights: a row of weight 3 counts as three rows")
	flags.StringArrayVar(&c.Group, "group", nil, "rows that agree in `COLS` are held out together")
	flags.Var(column(&c.Order), "order", "column of times: the model is chosen and calibrated on later rows")
	flags.Var(column(&c.NoiseSD), "noise-sd", "column of each row's known noise, in the target's units")
}

// threadsFlag defines a flag that bounds the whole process, reading included.
func threadsFlag(flags *pflag.FlagSet) {
	const most = 1024
	flags.Var(&value{placeholder: "N", set: func(s string) error {
		n, err := between(1, most)(s)
		runtime.GOMAXPROCS(n) // 0 changes nothing
		return err
	}}, "threads", "threads to use (default: one for each CPU allowed)")
}

// checkUsage refuses flags that contradict each other or would have no effect.
func (t *training) checkUsage(cmd *cobra.Command, args []string) error {
	flags := cmd.Flags()
	var err error
	flags.Visit(func(f *pflag.Flag) {
		t.given = append(t.given, f.Name)
		fixed := slices.Contains([]string{columnSection, modelSection, featureSection}, sectionOf(f))
		switch {
		case err != nil:
		case fixed && t.from != "":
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
