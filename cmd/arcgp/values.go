package main

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/pflag"

	"github.com/arcgp/arcgp/internal/data/table"
	"github.com/arcgp/arcgp/internal/words"
)

// A value is a flag that checks what it is given. Its default is not shown, as
// most defaults follow from the data.
type value struct {
	placeholder string
	choices     []string // for shell completion
	set         func(string) error
}

func (v *value) Set(s string) error { return v.set(s) }
func (v *value) String() string     { return "" }
func (v *value) Type() string       { return v.placeholder }

func parsed[T any](dst *T, placeholder string, parse func(string) (T, error), choices ...string) *value {
	return &value{placeholder: placeholder, choices: choices, set: func(s string) (err error) {
		*dst, err = parse(s)
		return err
	}}
}

// choiceFlag defines a flag that takes one of the options, by name. The %s in usage lists them.
func choiceFlag[T fmt.Stringer](flags *pflag.FlagSet, dst *T, name, usage string, options ...T) {
	var names []string
	for _, o := range options {
		names = append(names, o.String())
	}
	parse := func(s string) (setting T, err error) {
		i := slices.Index(names, strings.ToLower(s))
		if i < 0 {
			return setting, fmt.Errorf("give %s%s", words.OneOf(names), table.Suggest(s, names))
		}
		return options[i], nil
	}
	flags.Var(parsed(dst, "NAME", parse, names...), name, fmt.Sprintf(usage, words.OneOf(names)))
}

// column is a flag that names one column.
func column(dst *string) *value {
	return parsed(dst, "COL", func(s string) (string, error) {
		if s == "" || *dst != "" {
			return "", errors.New("give one column, by its name or its number from 1")
		}
		return s, nil
	})
}

func count(dst *int) *value { return parsed(dst, "N", between(1, math.MaxInt32)) }

func between(least, most int) func(string) (int, error) {
	return func(s string) (int, error) {
		n, err := strconv.Atoi(strings.TrimSpace(s))
		if err != nil || n < least || n > most {
			return 0, fmt.Errorf("give a whole number from %d to %d", least, most)
		}
		return n, nil
	}
}

func parseRate(s string) (float64, error) {
	rate, err := strconv.ParseFloat(s, 64)
	if err != nil || !(rate > 0) || math.IsInf(rate, 0) {
		return 0, errors.New("give a positive number, such as 0.01")
	}
	return rate, nil
}

func parseQuantiles(s string) (quantiles []float64, err error) {
	for field := range strings.SplitSeq(s, ",") {
		p, err := strconv.ParseFloat(strings.TrimSpace(field), 64)
		if err != nil || !(p > 0 && p < 1) {
			return nil, fmt.Errorf("%s does not lie between 0 and 1; give a list such as 0.1,0.5,0.9", table.Quote(field))
		}
		quantiles = append(quantiles, p)
	}
	return quantiles, nil
}

func parseThreshold(s string) (*float64, error) {
	t, err := strconv.ParseFloat(strings.TrimSpace(s), 64)
	if err != nil || math.IsNaN(t) || math.IsInf(t, 0) {
		return nil, errors.New("give a number in the target's units")
	}
	return &t, nil
}

func parseDuration(s string) (time.Duration, error) {
	d, err := time.ParseDuration(s)
	if err != nil || d <= 0 {
		return 0, errors.New("give a time with its unit, such as 30s, 5m or 1h30m")
	}
	return d, nil
}

func parseMemory(s string) (int64, error) {
	n, err := humanize.ParseBytes(s)
	if err != nil || n < humanize.MiByte || n > math.MaxInt64 {
		return 0, errors.New("give a size of at least 1MiB with its unit, such as 512MiB or 4GB")
	}
	return int64(n), nil
}

// parseWidths returns an empty list, not nil, for no hidden layers.
func parseWidths(s string) ([]int, error) {
	widths := []int{}
	if s == "none" || s == "0" {
		return widths, nil
	}
	for field := range strings.SplitSeq(s, ",") {
		w, err := between(1, math.MaxInt32)(field)
		if err != nil {
			return nil, errors.New("give a width for each layer, such as 3 or 10,10, or none")
		}
		widths = append(widths, w)
	}
	return widths, nil
}

// parseFreeze translates 0 steps, since in a dgp.Config 0 means the default.
func parseFreeze(s string) (int, error) {
	n, err := between(0, math.MaxInt32)(s)
	if n == 0 {
		n = -1
	}
	return n, err
}
