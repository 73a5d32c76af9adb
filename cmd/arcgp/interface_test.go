package main

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

// interfaceRecord lists what scripts may rely on. A line never leaves it.
const interfaceRecord = "../../api/command.txt"

var recordInterface = flag.Bool("record", false, "add what is new to "+interfaceRecord)

func TestInterfaceIsAsRecorded(t *testing.T) {
	t.Parallel()
	offered := slices.Concat(offeredFlags(), offeredOutputs(t))
	recorded := strings.FieldsFunc(readFile(t, interfaceRecord), func(r rune) bool { return r == '\n' || r == '\r' })
	if *recordInterface {
		recorded = slices.Compact(slices.Sorted(slices.Values(append(recorded, offered...))))
		must(t, os.WriteFile(interfaceRecord, []byte(strings.Join(recorded, "\n")+"\n"), 0o644))
	}
	for _, line := range recorded {
		if !slices.Contains(offered, line) {
			t.Errorf("incompatible change: the command no longer has %q", line)
		}
	}
	for _, line := range offered {
		if !slices.Contains(recorded, line) {
			t.Errorf("%q is new; to keep it for good, run .ci/api record", line)
		}
	}
}

// offeredFlags returns a line for each flag, and for each word that one takes.
func offeredFlags() (lines []string) {
	for _, cmd := range (&app{console: newConsole(os.Stderr)}).command().Commands() {
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			line := cmd.Name() + " --" + f.Name
			lines = append(lines, line)
			if f.Shorthand != "" {
				lines = append(lines, cmd.Name()+" -"+f.Shorthand)
			}
			if v, ok := f.Value.(*value); ok {
				for _, word := range v.choices {
					lines = append(lines, line+" "+word)
				}
			}
		})
	}
	return lines
}

// offeredOutputs returns a line for each CSV header and JSON key.
func offeredOutputs(t *testing.T) (lines []string) {
	data, object := saved("train.csv"), func(args ...string) any { return succeed(t, append(args, "--json")...).object() }
	lines = jsonKeys("info prints ", object("info"))
	for _, name := range []string{"dgp", "dgp-classes", "dgp-targets"} {
		model, flags := saved(name+".npz"), strings.Fields(savedModels[name])
		lines = slices.Concat(lines,
			jsonKeys("train prints ", object(append(flags, "train", data, "--test", data)...)),
			jsonKeys("eval prints ", object("eval", model, data)),
			jsonKeys("info MODEL prints ", object("info", model)),
			[]string{"predict writes " + strings.Join(succeed(t, "predict", model, data).sheet().header, ",")})
	}
	all := succeed(t, "predict", saved("dgp.npz"), data, "--keep", "site", "--draws", "1", "--gradient", "--outside")
	return append(lines, "predict writes "+strings.Join(all.sheet().header, ","))
}

// jsonKeys returns the path and the type of every value in v, but for the
// settings, which are for people to read.
func jsonKeys(path string, v any) (lines []string) {
	switch v := v.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			if key == "settings" {
				lines = append(lines, path+".settings")
			} else {
				lines = append(lines, jsonKeys(path+"."+key, v[key])...)
			}
		}
	case []any:
		lines = append(lines, path+"[]")
		for _, element := range v {
			if _, isObject := element.(map[string]any); isObject {
				lines = append(lines, jsonKeys(path+"[]", element)...)
			}
		}
	case string:
		lines = append(lines, path+" as text")
	case float64:
		lines = append(lines, path+" as a number")
	default:
		lines = append(lines, fmt.Sprintf("%s as %T", path, v))
	}
	return lines
}
