package gp

import (
	"fmt"
	"math"
	"strings"

	"github.com/arcgp/arcgp/internal/model/cov"
	"github.com/arcgp/arcgp/internal/model/lik"
)

// record reports the parameters that a target was learned with.
func (p *problem) record(kernel []cov.Parameter, l lik.Likelihood) {
	var atBound []string
	add := func(name string, value float64, fixed, bounded bool) {
		p.report.Parameters = append(p.report.Parameters, Parameter{Name: p.prefix + name, Value: value, Fixed: fixed})
		if bounded {
			atBound = append(atBound, name)
		}
	}
	groups := make(map[string][]cov.Parameter)
	for _, k := range kernel {
		add(k.Name(), k.Value, k.Fixed, k.AtBound)
		key := k.Term + "." + k.Key
		groups[key] = append(groups[key], k)
	}
	for key, group := range groups {
		p.set(key, "%s", describe(group))
	}

	lo, hi := p.likelihood.Bounds()
	unit := p.table.TargetUnit
	for i, param := range l.Params() {
		name, text := l.Family().Describe(i, param, unit)
		if p.noisy {
			text += ", beyond each row's known noise"
		}
		p.set(name, "%s", text)
		if i > 0 { // a shape, whose ends are models like any other
			add(name, math.Exp(param), false, false)
			continue
		}
		add(name, min(math.Exp(param/2)*unit, math.MaxFloat64), false, false)
		floor := math.Log(max(math.Exp(lo[0]), p.noiseFloor))
		if p.measured() && cov.AtBound(param, floor, math.Inf(1)) {
			if !p.noisy { // or else the known noise is all there is
				p.notice("%s ended at its lower bound, so the model takes the targets to be exact", name)
			}
		} else if cov.AtBound(param, math.Inf(-1), hi[0]) {
			atBound = append(atBound, name)
		}
	}
	if atBound != nil {
		p.notice("the search ended at a bound for %s; the data may call for another kernel", abridge(atBound))
	}
}

// describe returns the values of one key of one term, for people to read.
func describe(group []cov.Parameter) string {
	var texts []string
	for _, k := range group {
		text := fmt.Sprintf("%.4g%s", k.Value, k.TimeUnit)
		if k.Input != "" {
			text = k.Input + " " + text
		}
		if k.Fixed {
			text += " (fixed)"
		}
		texts = append(texts, text)
	}
	return abridge(texts)
}

// abridge lists the first of some texts.
func abridge(texts []string) string {
	const most = 10
	if len(texts) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(texts[:most], ", "), len(texts)-most)
	}
	return strings.Join(texts, ", ")
}
