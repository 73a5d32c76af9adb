package fault

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A Setting is the name of a field that a Go caller sets. Any package may declare its own.
type Setting string

// The settings that the models speak of.
const (
	Time       Setting = "Training.Time"
	Batch      Setting = "Training.Batch"
	Threads    Setting = "Training.Threads"
	Memory     Setting = "Memory"
	Inducing   Setting = "Inducing"
	Hidden     Setting = "Hidden"
	Features   Setting = "Features"
	NoiseSD    Setting = "NoiseSD"
	LogTargets Setting = "LogTargets"
)

// Errorf is [fmt.Errorf] for a message in which [Reword] can replace the arguments that
// are of type [Setting].
func Errorf(format string, args ...any) error {
	return &worded{fmt.Errorf(format, args...), format, args}
}

type worded struct {
	error
	format string
	args   []any
}

func (w *worded) Unwrap() error { return w.error }

// Reword returns the message of err, with each setting that it or an error inside it names
// replaced as names says. A setting that names lacks stays.
func Reword(err error, names map[Setting]string) string {
	if w, ok := err.(*worded); ok { //nolint:errorlint // this is the walk over the wrapped errors
		return w.reword(names)
	}
	text := err.Error()
	for _, inner := range wrapped(err) {
		text = strings.Replace(text, inner.Error(), Reword(inner, names), 1)
	}
	return text
}

func (w *worded) reword(names map[Setting]string) string {
	args := slices.Clone(w.args)
	for i, arg := range args {
		switch arg := arg.(type) {
		case Setting:
			if names[arg] != "" {
				args[i] = names[arg]
			}
		case error:
			args[i] = errors.New(Reword(arg, names))
		}
	}
	return fmt.Errorf(w.format, args...).Error()
}

// wrapped returns the errors that err holds directly.
func wrapped(err error) []error {
	if several, ok := err.(interface{ Unwrap() []error }); ok {
		return several.Unwrap()
	}
	if inner := errors.Unwrap(err); inner != nil {
		return []error{inner}
	}
	return nil
}
