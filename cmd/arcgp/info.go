package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/arcgp/arcgp/asm"
	"github.com/arcgp/arcgp/gp"
	"github.com/arcgp/arcgp/internal/data/table"
	"github.com/arcgp/arcgp/internal/sys/memlimit"
	"github.com/arcgp/arcgp/internal/words"
	"github.com/arcgp/arcgp/tabular"
)

func (a *app) infoCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "info [MODEL]",
		Short: "Show what a model learned and which inputs matter, or the CPU path in use",
		Long: `Show what a model learned and which inputs matter, or without one the CPU path in use.
An input's relevance says how steeply predictions change along it, as a share of all inputs'.`,
		Example: `  arcgp info
  arcgp info houses.npz`,
		Args: cobra.MaximumNArgs(1),
		RunE: a.action(func(_ context.Context, args []string) error {
			object, text := machineInfo()
			if len(args) == 1 {
				m, err := loadModel(args[0])
				if err != nil {
					return err
				}
				object, text = modelInfo(m)
			}
			if asJSON {
				return printJSON(object)
			}
			_, err := fmt.Print(text)
			return err
		}),
	}
	section(cmd, "Flags", func(flags *pflag.FlagSet) {
		flags.BoolVar(&asJSON, "json", false, "print one JSON object")
	})
	return cmd
}

func machineInfo() (object map[string]any, text string) {
	isa, _ := asm.ISA() // action has seen to its error
	platform := runtime.GOOS + "/" + runtime.GOARCH
	threads := runtime.GOMAXPROCS(0)
	memory := memlimit.Default()
	var b strings.Builder
	printColumns(&b, []string{
		"version\t" + version(),
		"built with\t" + runtime.Version() + " for " + platform,
		"instruction set\t" + isa,
		fmt.Sprint("threads\t", threads),
		"memory cap\t" + words.Bytes(float64(memory)),
	})
	return map[string]any{
		"version": version(), "go": runtime.Version(), "platform": platform,
		"isa": isa, "threads": threads, "memory": memory,
	}, b.String()
}

func modelInfo(m *tabular.Model) (object map[string]any, text string) {
	r := m.Report()
	s := m.Schema()
	card := newScorecard(m)
	card.addHeldOut()
	object = card.object
	maps.Copy(object, map[string]any{
		"method": r.Method, "kernel": r.Kernel, "likelihood": r.Likelihood,
		"rows": r.Rows, "steps": r.Steps, "settings": r.Settings, "notices": append([]string{}, r.Notices...),
		"targets": s.Targets, "classes": append([]string{}, s.Classes...),
	})
	if r.Parameters != nil {
		object["parameters"] = r.Parameters
	}

	lines := []string{
		"model\t" + modelName(r),
		"trained on\t" + describe(r.Rows, s),
		fmt.Sprint("steps\t", r.Steps),
	}
	if s.Classes != nil {
		lines = append(lines, "classes\t"+table.List(s.Classes))
	}
	parameters, others := settingLines(r)
	lines = slices.Concat(lines, parameters, others)
	for _, notice := range r.Notices {
		lines = append(lines, "notice\t"+printable(notice))
	}
	var b strings.Builder
	printColumns(&b, lines)
	if card.lines != nil {
		fmt.Fprintln(&b)
		card.print(&b)
	}
	fmt.Fprintln(&b)
	inputs := inputsOf(m)
	object["inputs"] = inputs
	printInputs(&b, inputs)
	return object, b.String()
}

// settingLines returns a line for each of r's settings: those of the kernel and the
// likelihood in their own order, and the others by name.
func settingLines(r gp.Report) (parameters, others []string) {
	left := maps.Clone(r.Settings)
	line := func(key string) string { return printable(key) + "\t" + printable(r.Settings[key]) }
	for _, p := range r.Parameters {
		key, _, _ := strings.Cut(p.Name, "[")
		if _, ok := left[key]; ok {
			parameters = append(parameters, line(key))
			delete(left, key)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(left)) {
		others = append(others, line(key))
	}
	return parameters, others
}

type inputInfo struct {
	Name      string   `json:"name"`
	Kind      string   `json:"kind"`
	Levels    []string `json:"levels,omitempty"`
	Relevance *float64 `json:"relevance,omitempty"`
}

func inputsOf(m *tabular.Model) []inputInfo {
	shares := map[string]*float64{}
	for _, r := range m.Relevance() {
		shares[r.Name] = &r.Share
	}
	var inputs []inputInfo
	for _, c := range m.Schema().Inputs {
		inputs = append(inputs, inputInfo{Name: c.Name, Kind: c.Kind.String(), Levels: c.Levels, Relevance: shares[c.Name]})
	}
	return inputs
}

// printInputs lists the inputs, the most relevant first if the model can tell.
func printInputs(b *strings.Builder, inputs []inputInfo) {
	const barCells = 20 // for the most relevant
	header := "input\tkind"
	ranked := !slices.ContainsFunc(inputs, func(in inputInfo) bool { return in.Relevance == nil })
	if ranked {
		header += "\trelevance"
		inputs = slices.SortedStableFunc(slices.Values(inputs), func(a, b inputInfo) int { return cmp.Compare(*b.Relevance, *a.Relevance) })
	}
	lines := []string{header}
	for _, in := range inputs[:min(len(inputs), mostListed)] {
		line := printable(in.Name) + "\t" + in.Kind
		if in.Levels != nil {
			line += ", " + table.Count(len(in.Levels), "level")
		}
		if ranked {
			share := *in.Relevance
			top := *inputs[0].Relevance
			cells := min(max(int(share/top*barCells), 0), barCells)
			line += strings.TrimRight(fmt.Sprintf("\t%5.1f%% %s", 100*share, strings.Repeat("█", cells)), " ")
		}
		lines = append(lines, line)
	}
	printColumns(b, lines)
	printRest(b, len(inputs), "input")
}

// mostListed bounds the lines of a table in the text.
const mostListed = 100

// printRest says how many of n things a table has left out, if any.
func printRest(b *strings.Builder, n int, noun string) {
	if n > mostListed {
		fmt.Fprintf(b, "and %s, which --json lists\n", table.Count(n-mostListed, "more "+noun))
	}
}
