package main

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"

	"github.com/klauspost/cpuid/v2"

	"github.com/arcgp/arcgp/asm"
)

const header = "| Work | Measured | Against | Ratio | Target |\n|---|--:|---|--:|---|"

func describeMachine() string {
	isa, err := asm.ISA()
	if err != nil {
		isa = err.Error()
	}
	cpu := cpuid.CPU
	return fmt.Sprintf("%s (family %d, model %d), %d cores, %s path, %s.",
		cpu.BrandName, cpu.Family, cpu.Model, runtime.GOMAXPROCS(0), isa, runtime.Version())
}

// format returns the row's line of the table, and the ratio of the fastest
// peer's time to ours.
func (r row) format(ours float64, peers []float64) (line string, ratio float64) {
	if len(peers) == 0 {
		return fmt.Sprintf("| %s | %s | | | |", r.name, r.quantity(ours)), 0
	}
	var names []string
	best := map[string]float64{}
	for i, p := range r.peers {
		if _, seen := best[p.name]; !seen {
			names = append(names, p.name)
			best[p.name] = peers[i]
		}
		best[p.name] = min(best[p.name], peers[i])
	}
	for i, name := range names {
		names[i] += " " + r.quantity(best[name])
	}
	ratio = slices.Min(peers) / ours
	return fmt.Sprintf("| %s | %s | %s | %s |", r.name, r.quantity(ours), strings.Join(names, ", "), verdict(ratio, r.target)), ratio
}

func formatMean(ratios []float64, target float64) string {
	var sum float64
	for _, r := range ratios {
		sum += math.Log(r)
	}
	return fmt.Sprintf("| geometric mean | | | %s |", verdict(math.Exp(sum/float64(len(ratios))), target))
}

func verdict(ratio, target float64) string {
	switch {
	case target == 0:
		return fmt.Sprintf("%.2f× |", ratio)
	case ratio < target:
		return fmt.Sprintf("%.2f× | %g×, **missed**", ratio, target)
	}
	return fmt.Sprintf("%.2f× | %g×", ratio, target)
}

func (r row) quantity(seconds float64) string {
	if r.flops > 0 {
		return fmt.Sprintf("%.1f GFLOP/s", r.flops/seconds/1e9)
	}
	value := seconds
	units := []string{"s", "ms", "µs", "ns"}
	for value < 0.9995 && len(units) > 1 {
		value *= 1000
		units = units[1:]
	}
	text := fmt.Sprintf("%.3g %s", value, units[0])
	if r.items > 0 {
		text += fmt.Sprintf(" (%.0f/s)", r.items/seconds)
	}
	return text
}
