package main

import (
	"os"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/spf13/pflag"

	"github.com/arcgp/arcgp/svi"
)

func TestWrongUsage(t *testing.T) {
	t.Parallel()
	for args, want := range map[string]string{
		"trian a.csv":                                  "train",
		"train":                                        "needs a FILE",
		"predict m.npz":                                "needs a MODEL and a FILE",
		"info a b":                                     "at most 1",
		"demo span":                                    `did you mean "spam"?`,
		"train a.csv --taget y":                        `did you mean "--target"?`,
		"train a.csv -target y":                        `did you mean "--target"?`,
		"train a.csv --out m.npz":                      `did you mean "--output"?`,
		"train a.csv --method exakt":                   `did you mean "exact"?`,
		"train a.csv --kernel rfb":                     "rbf",
		"train a.csv --steps 0":                        "whole number from 1",
		"train a.csv --lr NaN":                         "positive number",
		"train a.csv --time 30":                        "with its unit",
		"train a.csv --memory 512":                     "with its unit",
		"train a.csv --hidden 3,,3":                    "a width for each layer",
		"train a.csv --header maybe":                   "yes or no",
		"train a.csv --plot a.jpg":                     ".png or .svg",
		"train a.csv --output=":                        "needs a file name",
		"train a.csv -o - --json":                      "standard output",
		"train - --test -":                             "only once",
		"train a.csv --inducing 9":                     "does not apply to --method dgp, only to dgp-ep, sgpr, svgp or vff",
		"train a.csv --method exact --batch 9":         "does not apply to --method exact",
		"train a.csv --method exact --ard off":         "'matern52(ard=off)'",
		"train a.csv --continue m.npz --target y":      "the saved model settles it",
		"train a.csv --method svgp --features 9":       "does not apply to --method svgp",
		"train a.csv --continue m.npz --hidden 3":      "the saved model settles it",
		"train a.csv --method vff --lr 1":              "only with --likelihood probit",
		"train a.csv --checkpoint -":                   "read back",
		"train a.csv --samples 1001":                   "from 1 to 1000",
		"completion tcsh":                              "needs a shell",
		"train a.csv --resume":                         "needs --checkpoint",
		"train a.csv --test-labels b":                  "needs --test",
		"predict m.npz a.csv --seed 1":                 "needs --draws",
		"train a --task regression --likelihood logit": "does not fit",
	} {
		if r := finish(t, command(t, strings.Fields(args)...), exitUsage).says(want, "--help"); r.stdout != "" {
			t.Errorf("%s printed %q", args, r.stdout)
		}
	}
}

func TestHelp(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"demo", "train", "predict", "eval", "info"} {
		succeed(t, name, "--help").prints("Examples:\n  arcgp " + name)
	}
	succeed(t).prints("Commands:", "completion")
	succeed(t, "--version").prints("arcgp version ")
	succeed(t, "completion", "bash").prints("complete ")
	succeed(t, "__complete", "train", "--method", "").prints("dgp-ep\n", "vff\n")
}

func TestTrainHelpStartsWithTheFewFlagsThatMatter(t *testing.T) {
	t.Parallel()
	_, rest, _ := strings.Cut(succeed(t, "train", "--help").stdout, "\nMain flags:\n")
	first, _, _ := strings.Cut(rest, "\n\n")
	if strings.Count(first, "\n") > 7 || !strings.Contains(first, "--target") || !strings.Contains(first, "--output") {
		t.Errorf("the main flags are:\n%s", first)
	}
}

func TestManualHasEveryFlag(t *testing.T) {
	manual := readFile(t, "../../docs/command-line.md")
	a := &app{console: newConsole(os.Stderr)}
	for _, cmd := range a.command().Commands() {
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			if !strings.Contains(manual, "`--"+f.Name+"`") && !strings.Contains(manual, "`--"+f.Name+" ") {
				t.Errorf("the manual leaves out --%s of %s", f.Name, cmd.Name())
			}
		})
	}
}

func TestBar(t *testing.T) {
	p := svi.Progress{Stage: "fit", Step: 250, Fraction: 0.25, Loss: 1.5, Elapsed: 20*time.Second - time.Millisecond}
	const want = "fit ██░░░░░░  25%  step 250  loss 1.500  1m0s left"
	if got := strings.TrimSpace(bar(p, 59)); got != want {
		t.Errorf("got  %q\nwant %q", got, want)
	}
	for width := 1; width < 130; width++ {
		if got := bar(p, width); utf8.RuneCountInString(got) != width {
			t.Errorf("%q is not %d wide", got, width)
		}
	}
}
