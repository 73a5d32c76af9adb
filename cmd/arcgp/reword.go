package main

import (
	"github.com/arcgp/arcgp/internal/data/table"
	"github.com/arcgp/arcgp/internal/words/fault"
)

// flagOf gives the flag for each Go field that the library's errors name.
var flagOf = map[fault.Setting]string{
	fault.Time:       "--time",
	fault.Batch:      "--batch",
	fault.Threads:    "--threads",
	fault.Memory:     "--memory",
	fault.Inducing:   "--inducing",
	fault.Hidden:     "--hidden",
	fault.Features:   "--features",
	fault.NoiseSD:    "--noise-sd",
	fault.LogTargets: "--log",

	table.SetDelimiter:  "--delimiter",
	table.SetDecimal:    "--decimal",
	table.SetDates:      "--dates",
	table.SetHeader:     "--header",
	table.SetSkip:       "--skip",
	table.SetEncoding:   "--encoding",
	table.SetMissing:    "--missing",
	table.SetLabels:     "--labels",
	table.SetTargets:    "--target",
	table.SetTask:       "--task",
	table.SetIgnore:     "--ignore",
	table.SetCategories: "--categories",
	table.SetNumbers:    "--numbers",
	table.SetGroup:      "--group",
	table.SetOrder:      "--order",
	table.SetNoiseSD:    "--noise-sd",
	table.SetLog:        "--log",
	table.SetWeight:     "--weight",
	table.SetLikelihood: "--likelihood",
	table.SetKeep:       "--keep",
	table.SetQuantiles:  "--quantiles",
	table.SetAbove:      "--above",
}
