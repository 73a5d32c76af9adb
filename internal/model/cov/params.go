package cov

import (
	"fmt"
	"math"
	"strings"

	"gonum.org/v1/gonum/floats"
)

// Limits on the logs of parameters, in standardised units.
const (
	maxLog      = 40 // for safe arithmetic
	maxGivenLog = 30 // which leaves a search room to move
)

// A Parameter is one number of a Function as its user sees it.
type Parameter struct {
	Term     string // the family's name, and from its second leaf on a number
	Key      string
	Input    string  // the label of the one input that it belongs to, if there is one
	Value    float64 // in the user's units
	TimeUnit string  // of Value, if it is a time
	Fixed    bool
	AtBound  bool // it is learned, and at an end of its range
}

// Name returns one that no other parameter of the Function has.
func (p Parameter) Name() string {
	if p.Input == "" {
		return p.Term + "." + p.Key
	}
	return p.Term + "." + p.Key + "[" + p.Input + "]"
}

// A param is a Parameter with its place in θ. Its Value is the given one, or 0.
type param struct {
	Parameter
	index    int     // in θ, or −1 if it is fixed
	input    int     // that Input labels
	start    float64 // as θ would hold it
	logUnit  float64 // what takes an element of θ to the log of Value
	distance bool    // it is in the units of inputs
	idle     bool    // its inputs are constant, so it has no effect

	// A product's variances are reported as one.
	times  []int // the elements of θ that this one stands for too
	hidden bool  // another stands for it
}

// A slot is the log of one number that a leaf computes with: offset + θ[index], or
// offset alone if index is −1.
type slot struct {
	index  int
	offset float64
}

// NumParams returns the length of θ.
func (f *Function) NumParams() int { return len(f.free) }

// Key returns that of element i of θ.
func (f *Function) Key(i int) string { return f.params[f.free[i]].Key }

// Anchored reports whether the start of element i of θ is more than a guess: it was
// given, or it is a variance whose product another one sets.
func (f *Function) Anchored(i int) bool {
	p := &f.params[f.free[i]]
	return p.Value > 0 || p.hidden
}

// expand sets dst to the values of the slots, and returns it.
func (f *Function) expand(dst, theta []float64) []float64 {
	for i, s := range f.slots {
		dst[i] = s.offset
		if s.index >= 0 {
			dst[i] += theta[s.index]
		}
	}
	return dst
}

// Initial returns a θ from which to start on standardised inputs.
func (f *Function) Initial() []float64 {
	theta := make([]float64, len(f.free))
	for i, n := range f.free {
		theta[i] = f.params[n].start
	}
	return theta
}

// Bounds returns the range in which to look for θ on standardised data. It reaches
// well beyond any given start.
func (f *Function) Bounds() (lo, hi []float64) {
	for _, start := range f.Initial() {
		lo = append(lo, min(math.Log(1e-5), start-5))
		hi = append(hi, max(math.Log(1e5), start+5))
	}
	return lo, hi
}

// AtBound reports whether a search for the log v has ended at lo or hi, which it
// nears ever more slowly.
func AtBound(v, lo, hi float64) bool { return min(v-lo, hi-v) < math.Ln2 }

// Validate returns an error unless theta is safe to evaluate.
func (f *Function) Validate(theta []float64) error {
	if len(theta) != len(f.free) {
		return fmt.Errorf("the kernel has %d parameters, not %d", len(f.free), len(theta))
	}
	for i, v := range theta {
		if !(math.Abs(v) <= maxLog) {
			return fmt.Errorf("the log of kernel parameter %d is %g, which is out of range", i+1, v)
		}
	}
	return nil
}

// LengthScales returns, for each leaf that learns any, the part of theta that
// holds the logs of its length scales.
func (f *Function) LengthScales(theta []float64) [][]float64 {
	var parts [][]float64
	for _, l := range f.leaves {
		if l.firstLength < l.endLength {
			parts = append(parts, theta[l.firstLength:l.endLength])
		}
	}
	return parts
}

// Shorten divides by factor the length scales in theta that were given no start,
// and reports whether there are any. Those of periodic leaves, which have less
// range, are divided by its root.
func (f *Function) Shorten(theta []float64, factor float64) (moved bool) {
	for _, p := range f.params {
		if p.Key != Length || p.Value > 0 {
			continue
		}
		moved = true
		if p.distance {
			theta[p.index] -= math.Log(factor)
		} else {
			theta[p.index] -= math.Log(factor) / 2
		}
	}
	return moved
}

// Amplify multiplies by factor the variances in theta that are not anchored, and
// reports whether there are any.
func (f *Function) Amplify(theta []float64, factor float64) (moved bool) {
	for i := range f.free {
		if f.Key(i) == Variance && !f.Anchored(i) {
			theta[i] += math.Log(factor)
			moved = true
		}
	}
	return moved
}

// Strides returns, for each element of θ at the start of theta, a change that matters about as much
// as 1 does to the log of a length scale. Over many cycles a period's is small.
func (f *Function) Strides(theta []float64) []float64 {
	strides := make([]float64, len(f.free))
	for i := range strides {
		strides[i] = 1
		if f.Key(i) == Period {
			strides[i] = min(math.Exp(theta[i])/20, 1)
		}
	}
	return strides
}

// Convert returns the θ that means to the user what theta does in from, which is
// the same Spec in other units. It is within f's bounds.
func (f *Function) Convert(from *Function, theta []float64) []float64 {
	converted := f.Initial()
	lo, hi := f.Bounds()
	for i, n := range f.free {
		if old := from.params[n]; !old.idle {
			converted[i] = max(lo[i], min(theta[i]+old.logUnit-f.params[n].logUnit, hi[i]))
		}
	}
	return converted
}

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
