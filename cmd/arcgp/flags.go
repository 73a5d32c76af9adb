package main

import (
	"runtime"

	"github.com/spf13/pflag"

	"github.com/arcgp/arcgp/tabular"
)

// This file holds the flags that several commands have.

// threadsFlag defines a flag that bounds the whole process, reading included.
func threadsFlag(flags *pflag.FlagSet) {
	const most = 1024
	flags.Var(&value{placeholder: "N", set: func(s string) error {
		n, err := between(1, most)(s)
		runtime.GOMAXPROCS(n) // 0 changes nothing
		return err
	}}, "threads", "threads to use (default: one for each CPU allowed)")
}

func reportFlags(flags *pflag.FlagSet, asJSON *bool, plot *string) {
	flags.BoolVar(asJSON, "json", false, "print the results as one JSON object")
	flags.StringVar(plot, "plot", "", "draw the results in `FILE`, which ends in .png or .svg")
}

func labelsFlag(flags *pflag.FlagSet, src *tabular.Source) {
	flags.StringVar(&src.Labels, "labels", "", "`FILE` of targets, for inputs that come without, as IDX files do")
}

func weightFlag(flags *pflag.FlagSet, name *string) {
	flags.Var(column(name), "weight", "column of weights: a row of weight 3 counts as three rows")
}

const formatSection = "File format (detected unless given)"

// formatFlags defines the flags that say how to read src.
func formatFlags(src *tabular.Source) func(*pflag.FlagSet) {
	return func(flags *pflag.FlagSet) {
		f := &src.Format
		word := func(dst *string, placeholder string, choices ...string) *value {
			return parsed(dst, placeholder, func(s string) (string, error) { return s, nil }, choices...)
		}
		flags.Var(word(&f.Delimiter, "CHAR", "tab", "space"), "delimiter", "what separates fields: one character, tab or space")
		flags.Var(word(&f.Decimal, "MARK", "point", "comma"), "decimal", "decimal mark: point or comma")
		flags.Var(word(&f.Header, "yes|no", "yes", "no"), "header", "whether the first row names the columns")
		flags.Var(word(&f.Encoding, "NAME"), "encoding", "text encoding, such as utf-16le or shift_jis")
		flags.Var(word(&f.Dates, "ORDER", "dmy", "mdy"), "dates", "how to read 01/02/2024: dmy or mdy")
		flags.Var(word(&f.Sheet, "NAME"), "sheet", "sheet of a workbook (default: the first)")
		flags.IntVar(&f.Skip, "skip", 0, "skip the first `N` lines")
		flags.StringArrayVar(&f.Missing, "missing", nil, "`TEXT` that marks a missing value, as NA and the like do; repeat for several")
		flags.StringArrayVar(&f.NotMissing, "not-missing", nil, "`TEXT` such as NA that is a word here; repeat for several")
	}
}
