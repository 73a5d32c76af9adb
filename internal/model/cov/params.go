package cov

import (
	"fmt"
	"math"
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
