package cov

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/arcgp/arcgp/internal/model/cov/family"
)

// A Table says what a Function's standardised numbers mean to its user.
type Table struct {
	Inputs     []Input
	TargetUnit float64 // the size of one standardised unit of the function
}

// An Input describes one input. A column of the user's may give several.
type Input struct {
	Name string `json:"name,omitempty"` // of its column; if empty, its position from 0 names it
	Part string `json:"part,omitempty"` // which of the column's inputs it is, unless it is the value

	// Gap marks an input that only says where its column has no value. What is
	// given for the column does not apply to it.
	Gap bool `json:"gap,omitempty"`

	// TimeUnit is empty unless the input is in seconds. Then it is the suffix that
	// a bare number has.
	TimeUnit string `json:"time_unit,omitempty"`

	// Unit is the size of one standardised unit, or 0 for a constant input.
	Unit float64 `json:"-"`
}

// Validate checks a description that comes from a file.
func (in Input) Validate() error {
	if in.TimeUnit != "" && seconds[in.TimeUnit] == 0 {
		return fmt.Errorf("input %q has the unknown unit of time %q", in.Name, in.TimeUnit)
	}
	return nil
}

// logUnit returns the log of Unit as the user counts, which for dates is in days.
func (in Input) logUnit() float64 {
	if in.TimeUnit != "" {
		return math.Log(in.Unit) - math.Log(seconds[in.TimeUnit])
	}
	return math.Log(in.Unit)
}

// name returns that of input j's column.
func (t Table) name(j int) string {
	if t.Inputs[j].Name == "" {
		return strconv.Itoa(j)
	}
	return t.Inputs[j].Name
}

// Label names input j for people.
func (t Table) Label(j int) string {
	if part := t.Inputs[j].Part; part != "" {
		return quote(t.name(j)) + "=" + quote(part)
	}
	return quote(t.name(j))
}

// find returns the inputs of the named columns, or all if there are no names.
func (t Table) find(names []string) ([]int, error) {
	var found []int
	if len(names) == 0 {
		for j := range t.Inputs {
			found = append(found, j)
		}
	}
	for _, name := range names {
		before := len(found)
		for j := range t.Inputs {
			if t.name(j) == name {
				found = append(found, j)
			}
		}
		if len(found) == before {
			return nil, fmt.Errorf("there is no input %q; the inputs are %s", name, t.list())
		}
	}
	return found, nil
}

// list returns the names of the first columns.
func (t Table) list() string {
	const most = 12
	var names []string
	for j := range t.Inputs {
		names = append(names, quote(t.name(j)))
	}
	names = slices.Compact(names)
	if len(names) > most {
		names = append(names[:most], "…")
	}
	return strings.Join(names, ", ")
}

// Additive returns the parameters of a process of the family f in input j alone,
// given their logs in standardised units.
func (t Table) Additive(f *family.Family, j int, logVariance, logLength float64) (variance, length Parameter) {
	variance = Parameter{Term: f.Name, Key: Variance, Input: t.Label(j)}
	variance.Value = finiteExp(logVariance + 2*math.Log(t.TargetUnit))
	length = Parameter{Term: f.Name, Key: Length, Input: t.Label(j), TimeUnit: t.Inputs[j].TimeUnit}
	length.Value = finiteExp(logLength + t.Inputs[j].logUnit())
	return variance, length
}

func finiteExp(v float64) float64 { return min(math.Exp(v), math.MaxFloat64) }
