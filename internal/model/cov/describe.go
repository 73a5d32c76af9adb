package cov

import (
	"fmt"
	"math"
	"strings"

	"gonum.org/v1/gonum/floats"
)

// Parameters returns those that are fixed, and those that theta gives a meaning.
func (f *Function) Parameters(theta []float64) []Parameter {
	lo, hi := f.Bounds()
	var all []Parameter
	for _, p := range f.params {
		if p.Fixed {
			all = append(all, p.Parameter)
		}
		if p.Fixed || p.hidden || p.idle {
			continue
		}
		logValue := theta[p.index] + p.logUnit
		for _, i := range p.times {
			logValue += theta[i]
		}
		p.Value = finiteExp(logValue)
		p.AtBound = AtBound(theta[p.index], lo[p.index], hi[p.index])
		all = append(all, p.Parameter)
	}
	return all
}

// Relevance returns each input's share of the inverse length scales, with
// leaves weighted by their standard deviations. It is nil if there are none.
func (f *Function) Relevance(theta []float64) []float64 {
	logs := f.expand(make([]float64, len(f.slots)), theta)
	shares := make([]float64, f.inputs)
	for _, l := range f.leaves {
		p := l.split(logs)
		for j, logScale := range p.scales {
			shares[l.columns[j]] += math.Exp(p.variance[0]/2 - logScale)
		}
	}
	total := floats.Sum(shares)
	if total == 0 {
		return nil
	}
	floats.Scale(1/total, shares)
	return shares
}

// Describe returns theta for people to read, in standardised units.
func (f *Function) Describe(theta []float64) string {
	logs := f.expand(make([]float64, len(f.slots)), theta)
	texts := make([]string, len(f.leaves))
	for i, l := range f.leaves {
		p := l.split(logs)
		texts[i] = l.Name + describe(": variance", p.variance) +
			describe(", length scales", p.scales) + describe(", periods", p.periods) + describe(", bias", p.bias)
		if l.Shape != nil {
			texts[i] += describe(", "+l.Shape.Name, p.shape)
		}
	}
	return strings.Join(texts, "; ")
}

func describe(label string, logs []float64) string {
	switch {
	case len(logs) == 0:
		return ""
	case len(logs) > 10:
		return fmt.Sprintf("%s from %.3g to %.3g", label, math.Exp(floats.Min(logs)), math.Exp(floats.Max(logs)))
	}
	words := []string{label}
	for _, v := range logs {
		words = append(words, fmt.Sprintf("%.3g", math.Exp(v)))
	}
	return strings.Join(words, " ")
}
