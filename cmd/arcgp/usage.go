package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/arcgp/arcgp/internal/data/table"
)

const (
	sectionKey = "section" // a flag's annotation: the heading it is listed under
	helpWidth  = 110
)

// section lets define add flags to cmd, and lists them together in its help.
func section(cmd *cobra.Command, heading string, define func(*pflag.FlagSet)) {
	flags := pflag.NewFlagSet(heading, pflag.ContinueOnError)
	flags.SortFlags = false
	cmd.Flags().SortFlags = false
	define(flags)
	flags.VisitAll(func(f *pflag.Flag) {
		f.Annotations = map[string][]string{sectionKey: {heading}}
		cmd.Flags().AddFlag(f)
		if v, ok := f.Value.(*value); ok {
			// This fails only for an unknown or repeated flag.
			_ = cmd.RegisterFlagCompletionFunc(f.Name, cobra.FixedCompletions(v.choices, cobra.ShellCompDirectiveNoFileComp))
		}
	})
}

func sectionOf(f *pflag.Flag) string {
	if heading := f.Annotations[sectionKey]; heading != nil {
		return heading[0]
	}
	return "General flags"
}

// printUsage is cobra's usage text, with the flags in sections.
func printUsage(cmd *cobra.Command) error {
	var b strings.Builder
	if cmd.HasAvailableSubCommands() {
		fmt.Fprintf(&b, "Usage:\n  %s COMMAND\n\nCommands:\n", cmd.CommandPath())
		for _, c := range cmd.Commands() {
			if !c.Hidden {
				fmt.Fprintf(&b, "  %-*s %s\n", c.NamePadding(), c.Name(), c.Short)
			}
		}
	} else {
		fmt.Fprintf(&b, "Usage:\n  %s\n", cmd.UseLine())
	}
	if cmd.HasExample() {
		fmt.Fprintf(&b, "\nExamples:\n%s\n", cmd.Example)
	}
	var sections []*pflag.FlagSet
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		i := slices.IndexFunc(sections, func(s *pflag.FlagSet) bool { return s.Name() == sectionOf(f) })
		if i < 0 {
			i = len(sections)
			sections = append(sections, pflag.NewFlagSet(sectionOf(f), pflag.ContinueOnError))
			sections[i].SortFlags = false
		}
		sections[i].AddFlag(f)
	})
	for _, s := range sections {
		fmt.Fprintf(&b, "\n%s:\n%s", s.Name(), s.FlagUsagesWrapped(helpWidth))
	}
	_, err := fmt.Fprint(cmd.OutOrStderr(), b.String())
	return err
}

// explainFlag adds a suggestion to the error for a mistyped flag.
func explainFlag(cmd *cobra.Command, err error) error {
	var unknown *pflag.NotExistError
	if !errors.As(err, &unknown) {
		return err
	}
	typed := unknown.GetSpecifiedName()
	if letters := unknown.GetSpecifiedShortnames(); letters != "" { // as in -target
		typed, _, _ = strings.Cut(letters, "=")
	}
	var names []string
	cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, "--"+f.Name) })
	advice := table.Suggest("--"+typed, names)
	begun := slices.IndexFunc(names, func(name string) bool { return strings.HasPrefix(name, "--"+typed) })
	switch {
	case begun >= 0:
		advice = table.Suggest(names[begun], names)
	case len(typed) == 1:
		advice = ""
	}
	return fmt.Errorf("%w%s", err, advice)
}

// needs accepts the named arguments, and any number more of the last.
func needs(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < len(names) {
			return fmt.Errorf("%s needs %s", cmd.Name(), strings.Join(names, " and "))
		}
		return nil
	}
}
