package rows

import (
	"fmt"
	"math"
	"slices"
)

// Logs lists the inputs and the targets that are to be modelled on a log scale, in
// increasing order. Their values are positive.
type Logs struct {
	Inputs  []int `json:"inputs,omitempty"`
	Targets []int `json:"targets,omitempty"`
}

// Any reports whether l lists a column.
func (l Logs) Any() bool { return len(l.Inputs)+len(l.Targets) > 0 }

// Check reports a column that a table of the given shape does not have.
func (l Logs) Check(inputs, targets int) error {
	within := func(columns []int, n int) bool {
		return len(columns) == 0 || slices.Min(columns) >= 0 && slices.Max(columns) < n
	}
	if !within(l.Inputs, inputs) || !within(l.Targets, targets) {
		return fmt.Errorf("cannot take the log of the inputs %v and the targets %v among %d and %d (counting from 0)", l.Inputs, l.Targets, inputs, targets)
	}
	return nil
}

// Logs returns the columns of s that are to be modelled on a log scale. Its rows hold
// them in the user's units.
func (s *Source) Logs() Logs {
	l := Logs{Targets: s.logTargets}
	for j, input := range s.descriptions {
		if input.Log {
			l.Inputs = append(l.Inputs, j)
		}
	}
	return l
}

// WithLogs returns s with those columns marked that l lists, in any order, and no others.
func (s *Source) WithLogs(l Logs) *Source {
	if s.Err() != nil {
		return s
	}
	out := *s
	out.cache = new(derived)
	out.err = l.Check(s.inputs, s.targets)
	out.logTargets = slices.Compact(slices.Sorted(slices.Values(l.Targets)))
	out.descriptions = slices.Clone(s.Inputs())
	for j := range out.descriptions {
		out.descriptions[j].Log = slices.Contains(l.Inputs, j)
	}
	return &out
}

// checkLogs reports a value that has no logarithm.
func (s *Source) checkLogs(summary *Summary) error {
	check := func(what string, columns []int, least []float64) error {
		for _, j := range columns {
			if least[j] <= 0 {
				return fmt.Errorf("the %s hold %v in column %d (counting from 0), which has no logarithm", what, least[j], j)
			}
		}
		return nil
	}
	l := s.Logs()
	if err := check("inputs", l.Inputs, summary.X.Min); err != nil {
		return err
	}
	return check("targets", l.Targets, summary.Y.Min)
}

// Logged returns s as a dense table in which the marked columns hold their logarithms,
// and are marked no longer. s must be no view, and must have passed [Source.Check].
func (s *Source) Logged() *Source {
	s = s.Densified()
	l := s.Logs()
	if !l.Any() {
		return s
	}
	out := s.WithLogs(Logs{})
	out.reader = logarithms{s.reader, l}
	return out
}

type logarithms struct {
	reader
	of Logs
}

func (l logarithms) read(dst Block[float64], first int) error {
	if err := l.reader.read(dst, first); err != nil {
		return err
	}
	for i := range dst.Len() {
		TakeLogs(dst.X.Row(i), l.of.Inputs)
		TakeLogs(dst.Y.Row(i), l.of.Targets)
	}
	return nil
}

// TakeLogs replaces some columns of a row by their logarithms.
func TakeLogs(row []float64, columns []int) {
	for _, j := range columns {
		row[j] = math.Log(row[j])
	}
}
